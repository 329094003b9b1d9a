"""Steps for tests of comparisons and pull requests."""

import base64

from abtests.experiments.reading import read_experiment
from tests.support.team import levels


def push(team, values, revision="p1", parent="c30", number=12, **parameters):
    team.upload(values, revision, parent=parent, pull_request=number, **parameters)


def check(team, revision="p1", **question):
    return _indexed(team.call("post", "checks/", {"revision": revision, **question}))


def compare(team, base, new, **query):
    return _indexed(team.call("get", "compare/", {"base": base, "new": new, **query}))


def _indexed(answer):
    return answer | {"rows": {row["name"]: row for row in answer["results"]}}


def verdicts(answer):
    return {row["name"]: row["verdict"] for row in answer["results"]}


def base_file(values, unit="ms", machine=""):
    rows = "".join(f"base,{name},{value},{unit},{machine}\n" for name, value in values.items())
    return encoded("revision,benchmark,value,unit,machine\n" + rows)


def encoded(text):
    return {"name": "base.csv", "content": base64.b64encode(text.encode()).decode()}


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
