"""Workloads that the scheduler decides."""

import time

import dask


def wait_and_return(number):
    time.sleep(0.05)
    return number


def test_tasks_piled_on_one_worker(client):
    """Every task prefers the same worker, so only work stealing can put the others to use."""
    favourite = min(client.nthreads())
    futures = client.map(wait_and_return, range(60), workers=[favourite], allow_other_workers=True)
    assert client.gather(futures) == list(range(60))


def test_tree_of_tiny_tasks(client):
    """The tasks do next to nothing, so this times the scheduler's overhead."""
    level = list(range(512))
    while len(level) > 1:
        level = [dask.delayed(sum)(level[start : start + 2]) for start in range(0, len(level), 2)]
    assert client.compute(level[0]).result() == sum(range(512))
