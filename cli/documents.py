"""The user's own files, which `longline scrape` uploads to be read as documents."""

from pathlib import Path

from cli.client import Client
from common import limits
from common.filetypes import DOCUMENTS, type_by_name
from common.uploads import upload_url
from models.errors import Invalid

_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
# Tables and plain text are taken as lists of URLs, unless --file names them.
_TYPES = {*DOCUMENTS.values(), "text/html", "application/xhtml+xml"} - {DOCUMENTS["csv"], DOCUMENTS["tsv"]}


def is_document(argument: str) -> bool:
    """Whether an argument names a document, and not a URL or a list of URLs."""
    if "://" in argument:
        return False
    path, has_extension = Path(argument), type_by_name(argument) in _TYPES
    try:
        if path.is_file():  # Not a pipe, which could be read only once.
            with path.open("rb") as file:
                return has_extension or file.read(8).startswith(_SIGNATURES)
        # `example.org/a.pdf` is a URL, but `a.pdf` is a file that is missing, as is one in a folder that exists.
        return has_extension and path.parent.is_dir()
    except OSError:  # It may not be read, or is too long for a file's name.
        return False


def check(path: Path) -> Path:
    """Before anything is started or sent."""
    try:
        with path.open("rb"):
            size = path.stat().st_size
    except FileNotFoundError:
        raise Invalid("invalid_request", f"There is no file {str(path)!r}") from None
    except OSError as error:
        raise Invalid("invalid_request", f"{path}: {error.strerror}") from None
    if size > limits.REQUEST_BYTES:
        raise Invalid("invalid_request", f"{path}: a file may have at most {limits.REQUEST_BYTES // limits.MIB} MiB")
    return path


def placeholder(path: Path) -> str:
    """Stands for the file's URL while the request is validated, which may be before there is a server to upload to."""
    return upload_url("pending", path.name)


def upload(client: Client, path: Path) -> str:
    """The URL by which a job reads it."""
    try:
        return str(client.upload(path.name.encode(errors="replace").decode(), path.read_bytes())["url"])
    except Invalid as error:
        raise Invalid(error.code, f"{path}: {error.message}") from None
