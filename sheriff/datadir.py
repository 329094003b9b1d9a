"""The folder that holds the SQLite file, the secret key, the embedded queue and checkouts."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

SQLITE_NAME = "sheriff.sqlite3"


def data_dir() -> Path:
    folder = Path(os.environ.get("SHERIFF_DATA_DIR") or platformdirs.user_data_path("sheriff")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def sqlite_file(folder: Path) -> Path:
    """Only its owner can read it, even in a folder that someone else made. SQLite's other files follow suit."""
    if not (path := folder / SQLITE_NAME).exists():
        path.touch(0o600)
    return path


def remember_site_url(folder: Path, url: str) -> None:
    """For the links that commands print, which know nothing of how the server was started."""
    with suppress(OSError):  # A full disk must not keep the server from starting.
        (folder / "site-url").write_text(url)


def last_site_url(folder: Path) -> str:
    path = folder / "site-url"
    return path.read_text() if path.exists() else ""


def secret_key(folder: Path) -> str:
    """The installation's key, made on first use. A hard link publishes it whole, and only once."""
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
