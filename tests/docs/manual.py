"""The manual's pages and their blocks. A test claims the block that it runs with `runs`."""

import re
from typing import NamedTuple

import pytest

from tests import ROOT

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
FENCE = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)
CLAIMED = set()


def blocks(page):
    """Each as its language and its text."""
    return FENCE.findall(PAGES[page].read_text())


class Block(NamedTuple):
    page: str
    start: str

    @property
    def text(self):
        found = [text for _, text in blocks(self.page) if text.startswith(self.start)]
        assert len(found) == 1, f"{len(found)} blocks of {self.page} start with {self.start!r}"
        return found[0]

    @property
    def lines(self):
        return self.text.replace("\\\n", "").splitlines()


def claim(page, start):
    CLAIMED.add(block := Block(page, start))
    return block


def runs(page, start, name="block"):
    """Gives the test the block of that page which starts so."""
    return pytest.mark.parametrize(name, [claim(page, start)], ids=[page])
