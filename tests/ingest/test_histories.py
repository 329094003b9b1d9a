import random

import pytest

from ingest.histories import load_points
from ingest.lineage import load_lineage


@pytest.mark.parametrize("seed", range(4))
def test_a_window_of_a_chain_of_branches_is_a_slice_of_the_whole(team, seed):
    """Each branch lists its upstream's later commits too, and measures some benchmarks on some of them."""
    chance, names, expected = random.Random(seed), "abcdef", {}
    for level, (branch, upstream, first) in enumerate([("main", None, 1), ("beta", "main", 5), ("fix", "beta", 9)]):
        team.call("post", "branches/", {"name": branch, "upstream": upstream})
        values = {name: [level if chance.random() < 0.3 else None for _ in range(first, 16)] for name in names}
        if branch == "beta":
            del values["a"]
        values = {name: [*own, level] for name, own in values.items()}
        team.history(values, first=first, branch=branch)
        for name, own in values.items():
            points = [(rank, value) for rank, value in enumerate(own, first - 1) if value is not None]
            expected[name] = [each for each in expected.get(name, []) if each[0] < points[0][0]] + points
    lineage = load_lineage(team.project.branches.get(name="fix"))
    series = list(lineage.branch.series.all())
    for start in range(16):
        stop = chance.randrange(start, 17)
        edges = [{each.id: edge for each in series} for edge in (start, stop)]
        loaded = load_points(lineage, series, edges[0], stop_ranks=edges[1])
        for each in series:
            points = list(zip(loaded[each.id].ranks, loaded[each.id].values, strict=True))
            assert points == [point for point in expected[each.name] if start <= point[0] < stop]
            assert loaded[each.id].inherited == sum(value < 2 for _, value in points)
