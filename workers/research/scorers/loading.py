"""Getting the local model: fetched on first use, loaded once in each process, and never waited for too long."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from common.urls import mask

if TYPE_CHECKING:
    from workers.research.scorers.encoder import Encoder

log = logging.getLogger(__name__)

MAX_WAIT_SECONDS = 30  # From the start of a download, so that a stuck one delays only the jobs that saw it begin.
RETRY_SECONDS = 300
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"


class ModelMissing(Exception):
    """The model cannot be had now. The message says why."""


class _Loading:
    def __init__(self, name: str) -> None:
        self.started = time.monotonic()
        self.outcome: Future[Encoder | str] = Future()  # The model, or what went wrong.
        self.outcome.set_running_or_notify_cancel()  # A job that stops waiting must not cancel it.
        # A daemon, so that a stuck download cannot keep the worker from ending.
        threading.Thread(target=self._load, args=(name,), name="research-model", daemon=True).start()

    @property
    def age(self) -> float:
        return time.monotonic() - self.started

    @property
    def failed(self) -> bool:
        return self.outcome.done() and isinstance(self.outcome.result(), str)

    def _load(self, name: str) -> None:
        try:
            from workers.research.scorers.encoder import Encoder

            self.outcome.set_result(Encoder(locate(name, *WEIGHTS), locate(name, TOKENIZER)))
        except Exception as error:  # The hub, the disk and three native libraries each raise their own classes.
            reason = mask(str(error).partition("\n")[0])[:300] or type(error).__name__
            log.warning("The research model %s could not be loaded: %s", name, reason)
            self.outcome.set_result(reason)


_loadings: dict[str, _Loading] = {}


async def load_encoder(name: str, seconds: float) -> "Encoder":
    """The model, if it is ready within `seconds`. Otherwise its download goes on, for later jobs."""
    loading = _loadings.get(name)
    if loading is None or (loading.failed and loading.age > RETRY_SECONDS):
        loading = _loadings[name] = _Loading(name)
    if not loading.outcome.done():
        await asyncio.wait([asyncio.wrap_future(loading.outcome)], timeout=min(seconds, MAX_WAIT_SECONDS - loading.age))
    if not loading.outcome.done():
        raise ModelMissing(f"the model {name} is still being fetched or loaded")
    if isinstance(outcome := loading.outcome.result(), str):
        raise ModelMissing(f"the model {name} could not be loaded: {outcome}")
    return outcome


def locate(name: str, *choices: str) -> Path:
    """The first of these files that the model has. The hub is asked only when none is on disk."""
    found: Iterator[Path]
    folder = Path(name).expanduser()
    if folder.is_absolute() or name.startswith("."):
        found = (folder / choice for choice in choices if (folder / choice).is_file())
    else:
        found = _from_hub(name, choices)
    if path := next(found, None):
        return path
    raise FileNotFoundError(f"it has no {' or '.join(choices)}")


def _from_hub(name: str, choices: tuple[str, ...]) -> Iterator[Path]:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    for choice in choices:
        if isinstance(cached := try_to_load_from_cache(name, choice), str):
            yield Path(cached)
    for choice in choices:
        with contextlib.suppress(errors.RemoteEntryNotFoundError):
            yield Path(hf_hub_download(name, choice))
