"""A repository whose benchmark prints what its commit says, with a little seeded noise, however busy the machine is."""

from tests.support.repositories import Repo
from tests.support.team import hour, levels

GOOD, BAD, LENGTH = 19, 27, 38  # CI has measured none of the commits between the first two.
MEASURED = [n for n in range(LENGTH) if not GOOD < n < BAD]
BENCH = """
echo "$SHERIFF_REVISION $(echo $SHERIFF_BENCHMARKS)" >> {folder}/runs
echo revision,benchmark,value,unit
awk -v run=$(wc -l < {folder}/runs) \
    '{{ printf "x,%s,%f,ms\\n", $1, $2 * {scale} * (1 + 0.004 * sin(run * run + NR)) }}' levels
"""


class Program:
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

    def suite_options(self, before="", **settings):
        """The name and the options for `sheriff suite set`. `before` runs before the benchmark."""
        settings = self.settings(**settings)
        settings["command"] = before + settings["command"]
        return [settings.pop("name"), *(f"--{name.replace('_', '-')}={value}" for name, value in settings.items())]

    def report_to(self, api, **job):
        api.call("POST", "revisions/", self.described())
        api.upload(self.results(), suite="unit", **job)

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
