"""A PostgreSQL and a Redis of one's own, as child processes on loopback.

Only the standard library is used: .ci/with-servers imports this before anything is installed.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

POSTGRESQL = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name), default=None)
INSTALLED = bool(POSTGRESQL and shutil.which("redis-server"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Server:
    """A subclass has `url`, `launch()` and `is_ready()`. It keeps its port when it is started again."""

    def __init__(self):
        self.port, self.password, self.process = free_port(), secrets.token_hex(), None

    def start(self):
        """Does nothing if it is up."""
        deadline = time.monotonic() + 120
        while not self.is_ready():
            assert time.monotonic() < deadline, f"{type(self).__name__} does not start"
            if not self.process or self.process.poll() is not None:
                self.process = self.launch()
            time.sleep(0.1)
        return self

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


class PostgreSQL(Server):
    def __init__(self, folder, *initdb_options):
        """Makes `folder`, whose parents must be open to all: PostgreSQL refuses to run as root."""
        super().__init__()
        self.url = f"postgres://sheriff:{self.password}@127.0.0.1:{self.port}/postgres"
        self.data, self.as_owner = folder / "data", {"cwd": folder}
        folder.mkdir(mode=0o700)
        (folder / "password").write_text(self.password)
        if os.getuid() == 0:
            self.as_owner |= {"user": "postgres", "group": "postgres"}
            shutil.chown(folder, "postgres")
        options = ["-U", "sheriff", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--locale=C.UTF-8"]
        command = [POSTGRESQL / "initdb", "-D", self.data, *options, *initdb_options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True, **self.as_owner)

    def launch(self):
        command = [POSTGRESQL / "postgres", "-D", self.data, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return subprocess.Popen([*command, "-c", "log_min_messages=panic"], **self.as_owner)

    def is_ready(self):
        command = [POSTGRESQL / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return self.process and subprocess.run(command).returncode == 0


class Redis(Server):
    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def launch(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password, "--save", ""]
        return subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)

    def is_ready(self):
        with socket.socket() as probe:
            return self.process and probe.connect_ex(("127.0.0.1", self.port)) == 0
