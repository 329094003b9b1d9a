"""Text and counts as every command and page shows them."""

import re
from collections.abc import Collection, Iterable, Mapping

FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def visible(text: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_revision(revision: str) -> str:
    """A commit's hash is cut. Any other name stays whole."""
    return revision[:10] if FULL_HASH.fullmatch(revision) else revision


def subject_of(message: str) -> str:
    return message.partition("\n")[0].rstrip()


def padded(cells: Iterable[str], to_right: bool = False) -> list[str]:
    """A terminal's column. A rich Table would take a second for every few thousand rows."""
    from rich.cells import cell_len

    texts = list(map(visible, cells))
    widths = {text: cell_len(text) for text in set(texts)}
    widest = max(widths.values())
    gaps = {text: " " * (widest - width) for text, width in widths.items()}
    return [gaps[text] + text if to_right else text + gaps[text] for text in texts]


def side_by_side(columns: Iterable[list[str]]) -> str:
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def text_table(columns: Mapping[str, list[str]], numbers: Collection[str]) -> str:
    """The cells by their title, without the columns that are empty."""
    return side_by_side(padded([title, *cells], title in numbers) for title, cells in columns.items() if any(cells))
