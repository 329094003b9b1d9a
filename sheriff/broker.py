"""The embedded broker: kombu's folder of messages, each written whole.

Kombu writes a message in place, and a worker that reads it at that moment dies of the empty file.
"""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4().hex}.draft")
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
