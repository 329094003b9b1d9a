"""Steps for tests of comparisons and pull requests."""

import base64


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
