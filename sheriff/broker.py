"""The embedded broker: a folder of messages, each written whole. It outlives a full disk and the folder's removal.

Kombu's own writes messages and its table of queues in place, and a worker dies of each empty file that it reads.
"""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    # Without fanout, the table of queues can stay in memory.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        draft = self._folder() / f"{time.time_ns()}_{uuid.uuid4().hex}.draft"
        try:
            draft.write_text(dumps(payload))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        with suppress(OSError, ValueError):  # Another worker took it, or a power cut left it empty.
            if message := min(self._folder().glob(f"*.{queue}.msg"), default=None):
                content = message.read_bytes()
                message.unlink()
                return loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(list(Path(self.data_folder_in).glob(f"*.{queue}.msg")))

    def _folder(self) -> Path:
        (folder := Path(self.data_folder_in)).mkdir(exist_ok=True)
        return folder


class Transport(filesystem.Transport):
    Channel = Channel
