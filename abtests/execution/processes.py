"""Runs other people's commands: with a time limit, without the service's secrets, and leaving no process behind."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from abtests.execution.fence import HIDDEN_FOLDER, fenced
from ingest.errors import InputError

SECRET_NAME = re.compile(
    r"(SHERIFF|CELERY|DJANGO|POSTGRES|RABBITMQ|DASK_COILED)_.*|(DATABASE|REDIS|CACHE|EMAIL|BROKER)_URL"
    r"|SECRET_KEY|PGPASSWORD|PGPASSFILE|REDIS_PASSWORD|EMAIL_HOST_PASSWORD|GITHUB_TOKEN|GH_TOKEN"
)
MAX_OUTPUT_BYTES = 256 * 2**20
MAX_LOG_BYTES = 64 * 2**10
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Outcome:
    returncode: int  # Negative when a signal ended the command.
    seconds: float  # Wall time.
    timed_out: bool
    stdout: bytes  # Its first MAX_OUTPUT_BYTES.
    log: str  # The end of standard output, then the end of standard error.

    @property
    def succeeded(self) -> bool:
        return self.returncode == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        """How the command ended, to follow its name in a sentence."""
        if self.timed_out:
            return f"timed out after {self.seconds:.0f} s"
        if self.returncode < 0:
            return f"was killed by signal {-self.returncode}"
        return f"exited with status {self.returncode}"


def environment_without_secrets() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not SECRET_NAME.fullmatch(name)}


def run_command(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    time_limit: float | None = None,
    variables: Mapping[str, str] | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Outcome:
    """Runs `command`, with `variables` added to its environment, then kills whatever it left in its process group.

    `should_stop` is called a few times a second, to follow progress or to cancel.
    Raises InputError if the program cannot be started.
    """
    hidden = os.environ.get(HIDDEN_FOLDER)
    # Files, not pipes: a background child that inherits a pipe would keep its reader waiting.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with _process_group() as group:
            started = time.perf_counter()
            try:
                process = subprocess.Popen(
                    fenced(command, hidden) if hidden else command,
                    cwd=cwd,
                    env=environment_without_secrets() | dict(variables or {}),
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    process_group=group,
                )
            except OSError as error:
                raise InputError(f"Cannot run {command[0]}: {error.strerror}.") from error
            # Popen.wait(timeout) polls, which would add up to 50 ms to the wall time.
            waiter = threading.Thread(target=process.wait, daemon=True)
            waiter.start()
            timed_out = False
            while True:
                waiter.join(POLL_SECONDS)
                seconds = time.perf_counter() - started
                if not waiter.is_alive():
                    break
                timed_out = time_limit is not None and seconds > time_limit
                if timed_out or should_stop():
                    process.kill()  # It may have left the group.
                    break
        waiter.join()
        log = _tail(stdout) + _tail(stderr)
        size = min(stdout.tell(), MAX_OUTPUT_BYTES)
        stdout.seek(0)
        return Outcome(process.returncode, seconds, timed_out, stdout.read(size), log)


@contextmanager
def _process_group() -> Iterator[int]:
    """A new process group. Its leader kills it when our end of a pipe closes, so even `kill -9` on us ends it."""
    script = "trap '' HUP INT TERM; read _; kill -9 0"
    with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, env={}, process_group=0) as leader:
        try:
            yield leader.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(leader.pid, signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - MAX_LOG_BYTES))
    return file.read().decode(errors="replace")
