from itertools import pairwise
from types import SimpleNamespace

import pytest

from alerts.detection import Span, match, recoveries


def at(*pushes, rises=True):
    return [Span(push - 1, push, rises) for push in pushes]


@pytest.mark.parametrize(
    ("stored", "found", "pairs"),
    [
        (at(30), at(35), {0: 0}),
        (at(30), at(25), {0: 0}),
        (at(30), at(36), {}),
        (at(30), at(30, rises=False), {}),
        (at(34, 30), at(31), {0: 0}),
        (at(30, 34), at(34), {0: 1}),
        (at(34), at(30, 34), {1: 0}),
        (at(34, 30), at(29, 33), {0: 1, 1: 0}),
        (at(80, 50), [Span(30, 130, True)], {0: 0}),
        ([Span(30, 100, True), *at(50)], [*at(51), Span(30, 130, True)], {0: 1, 1: 0}),
        ([Span(30, 30, True)], at(31), {0: 0}),
    ],
)
def test_match(stored, found, pairs):
    assert match(stored, found) == pairs


@pytest.mark.parametrize(
    ("path", "undone"),
    [
        ([100, 120, 101], {0: 1}),
        ([100, 120, 90], {0: 1}),
        ([100, 120, 112], {}),
        ([100, 120, 110, 100], {0: 2}),
        ([100, 80, 100], {}),
        ([100, 110, 130, 110], {1: 2}),
        ([100, 110, 130, 100], {0: 2, 1: 2}),
        ([100, 110, 140, 130], {0: 2}),
        ([100, 120, 100, 120, 100], {0: 1, 2: 3}),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_recoveries(path, undone, sign):
    moves = [
        SimpleNamespace(before=sign * old, after=sign * new, noise=0.5, is_regression=new > old)
        for old, new in pairwise(path)
    ]
    assert recoveries(moves) == undone
