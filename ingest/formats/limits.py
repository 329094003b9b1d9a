"""How much one file may hold. Each limit is well above real use."""

from typing import NamedTuple

from ingest.errors import InputError, TooLargeError

MAX_UPLOAD_BYTES = 200_000_000  # As sent, gzipped or not.
MAX_UNPACKED_BYTES = 250_000_000  # Also the most that is held in memory of a file on disk.
MAX_HISTORY_BYTES = 20_000_000_000  # A CSV on disk, which is streamed.
MAX_SERIES = 250_000
MAX_RESULTS = 1_000_000
MAX_MEASUREMENTS = 1_500_000  # Lines or rows that are gathered into results, as with go test -count.
MAX_LINES = 10_000_000
MAX_LOG_LINES = 2_000_000  # In the text output of Go and Rust, which is read line by line.
MAX_VALUES = 10_000_000  # Values in JSON or cells in CSV: they decide the memory needed, more than bytes do.
MAX_CONTAINERS = 2_500_000  # JSON objects and arrays.
MAX_NESTING = 64
MAX_ROW_LENGTH = 50_000_000  # Characters in a line of CSV, which may hold all the samples of a result.
MAX_MAGNITUDE = 1e100  # Squares and sums of larger values would overflow in detection.
MAX_WARNINGS = 100

# Text that identifies something is refused past its limit, since cutting it could merge two things.
MAX_NAME_LENGTH = 1000
MAX_LABEL_LENGTH = 200  # Metric, unit, platform, revision, branch, suite and run.
MAX_URL_LENGTH = 2000
# Text that only describes is cut.
MAX_MESSAGE_LENGTH = 10_000
MAX_LIST_LENGTH = 1000  # Changed files, tools and addresses.


class Limits(NamedTuple):
    """The limits that differ between an upload and a history that is read from disk."""

    unpacked_bytes: int
    series: int
    results: int
    lines: int
    cells: int


UPLOAD = Limits(MAX_UNPACKED_BYTES, MAX_SERIES, MAX_RESULTS, MAX_LINES, MAX_VALUES)
HISTORY = Limits(MAX_HISTORY_BYTES, 2_000_000, 200_000_000, 200_000_000, 5_000_000_000)


def enforce_length(text: str, limit: int, what: str) -> None:
    if len(text) > limit:
        raise InputError(f"The {what} {text[:60]!r}… is longer than the limit of {limit:,} characters.")


def enforce(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLargeError(f"The file has more than the limit of {limit:,} {what}.")
