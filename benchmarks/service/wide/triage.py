"""What a sheriff does to alerts, points, rules and the project."""

from contextlib import contextmanager
from datetime import UTC, datetime

from benchmarks.service import data
from benchmarks.service.wide.trial import PROJECT, Stage, Trial


@contextmanager
def settings(trial: Trial) -> Stage:
    trial.api("PATCH", "", description="Timed")
    trial.form("settings/general/save/", description="Timed again")
    trial.form("settings/general/publish/", public="true")
    trial.command("project", "set", PROJECT, "--repository-url", "https://example.com/wide")
    trial.command("project", "create", "mistyped")
    trial.command("project", "delete", "mistyped", "--yes")
    trial.form("settings/branches/save/", name="feature/*", priority=1)
    rule = trial.api("POST", "rules/", name=data.name(4), amount=3)["id"]
    trial.api("PUT", f"rules/{rule}/", name=data.name(4), amount=4)
    trial.form("rules/", name=data.name(5), amount=3)
    yield
    trial.api("DELETE", f"rules/{rule}/")
    trial.form("rules/delete/", rule=rule + 1)
    trial.form("settings/branches/delete/", name="feature/*")
    trial.api("DELETE", "branches/?name=release/*")


@contextmanager
def graphs(trial: Trial) -> Stage:
    series = trial.ids["series"]
    first, second = (point["run"] for point in trial.look(f"series/{series}/points/", limit=2))
    trial.ids["points"] = first
    trial.api("PATCH", f"series/{series}/points/{first}/", excluded="A busy machine")
    trial.form("graph/exclude/", series=series, run=second, excluded="A busy machine")
    note = trial.api("POST", "notes/", revision=trial.revisions[-2], text="A new compiler")["id"]
    trial.form("graph/notes/", revision=trial.revisions[-3], text="A new machine")
    trial.api("POST", "alerts/", series=series, revision=trial.revisions[5])
    trial.form("alerts/raise/", series=series, revision=trial.revisions[10])
    yield
    trial.api("DELETE", f"notes/{note}/")
    trial.form("graph/notes/delete/", note=note + 1)


@contextmanager
def suggestions(trial: Trial) -> Stage:
    restless = {each["id"] for each in trial.look("series/", q="restless", limit=1000)}
    summaries = trial.look("summaries/", test="restless", state="all")
    alerts = (alert for each in summaries for alert in trial.look("alerts/", summary=each["id"], limit=10_000))
    trial.api("PATCH", "alerts/", ids=[each["id"] for each in alerts if each["series"] in restless], status="invalid")
    trial.ids["suggestions"], *others = sorted(restless)
    trial.api("POST", f"suggestions/{others[0]}/")
    trial.form(f"suggestions/{others[1]}/apply/")
    trial.api("DELETE", f"suggestions/{others[2]}/")
    trial.form(f"suggestions/{others[3]}/dismiss/")
    yield


@contextmanager
def verdicts(trial: Trial) -> Stage:
    flood = trial.flood["id"]
    trial.api("PATCH", f"summaries/{flood}/", "assigning the flood", assignee="admin")
    yield
    trial.api("PATCH", f"alerts/{trial.ids['alerts']}/", status="acknowledged")
    trial.form("alerts/", ids=[trial.ids["alerts"]], status="invalid")
    trial.form("undo/", "of one alert")
    trial.api("PATCH", "summaries/", "starring the flood", ids=[flood], starred=True)
    _judge_flood(trial, "untriaged")
    _judge_flood(trial, "acknowledged")
    for release in trial.ids["releases"], trial.ids["releases"] - 1:
        trial.request(trial.browser, "GET", f"/p/{PROJECT}/releases/{release}/", "while its check is owed")
    _judge_flood(trial, "infra")
    trial.api("POST", f"actions/{trial.newest('actions/', summary=flood)}/undo/", "of the flood's verdict")
    everything = {"matching": "?state=all", "drawn": datetime.now(UTC).isoformat()}
    trial.form("summaries/", "acknowledging all", ids=[flood], status="acknowledged", **everything)


def _judge_flood(trial: Trial, status: str) -> None:
    before = trial.look(path := f"summaries/{trial.flood['id']}/")["status"]
    assert trial.api("PATCH", path, f"marking the flood {status}", status=status)["status"] != before
