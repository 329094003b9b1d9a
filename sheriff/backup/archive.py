"""The file: gzip around a signature and MessagePack records, each after its length in four bytes.

A header comes first, then batches of rows, then an end. Gzip's checksum covers them all.
"""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec

from ingest.errors import InputError

SIGNATURE = b"Sheriff backup 1\n"


class Header(msgspec.Struct, tag=True):
    migrations: list[tuple[str, str]]  # They define the tables, so a later Sheriff can read them.
    credentials_key: bytes
    authority: bytes  # The runners', or empty. Nothing else in the data folder is both needed and impossible to remake.


class Batch(msgspec.Struct, tag=True):
    model: str
    columns: dict[str, list[Any]]

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))


class End(msgspec.Struct, tag=True):
    pass


Record = Header | Batch | End


def write(file: IO[bytes], records: Iterable[Record]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
        packed.write(SIGNATURE)
        for record in records:
            content = msgspec.msgpack.encode(record)
            packed.write(len(content).to_bytes(4) + content)


def read(file: IO[bytes]) -> Iterator[Header | Batch]:
    """Raises, at the latest instead of ending, if any of it is missing or damaged."""
    decoder = msgspec.msgpack.Decoder(Record)
    try:
        with gzip.GzipFile(mode="rb", fileobj=file) as packed:
            if packed.read(len(SIGNATURE)) != SIGNATURE:
                raise InputError("This is not a backup that `sheriff backup` made.")
            while not isinstance(record := decoder.decode(packed.read(int.from_bytes(packed.read(4)))), End):
                yield record
            packed.read(1)  # Reaching the end verifies the checksum.
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"This backup is damaged, cut short or not Sheriff's: {error}") from error
