"""One module per format, found by being here. Each has:

- `NAME`, as users give it to `--format`
- `LOOKS_LIKE`, a phrase for the error about a file that is not in the format
- `EVIDENCE`, how it is recognised, which decides the order in which formats are tried
- `recognises(source) -> bool`
- `read(source) -> Iterable[Result]`, which need not check limits or values: `checks` does that for all
"""

from enum import IntEnum


class Evidence(IntEnum):
    KEYS = 1  # JSON keys that only this format has.
    SHAPE = 2  # JSON of a certain shape, whatever its keys.
    HEADER = 3  # The first lines.
    MARKER = 4  # A fixed word anywhere in a log.
    LINES = 5  # Lines of a certain shape anywhere in a log.
