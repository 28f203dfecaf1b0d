"""Whether the API is alive, and whether a job would run."""

from fastapi import APIRouter

from api.routes import ServiceDep
from common import __version__

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok", "version": __version__}


@router.get("/readyz")
async def ready(service: ServiceDep) -> dict[str, str | int]:
    return {"status": "ok", "workers": await service.monitoring.ready_workers()}
