"""Fills the sample project through the HTTP API, as CI and a sheriff would."""

import io
import shlex
import sys
import time
from pathlib import Path
from typing import Any

import httpx

from abtests.models import Suite
from abtests.reruns.suites import save_suite
from ingest.access import create_token
from ingest.formats.csv_export import write_csv
from ingest.git import Commit
from ingest.models import Role
from ingest.projects import create_project
from sheriff.client.commits import described
from sheriff.demo import repository as at
from sheriff.demo.histories import FLAKY, OUTLIER, generate
from sheriff.demo.repository import make_repository


class Api:
    def __init__(self, site_url: str, project: str, secret: str) -> None:
        base_url, headers = f"{site_url}/api/v1/projects/{project}/", {"Authorization": f"Bearer {secret}"}
        self.client = httpx.Client(base_url=base_url, headers=headers, timeout=120, trust_env=False)

    def call(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        return self.client.request(method, path, json=body, **options).raise_for_status().json()

    def find(self, path: str, **query: Any) -> list[dict[str, Any]]:
        return self.call("GET", path, params=query)["results"]

    def await_analysis(self) -> None:
        while self.call("GET", str(self.client.base_url.join("/api/v1/status/")))["pending"]:
            time.sleep(0.1)


def load_sample(site_url: str, repository: Path) -> None:
    project = create_project("sample", description="These histories are generated, not measured.")
    token, secret = create_token(project, Role.SHERIFF, "demo")
    api = Api(site_url, project.name, secret)
    commits = make_repository(repository)
    # With no platform: the generated values are not this machine's, so its runs are evidence and add no points.
    rerun = {"name": "text", "repository": str(repository), "command": f"{shlex.quote(sys.executable)} bench.py"}
    save_suite(Suite(project=project), "demo", rerun | {"time_limit": 60}, owns_server=True)
    with api.client:
        api.call("POST", "branches/", {"name": "release/*", "upstream": at.MAIN})
        api.call("POST", "revisions/", [described(commit, branch) for branch in commits for commit in commits[branch]])
        for results in generate(commits):
            write_csv(results, body := io.StringIO())
            api.call("POST", "results/", content=body.getvalue())
        api.await_analysis()
        _triage(api, commits[at.MAIN])
        _overrule(api, commits[at.MAIN])
        api.await_analysis()
    token.delete()


def _triage(api: Api, main: list[Commit]) -> None:
    """Does some of a sheriff's work, so that every page has something to show."""

    def regressions(name: str) -> list[dict[str, Any]]:
        return api.find("alerts/", name=name, branch=at.MAIN, is_regression=True)

    def judge(name: str, **changes: Any) -> None:
        api.call("PATCH", "summaries/", {"ids": [alert["summary"] for alert in regressions(name)], **changes})

    flaky = [alert["id"] for alert in api.find("alerts/", name=FLAKY) if alert["revision"] != main[178].revision]
    api.call("PATCH", "alerts/", {"ids": flaky, "status": "invalid"})
    judge("network/handshake", status="wontfix", add_tags=["security"], note="The cache hid revoked certificates.")
    for name in ("start-up/cold", "compile/templates"):
        api.call("POST", "bugs/", {"ids": [alert["summary"] for alert in regressions(name)]})
    judge("start-up/cold", status="backedout")
    judge("compile/templates", assignee="demo", add_tags=["toolchain"])
    api.call("POST", "releases/", {"name": "0.9", "branch": at.MAIN, "revision": main[50].revision})
    api.call("POST", "releases/", {"name": "1.0", "branch": at.RELEASE, "revision": main[at.FORK].revision})
    api.call("POST", "notes/", {"revision": main[at.NEW_MACHINES].revision, "text": "The crypto job moved to CPU B."})
    judge("bundle/size", starred=True)
    [series] = api.find("series/", name=OUTLIER[0], branch=at.MAIN)
    point = api.find(f"series/{series['id']}/points/")[OUTLIER[1]]
    api.call("PATCH", f"series/{series['id']}/points/{point['run']}/", {"excluded": "The machine was updating itself."})


def _overrule(api: Api, main: list[Commit]) -> None:
    """Merges two summaries, moves an alert and raises one by hand."""
    first, second, third, *_ = api.find("alerts/", name=FLAKY, is_regression=True)
    api.call("PATCH", f"summaries/{second['summary']}/", {"merge_into": first["summary"]})
    parent = next(commit.parents[0] for commit in main if commit.revision == third["revision"])
    api.call("PATCH", f"alerts/{third['id']}/", {"revision": parent})
    [noisy] = api.find("series/", name="decode/audio", branch=at.MAIN)
    api.call("POST", "alerts/", {"series": noisy["id"], "revision": main[at.DECODER_FASTER].revision})
