"""Every page, endpoint and server command, at a usual size and at ten times that, on inputs of several shapes."""

import json
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from benchmarks.service import data
from benchmarks.service.rig import Rig, median_ms, row, table, timed
from benchmarks.service.targets import Pusher, chance
from sheriff.cli.exits import BAD_INPUT

# Prints the routes under a project, so that a new page is timed without being listed here.
DISCOVER = """
import json
from django.urls import get_resolver
def routes(patterns, prefix):
    for each in patterns:
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern)
print(json.dumps([route for route in routes(get_resolver().url_patterns, "/") if "<slug:project>" in route]))
"""

RELEASES_OWED = "print(Release.objects.exclude(checked__isnull=False, commits_checksum__isnull=False).count())"

Timings = Iterator[tuple[str, float]]  # What was done, and its milliseconds.


class Shape(NamedTuple):
    series: int
    pushes: int
    steps: int = 1
    branches: int = 1


# Each has a usual size, and then ten times the points.
SHAPES = {
    "many short series": (Shape(2000, 60), Shape(20_000, 60)),
    "few long series": (Shape(10, 3000, steps=10), Shape(10, 30_000, steps=100)),
    "many branches": (Shape(50, 200, branches=10), Shape(50, 200, branches=100)),
}


def measure(rig: Rig) -> None:
    routes = json.loads(rig.evaluate(DISCOVER))
    figures: dict[str, list[str]] = {}
    for number, shape in enumerate(shape for pair in SHAPES.values() for shape in pair):
        trial = Trial(rig, f"shape{number}", shape)
        for work, milliseconds in chain(trial.results(), trial.desk(), trial.reads(routes), trial.verdicts()):
            figures.setdefault(work, [""] * 2 * len(SHAPES))[number] = f"{milliseconds:,.0f}"
    print(f"\n{rig.database}, in milliseconds")
    table("Work", *(heading for name in SHAPES for heading in (name, "× 10")))
    for work, cells in figures.items():
        row(work, *cells)


class Trial:
    """One project. Each stage leaves what the next needs."""

    def __init__(self, rig: Rig, project: str, shape: Shape) -> None:
        self.rig, self.project, self.shape = rig, project, shape
        self.pusher = Pusher(rig, project)
        self.client = self.pusher.client
        self.ids: dict[str, int] = {}  # By the word before them in a route.

    def until_analysed(self, request: Callable[[], object]) -> float:
        return 1000 * (timed(request) + timed(lambda: self.rig.settle(self.client)))

    def command(self, name: str, *arguments: object) -> tuple[str, float]:
        start = time.perf_counter()
        done = self.rig.service.run(name, *arguments, "--project", self.project, check=False)
        assert done.stdout and done.returncode != BAD_INPUT, done.stderr  # A check may fail or be unable to tell.
        return f"`sheriff {name}`", 1000 * (time.perf_counter() - start)

    def post(self, work: str, path: str, body: object) -> tuple[str, float]:
        start = time.perf_counter()
        answer = self.client.post(path, json=body).raise_for_status().json()
        if "id" in answer:
            self.ids[path.split("/")[0]] = answer["id"]
        return work, 1000 * (time.perf_counter() - start)

    def results(self) -> Timings:
        pusher, pushes = self.pusher, self.shape.pushes
        self.client.post("branches/", json={"name": "release/*"}).raise_for_status()
        yield "`sheriff import`", 1000 * pusher.load(*self.shape)[0]
        yield self.command("export")
        yield "Upload of all series", 1000 * pusher.timings([data.results(pusher.levels, chance) for _ in range(3)])[0]
        yield "The same, analysed", self.until_analysed(partial(pusher.push, data.results(pusher.levels, chance)))
        for lateness, push in (("30 pushes late", pushes - 30), ("half the history late", pushes // 2)):
            late = {"branch": "main", "revision": data.revision(push)}
            send = partial(self.client.post, "results/", params=late, content=data.results(pusher.levels[:50], chance))
            yield f"50 results {lateness}, analysed", self.until_analysed(send)
        (file := self.rig.folder / "results.json").write_bytes(data.results(pusher.levels, chance))
        pull = ("--pull-request", 1, "--revision", "change", "--parent", data.revision(pushes - 1))
        yield self.command("upload", file, *pull, "--repo", self.rig.folder)
        yield self.command("check", "--revision", "change")
        self.ids["pulls"] = 1
        slower = [data.results(pusher.levels * 1.3, chance) for _ in range(6)]
        yield "Six pushes that slow all series, analysed", self.until_analysed(lambda: list(map(pusher.push, slower)))

    def desk(self) -> Timings:
        client, pushes = self.client, self.shape.pushes
        summaries = sorted(client.get("summaries/?branch=main").json()["results"], key=lambda each: each["regressions"])
        alert = client.get("alerts/", params={"summary": summaries[-1]["id"], "limit": 1}).json()["results"][0]
        run = client.get(f"series/{alert['series']}/points/?limit=1").json()["results"][0]["run"]
        self.ids |= {"summaries": alert["summary"], "alerts": alert["id"], "series": alert["series"], "points": run}
        yield self.post("Plan a push", "plan/", {"branch": "main", "revision": data.revision(pushes + 9)})
        yield self.post("File a bug", "bugs/", {"ids": [summaries[0]["id"]]})
        for name, push in ("1", pushes // 2), ("2", pushes - 1):
            release = {"name": name, "branch": "main", "revision": data.revision(push)}
            yield self.post("Cut a release", "releases/", release)
        self.ids["plans"] = client.get("plans/").json()["results"][0]["id"]
        while self.rig.evaluate(RELEASES_OWED) != "0":
            time.sleep(1)

    def reads(self, routes: list[str]) -> Timings:
        browser, pushes = self.rig.browser, self.shape.pushes
        query = {
            "graph/": f"series={self.ids['series']}&days=all",
            "compare/": f"base={data.revision(pushes - 2)}&new={data.revision(pushes - 1)}",
            "revisions/": "branch=main",
        }
        for route in routes:
            path = re.sub(r"(\w+)/<id:\w+>", lambda found: f"{found[1]}/{self.ids.get(found[1], '<>')}", route)
            path = path.replace("<slug:project>", self.project)
            url = f"{path}?{next((text for part, text in query.items() if part in path), '')}"
            if "<" not in path and browser.get(url).status_code == 200:
                label = re.sub(r"<id:\w+>", "N", route.replace("/v1/projects", "").replace("/<slug:project>", ""))
                yield f"`{label}`", median_ms(partial(browser.get, url), 3)
        yield "Search in the inbox", median_ms(partial(browser.get, f"/p/{self.project}/?q=case-7"), 3)

    def verdicts(self) -> Timings:
        judge = partial(self.client.patch, f"summaries/{self.ids['summaries']}/")
        yield "Acknowledge the flood", 1000 * timed(partial(judge, json={"status": "acknowledged"}))
        yield "Mark the flood as infra", 1000 * timed(partial(judge, json={"status": "infra"}))
