"""A project whose reruns are done in this process."""

import threading
from contextlib import contextmanager

from abtests.execution.performing import Performer
from abtests.execution.sources import Source
from abtests.models import Rerun, Suite
from abtests.reruns.conducting import conduct
from abtests.reruns.suites import save_suite
from tests.support.program import LENGTH, Program


class ThisMachine:
    """Stands where Dask would, and does the orders in this process. `after_each` is called between them."""

    def __init__(self, store):
        self.store, self.after_each = store, lambda: None

    @contextmanager
    def machines_for(self, rerun):
        yield self

    def carry_out(self, order, hear, check):
        Performer("here", Source(order.repository, self.store), hear, lambda: False).perform(order)
        self.after_each()
        check()


class Lab:
    """A project whose CI has measured a Program."""

    def __init__(self, team, folder):
        self.team, self.project, self.folder = team, team.project, folder
        self.machine = ThisMachine(folder / "checkouts")

    def load(self, steps=None, *, reported=None, described=range(LENGTH), broken=(), **settings):
        self.program = Program(self.folder, steps or {"parse": {23: 1.2}}, broken)
        self.commits = self.program.commits
        self.team.call("post", "revisions/", self.program.described(described))
        assert self.team.send(self.program.results(reported), suite="unit", platform="linux").status_code == 201
        self.suite = save_suite(Suite(project=self.project), "admin", self.program.settings(**settings), True)
        self.alerts = {alert["name"]: alert for alert in self.team.alerts()}
        self.summary = next(iter(self.alerts.values()))["summary"]
        return self

    def ask(self, kind, **subject):
        [rerun] = self.team.call("post", "reruns/", {"kind": kind, **(subject or {"summary": self.summary})})["results"]
        return rerun["id"]

    def work(self, stop=None):
        for id in Rerun.objects.exclude(due=None).values_list("id", flat=True):
            conduct(id, self.machine, stop or threading.Event())

    def rerun(self, kind, **subject):
        """Returns it once it has ended, with its evidence by benchmark."""
        id = self.ask(kind, **subject)
        self.work()
        evidence = {each["name"]: each for each in self.team.list("evidence/", rerun=id)}
        return self.team.call("get", f"reruns/{id}/") | evidence

    def alert(self, name="parse"):
        [found] = self.team.alerts(name=name)
        return found

    def range(self, name="parse"):
        return tuple(self.commits.index(self.alert(name)[end]) for end in ("previous_revision", "revision"))
