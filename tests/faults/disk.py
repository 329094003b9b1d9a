"""A small disk for the data folder and the database, which can be filled without touching the machine's own."""

import subprocess
import threading
from contextlib import contextmanager, suppress

import psutil

MEGABYTES = 256


class Disk:
    """A tmpfs where mounting is allowed. Elsewhere a plain folder, and "full" is a file size limit of zero."""

    def __init__(self, path):
        self.path = path

    def __enter__(self):
        self.path.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={MEGABYTES}m,mode=755", "sheriff-faults", self.path]
        subprocess.run(mount, capture_output=True)
        self.kind = "tmpfs" if self.path.is_mount() else "file size limit"
        return self

    def __exit__(self, *_):
        if self.path.is_mount():
            subprocess.run(["umount", "--lazy", self.path], check=True)

    def full(self, writers):
        """A context in which it is full. `writers()` gives the processes that use it."""
        return _filled(self.path / "ballast") if self.path.is_mount() else _limited(writers)


@contextmanager
def _filled(ballast):
    done = threading.Event()

    def take_all_room():
        with ballast.open("wb", buffering=0) as file:
            while not done.is_set():  # Takes whatever others free, too.
                try:
                    file.write(bytes(2**20))
                except OSError:
                    done.wait(0.02)

    (filler := threading.Thread(target=take_all_room)).start()
    try:
        yield
    finally:
        done.set()
        filler.join()
        ballast.unlink()


@contextmanager
def _limited(writers):
    _limit_files(writers(), "0")
    try:
        yield
    finally:
        for _ in range(2):  # A process that forks meanwhile passes its limit on.
            _limit_files(writers(), "unlimited")


def _limit_files(processes, size):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            # As its owner, since root in a container may not limit another user's process.
            owner = {"user": process.uids().real, "group": process.gids().real}
            subprocess.run(["prlimit", f"--pid={process.pid}", f"--fsize={size}:"], capture_output=True, **owner)
