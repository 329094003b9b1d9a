"""Sheriff with a disk, database, broker and tracker that are all the harness's own, and so may be broken."""

import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tests.faults.disk import Disk
from tests.support.fakes.github import FakeGitHub
from tests.support.processes import kill, tree
from tests.support.servers import PostgreSQL, Redis
from tests.support.service import Service


class Installation:
    def __init__(self, folder, database, stack):
        self.folder, self.disk = folder, stack.enter_context(Disk(folder / "disk"))
        self.tracker = stack.enter_context(FakeGitHub())
        self.data, self.postgresql, self.redis = self.disk.path / "sheriff", None, None
        if database == "postgresql":
            # With small segments the log soon needs a new one, which a full disk refuses.
            self.postgresql = stack.enter_context(PostgreSQL(self.disk.path / "postgresql", "--wal-segsize=1"))
            self.redis = stack.enter_context(Redis())
        self.service = Service(
            self.data,
            DATABASE_URL=self.postgresql.url if self.postgresql else "",
            CELERY_BROKER_URL=self.redis.url if self.redis else "",
            SHERIFF_MACHINE_LOCK=str(folder / "lock"),
        )
        self.seen = set()  # Every process that has been in the service's tree. Orphans leave the tree.
        stack.callback(lambda: kill(self.seen))
        stack.callback(self.service.stop)
        self.service.start()

    def processes(self):
        self.seen.update(found := tree(self.service.process))
        return found

    def writers(self):
        return self.processes() + (tree(self.postgresql.process) if self.postgresql else [])

    def roles(self):
        """The service's processes by role. Those that it forks have one command line, so their shape tells."""
        supervisor, *others = self.processes()
        with suppress(psutil.Error, ValueError):
            lines = {process: process.cmdline() for process in others}
            forks = [process for process in others if lines[process] == supervisor.cmdline()]
            web_workers = [process for process in forks if process.parent().parent() == supervisor]
            [master] = {process.parent() for process in web_workers}
            timer, worker = sorted(set(forks) - {master, *web_workers}, key=psutil.Process.num_threads)
            return {
                "supervisor": [supervisor],
                "web master": [master],
                "web workers": web_workers,
                "worker": [worker],
                "timer": [timer],
                "driver": [process for process in others if "conduct_reruns" in lines[process]],
                "dask": [process for process in others if "abtests.execution.dask_nodes" in lines[process]],
            }
        return {}  # One of them is just starting or ending.


@contextmanager
def installation(database):
    with tempfile.TemporaryDirectory(prefix="sheriff-faults-", dir="/tmp") as folder, ExitStack() as stack:
        Path(folder).chmod(0o711)  # For PostgreSQL's user.
        yield Installation(Path(folder), database, stack)
