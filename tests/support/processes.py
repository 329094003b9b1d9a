"""Watching and ending the processes that a test has started."""

from contextlib import suppress

import psutil


def tree(child):
    with suppress(psutil.NoSuchProcess):
        if child.poll() is None:
            return [root := psutil.Process(child.pid), *root.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # psutil also checks that the id has not been given to another.
            process.kill()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return not is_alive(psutil.Process(pid))
    return True
