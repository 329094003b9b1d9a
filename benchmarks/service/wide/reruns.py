"""A/B tests, reruns, and the plans of what to run."""

import json
from contextlib import contextmanager

from abtests.experiments.reading import read_experiment
from benchmarks.service.wide import files
from benchmarks.service.wide.trial import PROJECT, Stage, Trial
from tests.support.fakes.receivers import Webhook
from tests.support.service import wait_for


@contextmanager
def experiments(trial: Trial) -> Stage:
    path = files.write_pairs(trial.folder / "pairs.csv", trial.shape, trial.chance)
    trial.command("ab", "upload", path)
    body = read_experiment(files.write_pairs(path, trial.shape, trial.chance)).to_json()
    stored = trial.request(trial.client, "POST", f"experiments/?alert={trial.ids['alerts']}", content=body)
    last = trial.ids["experiments"] = stored.json()["id"]
    yield
    trial.api("DELETE", f"experiments/{last}/")
    trial.form(f"compare/experiments/{last - 1}/delete/")


@contextmanager
def reruns(trial: Trial) -> Stage:
    """The flood is retriggered three times, by CI jobs that a webhook would start. Only the last is seen through."""
    with Webhook() as ci:
        suite = {"command": "cat results.json", "repository": str(trial.repository.path)}
        suite |= {"place": "webhook", "webhook_url": ci.url}
        kept = trial.ids["suites"] = trial.api("POST", "suites/", name="*", **suite)["id"]
        trial.api("PATCH", f"suites/{kept}/", time_limit=60)
        trial.form("settings/suites/new/", name="other", **suite)
        trial.form(f"settings/suites/{kept + 1}/", name="another", **suite)
        trial.command("suite", "set", PROJECT, "local", "--command", "true", "--repository", trial.repository.path)
        wishes = {"kind": "retrigger", "summary": trial.flood["id"], "repeats": 1}
        trial.api("POST", "reruns/", "for the flood", **wishes)
        _report(trial, wait_for(lambda: ci.received)[0]["job"])
        trial.api("PATCH", f"reruns/{trial.newest('reruns/')}/", state="cancelled")
        trial.form("reruns/start/", "for the flood", **wishes)
        wait_for(lambda: ci.received[1:])
        trial.form(f"reruns/{trial.newest('reruns/')}/cancel/")
        trial.api("POST", "reruns/", "for the flood", **wishes)
        trial.command("runner", "--job", wait_for(lambda: ci.received[2:])[0]["job"], case="--job, for the flood")
    rerun = trial.ids["reruns"] = trial.newest("reruns/")
    assert (state := trial.look(f"reruns/{rerun}/"))["state"] == "done", state
    trial.ids["runs"] = trial.newest(f"reruns/{rerun}/runs/")
    yield
    trial.api("PATCH", "autopilot/", daily_minutes=30)
    trial.form("settings/suites/autopilot/", daily_minutes=40)
    trial.command("suite", "autopilot", PROJECT, "off")
    trial.command("suite", "list", PROJECT)
    trial.command("suite", "delete", PROJECT, "local")
    trial.api("DELETE", f"suites/{kept}/")
    trial.form(f"settings/suites/{kept + 1}/delete/")


def _report(trial: Trial, job: str) -> None:
    """What a CI job sends after a run of all series."""
    results = json.loads((trial.repository.path / "results.json").read_text())
    ran = {"type": "ran", "sitting": "a", "number": 0, "machine": "m", "seconds": 1, "readings": results}
    reply = trial.api(
        "POST", f"jobs/{job.partition('.')[2]}/", runner="m", events=[ran | {"revision": trial.revisions[-6]}]
    )
    assert reply["order"], reply


@contextmanager
def scheduling(trial: Trial) -> Stage:
    trial.api("PATCH", "scheduling/", components={"core": ["src/**"]})
    trial.form("scheduling/strategies/", strategy=trial.look("scheduling/")["strategy"])
    suites = [
        trial.api("POST", "scheduling/suites/", name=name, minutes=5)["id"] for name in (files.ODD_SUITE, "other")
    ]
    trial.api("POST", "plan/", branch="main", revision="planned", parent=trial.revisions[-1])
    trial.command("plan", "--branch", "main", "--revision", "planned-next", "--repo", trial.folder)
    trial.ids["plans"] = trial.newest("plans/")
    excerpt = files.write_excerpt(trial.folder / "excerpt.csv", trial.folder / "history.csv", trial.shape)
    trial.client.post("results/", content=excerpt.read_bytes()).raise_for_status()
    trial.form("scheduling/backtest/", branch="excerpt")
    _await_backtest(trial)
    with trial.timing("POST /api/P/backtests/", "replayed"):
        trial.ids["backtests"] = trial.api("POST", "backtests/", branch="excerpt")["id"]
        _await_backtest(trial)
    yield
    trial.api("DELETE", f"scheduling/suites/{suites[0]}/")
    trial.form(f"scheduling/suites/{suites[1]}/clear/")


def _await_backtest(trial: Trial) -> None:
    wait_for(lambda: all(each["state"] == "done" for each in trial.look("backtests/")))
