"""A team that uses one project through the API. Commits c1, c2… are on main, an hour apart."""

import random
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from rest_framework.test import APIClient

from alerts.analysis.batches import analyse_owed
from ingest.access import create_token
from tests.support.files import history_csv

START = datetime(2026, 1, 1, tzinfo=UTC)


def levels(*stretches, jitter=0.002, seed=0):
    """`levels((30, 100), (20, 110))` is 30 values near 100, then 20 near 110."""
    noise = random.Random(seed)
    return [level * (1 + noise.gauss(0, jitter)) for count, level in stretches for _ in range(count)]


def hour(number):
    return (START + timedelta(hours=number)).isoformat()


class Team:
    def __init__(self, project, role="sheriff"):
        self.project = project
        self.token = create_token(project, role)[1]
        self.client = APIClient(headers={"Authorization": f"Bearer {self.token}"})
        self.base = f"/api/v1/projects/{project.name}/"

    def call(self, method, path, data=None, expect=(200, 201, 204)):
        response = getattr(self.client, method)(self.base + path, data)
        assert response.status_code in ([expect] if isinstance(expect, int) else expect), response.content
        return response.json() if response.content else None

    def list(self, path, **query):
        return self.call("get", path, query)["results"]

    def send(self, body, **parameters):
        """Posts a file as curl does, and returns the response."""
        url = f"{self.base}results/?{urlencode({'branch': 'main', **parameters})}"
        return self.client.generic("POST", url, body, content_type="application/x-www-form-urlencoded")

    def upload(self, values, revision, unit="ms", **parameters):
        """One run at one commit. `values` is a number for `parse`, or numbers by name."""
        values = values if isinstance(values, dict) else {"parse": values}
        rows = "".join(f"{revision},{name},{value!r},{unit}\n" for name, value in values.items())
        response = self.send("revision,benchmark,value,unit\n" + rows, revision=revision, **parameters)
        assert response.status_code in (200, 201), response.content
        return response.json()

    def history(self, values, first=1, prefix="c", parent=None, unit="ms", **parameters):
        """Describes the commits, uploads their `history_csv`, and does the analysis."""
        numbers = range(first, first + (max(map(len, values.values())) if isinstance(values, dict) else len(values)))
        parents = [parent or f"{prefix}{first - 1}", *(f"{prefix}{number}" for number in numbers)]
        branch = parameters.get("branch", "main")
        commits = [
            {"branch": branch, "revision": f"{prefix}{number}", "parent": before, "time": hour(number)}
            for number, before in zip(numbers, parents, strict=False)
        ]
        self.call("post", "revisions/", commits)
        response = self.send(history_csv(values, first, prefix, unit), **parameters)
        assert response.status_code == 201, response.content
        analyse_owed()

    def alerts(self, **query):
        analyse_owed()
        return self.list("alerts/", **query)

    def summaries(self, **query):
        analyse_owed()
        return self.list("summaries/", **{"state": "all", "improvements": "true", **query})

    def points(self, name="parse", branch="main"):
        [series] = self.list("series/", name=name, branch=branch)
        return [(point["revision"], point["value"]) for point in self.list(f"series/{series['id']}/points/")]
