"""The apostrophe that keeps a spreadsheet from taking text for a formula."""

_RISKY_STARTS = ("=", "+", "-", "@", "'", "\t", "\r")


def escape(text: str) -> str:
    return f"'{text}" if text.startswith(_RISKY_STARTS) else text


def unescape(cell: str) -> str:
    """Removes only an apostrophe that `escape` would add, so that a name such as 'a' in quotes stays whole."""
    return cell[1:] if cell[:1] == "'" and cell.startswith(_RISKY_STARTS, 1) else cell
