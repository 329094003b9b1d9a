"""Keeps names, notes and commit messages plain text in what leaves the site, and shows Sheriff's own Markdown."""

import re
from functools import cache

from markdown_it import MarkdownIt

from ingest.display import visible

LONGEST_NAME = 200
WORD_JOINER = "\u2060"
# Where a mention, an address or a table's cell would start. An invisible joiner there keeps each from forming.
TRIGGERS = re.compile(r"(?<=@)|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=\\)(?=\|)", re.IGNORECASE)


def inert(text: object, most: int = LONGEST_NAME) -> str:
    """One line of at most about `most` characters, for a title, a mail or Slack."""
    line = visible(str(text)[: most + 1])
    return TRIGGERS.sub(WORD_JOINER, line if len(line) <= most else line[: most - 1] + "…")


def code(text: object) -> str:
    """A span of Markdown in which nothing is markup, not even #12 or :smile:. It may stand in a table."""
    line = inert(text).strip()
    ticks = _fence(line, 1)
    pad = " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}" if line else ""


def cell(markdown: str) -> str:
    return markdown.replace("|", r"\|")


def block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}\n{text}\n{fence}"


def link(markdown: str, url: str) -> str:
    return f"[{markdown}]({url.translate({ord(sign): f'%{ord(sign):02X}' for sign in '()<>| '})})"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def to_html(markdown: str) -> str:
    return _renderer().render(markdown)


@cache
def _renderer() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
