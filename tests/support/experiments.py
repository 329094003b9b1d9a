"""An A/B test's results, and their upload."""

from abtests.experiments.reading import read_experiment
from tests.support.team import levels


def pairs_csv(slowed="parse"):
    """Six pairs in which one benchmark is 10% slower, and another is not."""
    arms = [("baseline", 1), ("candidate", 1.1), ("null_hypothesis", 1)]
    rows = [
        f"{pair},{arm},{name},{value * (factor if name == slowed else 1)},ms\n"
        for seed, (arm, factor) in enumerate(arms)
        for name in (slowed, "load")
        for pair, value in enumerate(levels((6, 100), seed=seed))
    ]
    return "pair,arm,benchmark,value,unit\n" + "".join(rows)


def upload_experiment(team, folder, slowed="parse", query=""):
    (path := folder / "pairs.csv").write_text(pairs_csv(slowed))
    response = team.client.generic("POST", f"{team.base}experiments/{query}", read_experiment(path).to_json())
    assert response.status_code in (200, 201), response.content
    return response.json()
