"""Uploading a file, so that a scrape can read it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.problems import reply
from api.routes import CallerDep, ServiceDep
from models.results import Reply

router = APIRouter(prefix="/v1", tags=["submit"])

_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
Name = Annotated[str, Query(max_length=1_000, description="The file's name. Its extension tells CSV from plain text.")]


class Upload(Reply):
    url: str
    """Give it to `POST /v1/scrape` within a day."""


@router.post("/uploads", status_code=201, responses={201: {"model": Upload}}, openapi_extra={"requestBody": _FILE})
async def upload(request: Request, service: ServiceDep, caller: CallerDep, name: Name = "file") -> Response:
    return reply({"url": await service.uploads.store(name, await request.body(), caller)}, 201)
