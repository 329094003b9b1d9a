"""A repository whose benchmark prints what its commit says, with a little seeded noise, however busy the machine is."""

import threading
from contextlib import contextmanager

from abtests.execution.performing import Performer
from abtests.execution.sources import Source
from abtests.models import Rerun, Suite
from abtests.reruns.conducting import conduct
from abtests.reruns.suites import save_suite
from tests.support.repositories import Repo
from tests.support.team import hour, levels

GOOD, BAD, LENGTH = 19, 27, 38  # CI has measured none of the commits between the first two.
BENCH = """
echo "$SHERIFF_REVISION $(echo $SHERIFF_BENCHMARKS)" >> {folder}/runs
echo revision,benchmark,value,unit
awk -v run=$(wc -l < {folder}/runs) \
    '{{ printf "x,%s,%f,ms\\n", $1, $2 * {scale} * (1 + 0.004 * sin(run * run + NR)) }}' levels
"""


class History:
    def __init__(self, folder, steps, broken=(), files=None):
        """`steps` gives each benchmark's factors by commit number. The `broken` commits do not build."""
        self.folder, self.repo, self.commits, self.levels = folder, Repo.create(folder / "repository"), [], []
        level, before = dict.fromkeys(steps, 100.0), None
        for number in range(LENGTH):
            level = {name: value * steps[name].get(number, 1) for name, value in level.items()}
            tree = {"levels": "".join(f"{name} {value}\n" for name, value in level.items())}
            tree |= {"build.sh": f"echo $SHERIFF_REVISION >> {folder}/builds; exit {int(number in broken)}"}
            self.commits.append(self.repo.commit(f"Change {number}", None if tree == before else tree | (files or {})))
            self.levels.append(level)
            before = tree

    def settings(self, scale=1, **others):
        command = BENCH.format(folder=self.folder, scale=scale)
        return {"name": "unit", "repository": str(self.repo.path), "build": "sh build.sh", "command": command} | others

    def described(self, numbers=range(LENGTH)):
        parents = ["", *self.commits]
        return [{"branch": "main", "revision": self.commits[n], "parent": parents[n], "time": hour(n)} for n in numbers]

    def results(self, reported=None):
        """What CI measured, as a file. With `reported`, it saw those factors at the bad commit instead."""
        noise, rows = levels((LENGTH, 1)), ["revision,benchmark,value,unit"]
        for n in MEASURED:
            for name, value in self.levels[n].items():
                level = value if reported is None else 100 * (reported[name] if n >= BAD else 1)
                rows.append(f"{self.commits[n]},{name},{level * noise[n]},ms")
        return "\n".join(rows)

    def lines(self, name):
        """Of "runs" or "builds"."""
        return (self.folder / name).read_text().splitlines() if (self.folder / name).exists() else []


MEASURED = [n for n in range(LENGTH) if not GOOD < n < BAD]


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
    """A project whose CI has measured a History."""

    def __init__(self, team, folder):
        self.team, self.project, self.folder = team, team.project, folder
        self.machine = ThisMachine(folder / "checkouts")

    def load(self, steps=None, *, reported=None, described=range(LENGTH), broken=(), **settings):
        self.history = History(self.folder, steps or {"parse": {23: 1.2}}, broken)
        self.commits = self.history.commits
        self.team.call("post", "revisions/", self.history.described(described))
        assert self.team.send(self.history.results(reported), suite="unit", platform="linux").status_code == 201
        self.suite = save_suite(Suite(project=self.project), "admin", self.history.settings(**settings), True)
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
