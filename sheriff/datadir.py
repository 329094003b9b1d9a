"""The folder that holds the SQLite file, the secret key, the embedded queue and checkouts."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    folder = Path(os.environ.get("SHERIFF_DATA_DIR") or platformdirs.user_data_path("sheriff")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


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
