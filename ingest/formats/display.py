"""Text from a file, made safe to show in a message."""


def visible(text: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
