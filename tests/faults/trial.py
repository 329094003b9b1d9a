"""Strikes an installation under load with faults, and then compares what it holds with what it should."""

import csv
import random
import time
from collections import Counter
from dataclasses import dataclass, field

from prometheus_client.parser import text_string_to_metric_families

from tests.faults.clients import CULPRIT, HEAD_START, Api, Clients, results
from tests.faults.faults import FAULTS
from tests.faults.installation import installation
from tests.support.processes import is_alive
from tests.support.service import Service, wait_for

ALERT_FACTS = ("name", "previous_revision", "revision", "kind", "is_regression")


@dataclass
class Recovery:
    """Seconds from the end of a fault's cause."""

    fault: str
    upload: float  # Until an upload is acknowledged.
    analysis: float  # Until that upload, and all before it, are analysed.
    rerun: float | None  # Until a rerun stores a run, if the fault was aimed at reruns.
    failures: Counter  # Of requests, from the start of the fault.


@dataclass
class Outcome:
    recoveries: list = field(default_factory=list)
    figures: dict = field(default_factory=dict)
    filing_seconds: list = field(default_factory=list)
    problems: list = field(default_factory=list)

    def expect_same(self, what, found, expected):
        found, expected = Counter(found), Counter(expected)
        for word, odd in (("missing", expected - found), ("too many", found - expected)):
            if odd:
                self.problems.append(f"{what}: {odd.total()} {word}, such as {list(odd)[:5]}")


def run_trial(database, faults, seed, on_recovery=lambda recovery: None):
    chance, outcome = random.Random(seed), Outcome()
    with installation(database) as site:
        with Clients(site) as clients:
            _wait(clients, lambda: min(clients.sent) > HEAD_START and clients.runs_seen_at)
            for name in faults:
                clients.rush((pause := chance.uniform(0.1, 0.7)) + 0.5)
                time.sleep(pause)
                outcome.recoveries.append(_strike(site, clients, name, chance))
                on_recovery(outcome.recoveries[-1])
            _wait(clients, lambda: not site.tracker.faults, seconds=600)  # Each waits for a filing to spoil.
        _wait(clients, lambda: not _owed(clients.web, "sheriff_work_owed"), seconds=600)
        _wait(clients, lambda: all(rerun["ended"] for rerun in clients.lab.list("reruns/")))
        for check in (_check_answers, _check_points, _check_alerts, _check_bugs, _check_reruns, _check_processes):
            check(site, clients, outcome)
        outcome.figures["full disk"] = site.disk.kind
    return outcome


def _wait(clients, condition, seconds=180):
    wait_for(lambda: clients.check() or condition() or time.sleep(0.1), seconds)
    return time.monotonic()


def _strike(site, clients, name, chance):
    failures = clients.failures()
    site.processes()
    FAULTS[name](site, clients, chance)
    ended = time.monotonic()
    probe = f"revision,benchmark,value\np{time.time_ns()},probe,1"
    clients.web.call("POST", "results/", params={"branch": "probes"}, content=probe)
    uploaded = time.monotonic()

    def has_caught_up():
        waited = time.monotonic() - uploaded
        return _owed(clients.web, "sheriff_work_oldest_seconds").get("analysis", -1) < waited

    analysed, rerun = _wait(clients, has_caught_up), None
    if name in ("Dask worker killed", "rerun driver killed"):
        late_news = ended + 1.5  # Until then, it may be of a run from before the fault.
        _wait(clients, lambda: clients.runs_seen_at[-1] > late_news)
        rerun = next(at for at in clients.runs_seen_at if at > late_news) - ended
    return Recovery(name, uploaded - ended, analysed - ended, rerun, clients.failures() - failures)


def _owed(api, metric):
    """By kind of work, without the zeros."""
    families = text_string_to_metric_families(api.call("GET", "/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == metric]
    return {sample.labels["kind"]: sample.value for sample in samples if sample.value}


def _check_answers(site, clients, outcome):
    failures = outcome.figures["requests repeated"] = dict(clients.failures())
    outcome.expect_same("Statuses other than 503", set(failures) - {503, "no answer"}, [])


def _uploads(clients):
    return [
        (shard, commit) for commit in range(max(clients.sent)) for shard, n in enumerate(clients.sent) if commit < n
    ]


def _check_points(site, clients, outcome):
    rows = csv.DictReader(site.service.run("export", "--project", "web", "--branch", "main").stdout.splitlines())
    stored = [(row["revision"], row["benchmark"], float(row["value"])) for row in rows if row["value"]]
    sent = [(f"c{commit}", *each) for shard, commit in _uploads(clients) for each in results(shard, commit).items()]
    outcome.expect_same("Points", stored, sent)
    outcome.figures |= {"uploads": sum(clients.sent), "repeats of a stored upload": len(clients.repeats)}


def _standing_alerts(api):
    alerts = [alert for alert in api.list("alerts/", branch="main") if alert["standing"]]
    return [(*map(alert.get, ALERT_FACTS), round(alert["percent"], 6)) for alert in alerts]


def _check_alerts(site, clients, outcome):
    with Service(site.folder / "calm", DATABASE_URL="", CELERY_BROKER_URL="") as calm:
        api = Api(calm.start(), "web")
        for upload in _uploads(clients):
            api.upload(*upload)
        _wait(clients, api.is_analysed)
        expected = _standing_alerts(api)
    outcome.expect_same("Standing alerts", _standing_alerts(clients.web), expected)
    outcome.figures["alerts"] = len(expected)


def _check_bugs(site, clients, outcome):
    bugs = clients.web.list("bugs/")
    outcome.expect_same("Bugs", [bug["id"] for bug in bugs], set(clients.bugs.values()))
    issues = [(number, issue["title"]) for number, issue in site.tracker.issues.items()]
    outcome.expect_same("Issues in the tracker", issues, [(bug["number"], bug["title"]) for bug in bugs])
    outcome.figures["bugs"], outcome.filing_seconds = len(bugs), list(clients.filing_seconds.values())


def _check_reruns(site, clients, outcome):
    found = {each["rerun"]: (each["culprit"], each["verdict"]) for each in clients.lab.list("evidence/")}
    answers = [found.get(rerun["id"], rerun["error"]) for rerun in clients.lab.list("reruns/")]
    right = clients.program.commits[CULPRIT], "confirmed"
    outcome.expect_same("Answers of reruns", answers, [right] * len(set(clients.reruns)))
    outcome.figures["reruns"] = len(answers)


def _check_processes(site, clients, outcome):
    ours = set(site.processes())
    outcome.expect_same("Orphans", [" ".join(each.cmdline()) for each in site.seen - ours if is_alive(each)], [])
