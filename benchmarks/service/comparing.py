"""Times comparisons and checks through HTTP and the command line."""

from collections.abc import Callable

import numpy as np
import psutil

from benchmarks.service import data
from benchmarks.service.rig import Rig, median_ms, row, table

PUSHES, TIMES = 100, 11


def cell(rig: Rig, request: Callable[[], object]) -> str:
    """The median wall time, and the mean CPU time of the service, which a busy machine changes less."""
    supervisor = psutil.Process(rig.service.process.pid)
    request()

    def spent() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in (supervisor, *supervisor.children(recursive=True)))

    before, wall = spent(), median_ms(request, TIMES)
    return f"{wall:.0f} ms ({1000 * (spent() - before) / TIMES:.0f})"


def _measure_size(rig: Rig, series: int) -> None:
    project = f"of{series}"
    client = rig.service.client(project, "upload")
    levels = data.write_history(path := rig.folder / "history.csv", series, PUSHES)
    rig.load(project, path)
    rig.settle(client, pause=0.2)
    base, new = data.revision(PUSHES - 2), data.revision(PUSHES - 1)
    change = {"pull_request": 1, "revision": "change", "parent": new}
    client.post("results/", params=change, content=data.results(levels, np.random.default_rng(1))).raise_for_status()
    timings = [
        lambda: client.get("compare/", params={"base": base, "new": new, "limit": min(series, 10_000)}),
        lambda: rig.browser.get(f"/p/{project}/compare/", params={"base": base, "new": new}),
        lambda: rig.service.run("check", "--project", project, "--revision", "change", check=False),
    ]
    row(f"{series:,}", *(cell(rig, each) for each in timings))


def measure(rig: Rig) -> None:
    table(f"Series, on {rig.database}", "API, all results up to 10,000", "Page", "`sheriff check`")
    for series in 50, 1000, 3500, 20_000:
        _measure_size(rig, series)
