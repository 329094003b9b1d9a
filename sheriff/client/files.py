"""Turns a results file into a request's body."""

import gzip
import io
import shutil
from typing import IO

PACK_FROM_BYTES = 64 * 2**10


def packed(file: IO[bytes]) -> bytes:
    """Gzips a large file, with no name or time in the header: the bytes are part of an upload's identity."""
    start = file.read(PACK_FROM_BYTES)
    if len(start) < PACK_FROM_BYTES or start.startswith(b"\x1f\x8b"):
        return start + file.read()
    body = io.BytesIO()
    with gzip.GzipFile(filename="", mode="wb", compresslevel=3, fileobj=body, mtime=0) as packer:
        packer.write(start)
        shutil.copyfileobj(file, packer)
    return body.getvalue()
