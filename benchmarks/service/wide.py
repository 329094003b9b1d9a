"""Every page, endpoint and server command, at a usual size and at ten times that, on inputs of several shapes."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from benchmarks.service import data
from benchmarks.service.rig import Rig, median_ms, row, table, timed
from benchmarks.service.targets import Pusher, chance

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
        for work, milliseconds in _time_all(rig, f"shape{number}", shape, routes):
            figures.setdefault(work, [""] * 2 * len(SHAPES))[number] = f"{milliseconds:,.0f}"
    print(f"\n{rig.database}, in milliseconds")
    table("Work", *(heading for name in SHAPES for heading in (name, "× 10")))
    for work, cells in figures.items():
        row(work, *cells)


def _time_all(rig: Rig, project: str, shape: Shape, routes: list[str]) -> Iterator[tuple[str, float]]:
    pusher = Pusher(rig, project)
    client = pusher.client
    client.post("branches/", json={"name": "release/*"}).raise_for_status()

    def until_analysed(request: Callable[[], object]) -> float:
        return 1000 * (timed(request) + timed(lambda: rig.settle(client)))

    yield "`sheriff import`", 1000 * pusher.load(*shape)[0]
    yield "`sheriff export`", 1000 * timed(lambda: rig.service.run("export", "--project", project))
    yield "Upload of all series", 1000 * pusher.timings([data.results(pusher.levels, chance) for _ in range(3)])[0]
    yield "The same, analysed", until_analysed(lambda: pusher.push(data.results(pusher.levels, chance)))
    for lateness, push in (("30 pushes late", shape.pushes - 30), ("half the history late", shape.pushes // 2)):
        late = {"branch": "main", "revision": data.revision(push)}
        send = partial(client.post, "results/", params=late, content=data.results(pusher.levels[:50], chance))
        yield f"50 results {lateness}, analysed", until_analysed(send)
    slower = [data.results(pusher.levels * 1.3, chance) for _ in range(6)]
    yield "Six pushes that slow all series, analysed", until_analysed(lambda: [pusher.push(each) for each in slower])

    flood = max(client.get("summaries/?branch=main").json()["results"], key=lambda each: each["regressions"])
    alert = client.get("alerts/", params={"summary": flood["id"], "limit": 1}).json()["results"][0]
    run = client.get(f"series/{alert['series']}/points/?limit=1").json()["results"][0]["run"]
    ids = {"summaries": flood["id"], "alerts": alert["id"], "series": alert["series"], "points": run}
    query = {
        "graph/": f"series={alert['series']}&days=all",
        "compare/": f"base={data.revision(shape.pushes - 2)}&new={data.revision(shape.pushes - 1)}",
        "revisions/": "branch=main",
    }
    for route in routes:
        path = re.sub(r"(\w+)/<id:\w+>", lambda found: f"{found[1]}/{ids.get(found[1], '<>')}", route)
        path = path.replace("<slug:project>", project)
        url = f"{path}?{next((text for part, text in query.items() if part in path), '')}"
        if "<" not in path and rig.browser.get(url).status_code == 200:
            label = re.sub(r"<id:\w+>", "N", route.replace("/v1/projects", "").replace("/<slug:project>", ""))
            yield f"`{label}`", median_ms(lambda url=url: rig.browser.get(url), 3)
    yield "Search in the inbox", median_ms(lambda: rig.browser.get(f"/p/{project}/?q=case-7"), 3)
    verdict = {"status": "acknowledged"}
    yield "Acknowledge the flood", 1000 * timed(lambda: client.patch(f"summaries/{flood['id']}/", json=verdict))
