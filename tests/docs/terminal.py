"""A person's shell, in the checkout of a small project whose benchmark became half again as slow."""

import os
import re
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.repositories import Repo
from tests.support.servers import free_port
from tests.support.service import wait_for
from tests.support.team import levels

LENGTH, CULPRIT = 30, 22
# It prints its commit's level, with a little noise that does not depend on how busy the machine is.
BENCH = """#!/bin/sh
echo >> {runs}
value=$(awk -v run=$(wc -l < {runs}) '{{ print $1 * (1 + sin(run * run) / 500) }}' level)
echo '[{{"name": "parse", "unit": "ms", "value": '$value'}}]'
"""
# These tests may themselves run in CI, or under a person's own settings.
INHERITED = re.compile(r"CI$|CI_|GITHUB_|GITLAB_|JENKINS_|PYTEST_|DJANGO_|SHERIFF_|DATABASE_URL|CELERY_BROKER_URL")


class Terminal:
    def __init__(self, folder):
        self.repo = Repo.create(folder / "web")
        self.folder = self.repo.path
        self.environment = {name: value for name, value in os.environ.items() if not INHERITED.match(name)} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "SHERIFF_DATA_DIR": str(folder / "data"),
            "SHERIFF_MACHINE_LOCK": str(folder / "lock"),
            "COLUMNS": "200",
        }
        # What the manual's readers replace with their own, as patterns.
        self.placeholders = {r"git@github\.com:team/web\.git": str(self.folder)}
        for name in ("bench", "run-benchmarks"):
            self.write(name, BENCH.format(runs=folder / "runs")).chmod(0o755)
        changes = {0: {"level": "100", "Makefile": "bench release:\n\ttrue\n"}, CULPRIT: {"level": "150"}}
        self.commits = [self.repo.commit(f"Change {number}", changes.get(number)) for number in range(LENGTH)]

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def history(self):
        """What CI measured on each commit, as CSV."""
        values = levels((CULPRIT, 100), (LENGTH - CULPRIT, 150))
        rows = [f"{commit},parse,{value},ms\n" for commit, value in zip(self.commits, values, strict=True)]
        return "revision,benchmark,value,unit\n" + "".join(rows)

    def report_to(self, api, **job):
        """Gives a project that history, and returns the alert that this raises."""
        pairs = zip(["", *self.commits], self.commits, strict=False)
        api.call("POST", "revisions/", [{"branch": "main", "revision": new, "parent": old} for old, new in pairs])
        api.upload(self.history(), **job)
        [alert] = api.alerts()
        return alert

    def run(self, script, status=0, **variables):
        """Returns what it prints."""
        process = self._start(script, variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        with _ending(process):
            printed, errors = process.communicate(timeout=600)
        assert process.returncode == status, f"{process.args[-1]}\n{printed}\n{errors}"
        return printed

    @contextmanager
    def running(self, script, until, **variables):
        """For a command that does not end. Waits for the pattern `until` in its output, and gives the match."""
        log = self.folder.parent / f"{uuid.uuid4()}.log"
        with log.open("w") as output, _ending(self._start(script, variables, stdout=output, stderr=output)) as process:
            wait_for(lambda: re.search(until, log.read_text()) or process.poll() is not None, 300)
            assert process.poll() is None, log.read_text()
            yield re.search(until, log.read_text())

    @contextmanager
    def serving(self, script, until=r"Sheriff is at"):
        """For a script that ends in `sheriff serve`. Gives the address at which that listens, and the match."""
        address = f"127.0.0.1:{free_port()}"
        with self.running(f"{script.strip()} --bind {address}", until) as found:
            yield f"http://{address}", found

    def _start(self, script, variables, **streams):
        for pattern, own in self.placeholders.items():
            script = re.sub(pattern, own, script)
        environment = self.environment | variables
        options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "text": True, "start_new_session": True}
        return subprocess.Popen(["bash", "-ec", script], env=environment, **options, **streams)


@contextmanager
def _ending(process):
    try:
        yield process
    finally:
        for how in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, how)
                process.wait(20)
