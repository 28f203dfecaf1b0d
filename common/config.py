"""Where the user's settings and data are kept. This is apart from `settings`, which is slow to import."""

from pathlib import Path

import platformdirs

from models.errors import Invalid


def config_file() -> Path:
    return platformdirs.user_config_path("longline") / ".env"


def default_data_dir() -> Path:
    return platformdirs.user_data_path("longline")


def read_file(path: Path) -> dict[str, str | None]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    try:
        return dotenv_values(path, encoding="utf-8-sig")
    except UnicodeError:
        raise Invalid("invalid_setting", f"{path} is not UTF-8 text: save it again as UTF-8") from None
