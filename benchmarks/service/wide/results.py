"""How results come in: an import, uploads on time and late, a pull request, and a flood."""

from contextlib import contextmanager
from itertools import pairwise

from benchmarks.service import data
from benchmarks.service.wide import files
from benchmarks.service.wide.trial import PROJECT, Stage, Trial

UPLOAD = "POST /api/P/results/"


@contextmanager
def history(trial: Trial) -> Stage:
    trial.command("project", "create", PROJECT)
    token = trial.command("token", "create", PROJECT, "--role", "administrator")
    trial.service.environment |= {"SHERIFF_TOKEN": token, "SHERIFF_PROJECT": PROJECT}
    trial.client.headers["Authorization"] = f"Bearer {token}"
    trial.api("POST", "branches/", name="release/*")
    trial.levels = data.write_history(path := trial.folder / "history.csv", *trial.shape)
    trial.revisions = [data.revision(push) for push in range(trial.shape.pushes)]
    trial.command("import", path, "--project", PROJECT)
    yield


@contextmanager
def uploads(trial: Trial) -> Stage:
    for _ in range(2):
        push = _next_push(trial)
        with trial.until_analysed(UPLOAD, "of all series"):
            trial.request(trial.client, "POST", "results/", "of all series", **push)
    for lateness, at in ("30 pushes late", -30), ("half the history late", trial.shape.pushes // 2):
        late, body = {"branch": "main", "revision": trial.revisions[at]}, data.results(trial.levels[:50], trial.chance)
        with trial.until_analysed(UPLOAD, f"of 50, {lateness}"):
            trial.client.post("results/", params=late, content=body).raise_for_status()
    _pull_request(trial)
    _flood(trial)
    yield


def _next_push(trial: Trial) -> dict[str, object]:
    """A real commit, whose file holds its results, so that it can be rerun."""
    body = data.results(trial.levels, trial.chance)
    trial.revisions.append(trial.repository.commit(files={"results.json": body.decode()}))
    return {
        "params": {"branch": "main", "revision": trial.revisions[-1], "parent": trial.revisions[-2]},
        "content": body,
    }


def _pull_request(trial: Trial) -> None:
    (file := trial.folder / "results.json").write_bytes(data.results(trial.levels, trial.chance))
    change = ("--revision", "change", "--repo", trial.folder)
    trial.command("upload", file, *change, "--pull-request", 1, "--parent", trial.revisions[-1])
    trial.command("check", *change, exits=(0, 1))  # Among thousands of series, one may look slower.
    trial.api("POST", "checks/", revision="change")
    trial.ids["pulls"] = 1


def _flood(trial: Trial) -> None:
    trial.levels = trial.levels * 1.3
    pushes = [_next_push(trial) for _ in range(6)]
    with trial.until_analysed(UPLOAD, "six times, slowing all series"):
        for push in pushes:
            trial.client.post("results/", **push).raise_for_status()
    trial.flood = max(trial.look("summaries/", branch="main", limit=1000), key=lambda each: each["regressions"])
    assert trial.flood["regressions"] > 0.9 * trial.shape.series
    [alert] = trial.look("alerts/", summary=trial.flood["id"], limit=1)
    trial.ids |= {"summaries": trial.flood["id"], "alerts": alert["id"], "series": alert["series"]}
    commit = {"branch": "main", "revision": trial.revisions[-6], "author": "Admin <admin@example.com>", "files": ["a"]}
    trial.request(trial.client, "POST", "revisions/", json=[commit])


@contextmanager
def odd_series(trial: Trial) -> Stage:
    body = files.odd_history(trial.shape, trial.revisions, trial.chance)
    trial.request(trial.client, "POST", "results/", "of a history", content=body)
    yield
    first, *others = (each["id"] for each in trial.look("series/", q="gone", limit=1000))
    trial.api("PATCH", f"series/{first}/", retired=True)
    trial.form("missing/retire/", ids=others)
    trial.form("missing/rename/", "to a new name", old=data.name(1), new="renamed")
    by_level = sorted(range(2, trial.shape.series), key=trial.levels.__getitem__)
    # Two that run side by side are joined only if their values are alike.
    old, new = min(pairwise(by_level), key=lambda pair: trial.levels[pair[1]] / trial.levels[pair[0]])
    trial.api("POST", "renames/", "joining two histories", old=data.name(old), new=data.name(new))
