"""A name is found however its accents were typed."""

import pytest

from tests.support.team import levels

TYPED = "cafe\u0301"


@pytest.mark.parametrize(
    ("path", "filters"),
    [("series/", "branch name platform q"), ("alerts/", "branch name"), ("summaries/", "branch platform test q")],
)
def test_a_filter_finds_a_name_that_was_typed_decomposed(team, path, filters):
    team.call("post", "branches/", {"name": TYPED})
    team.history({TYPED: levels((30, 100), (10, 110))}, branch=TYPED, platform=TYPED)
    for name in filters.split():
        assert (len(team.list(path, **{name: TYPED})), team.list(path, **{name: "tea"})) == (1, []), name
