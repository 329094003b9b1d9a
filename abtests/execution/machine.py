"""One benchmark runs on a machine at a time, whichever process, thread or user starts it."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Not under $TMPDIR, which differs between users and CI jobs. A folder, because anyone who can read it can lock it.
DEFAULT_LOCK = "/tmp/sheriff-machine.lock"

Say = Callable[[str], object]  # Tells a person of progress.


@contextmanager
def exclusive_machine(say: Say = lambda _: None) -> Iterator[None]:
    """Waits until no other benchmark runs here, and says so if one does. Not re-entrant.

    The kernel frees the lock when its holder dies. Containers on one host share it through $SHERIFF_MACHINE_LOCK.
    """
    folder = Path(os.environ.get("SHERIFF_MACHINE_LOCK", DEFAULT_LOCK))
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        folder.chmod(0o755)  # Whatever the umask, other users must be able to queue.
    with locked(folder, lambda: say("Waiting for another benchmark on this machine")):
        yield


@contextmanager
def locked(folder: Path, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Holds a folder's lock, making the folder if need be. `on_wait` may raise, to refuse rather than wait."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
