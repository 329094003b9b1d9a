"""Gets every route that no stage has got, as the signed-in administrator."""

import re

from benchmarks.service.wide import surface
from benchmarks.service.wide.trial import PAGES, PROJECT, Trial

TIMES, SLOW_SECONDS = 3, 1
STATUSES = {"GET /p/P/settings/": 302, "GET /p/P/alerts/N/": 302, "GET /api/…": 404}  # The right answer, if not 200.


def read_everything(trial: Trial) -> None:
    queries, done = _queries(trial), {work.name for work in trial.figures if not work.case}
    for method, route in surface.routes():
        name, path = surface.route_name(method, route), route.replace("<slug:project>", PROJECT).replace("^", "")
        path = re.sub(r"(\w+)/<id:\w+>", lambda found: f"{found[1]}/{trial.ids.get(found[1], '<>')}", path)
        if method == "GET" and name not in done and "<" not in path:
            query = next((text for end, text in queries.items() if path.endswith(end)), "")
            _read(trial, f"{path}?{query}", status=STATUSES.get(name, 200))
    _read(trial, f"{PAGES}?q=case-7", "searching")
    _read(trial, f"{PAGES}series/?order=noise", "by noise")
    _read(trial, f"{PAGES}compare/", "with nothing chosen")


def _queries(trial: Trial) -> dict[str, str]:
    """What gives a page something to show, by the end of its path."""
    series, rerun = trial.ids["series"], f"kind=retrigger&summary={trial.flood['id']}"
    revision = trial.rig.evaluate(f"print(Revision.objects.get(name={trial.revisions[-6]!r}).id)")
    return {
        "graph/": f"series={series}&days=all",
        "graph/related/": f"series={series}",
        "graph/point/": f"series={series}&point={series}-{revision}",
        "graph/find/": "q=case-7",
        "compare/": f"base={trial.revisions[-2]}&new={trial.revisions[-1]}",
        "revisions/": "branch=main",
        "reruns/new/": rerun,
        "reruns/cost/": rerun,
    }


def _read(trial: Trial, url: str, case: str = "", status: int = 200) -> None:
    for _ in range(TIMES):
        if trial.request(trial.browser, "GET", url, case, status).elapsed.total_seconds() > SLOW_SECONDS:
            break
