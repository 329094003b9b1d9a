"""Each fault takes the installation, its clients and a source of chance, and returns once its cause has gone."""

import shutil
import signal
import time

import redis

from tests.support.processes import is_alive, kill
from tests.support.service import wait_for

OUTAGE_SECONDS = 1, 4


def killing(*roles):
    def fault(site, clients, chance):
        found = wait_for(lambda: all(map((found := site.roles()).get, roles)) and found, 180)
        kill([process for role in roles for process in found[role]])

    return fault


def kill_a_web_worker(site, clients, chance):
    kill([chance.choice(wait_for(site.roles)["web workers"])])


def kill_the_supervisor(site, clients, chance):
    supervisor, *others = site.processes()
    supervisor.kill()
    wait_for(lambda: not any(map(is_alive, others)))  # Or they would keep the port from the next one.
    site.service.process.wait()
    site.service.start()


def kill_everything(site, clients, chance):
    site.service.kill()
    site.service.start()


def stop_the_broker(site, clients, chance):
    if site.redis:
        site.redis.stop(signal.SIGKILL)
        time.sleep(chance.uniform(*OUTAGE_SECONDS))
        site.redis.start()
        return
    queue = site.data / "queue"  # A file in the folder's place makes every use of it fail.
    wait_for(lambda: _replace_with_file(queue))
    time.sleep(chance.uniform(*OUTAGE_SECONDS))
    queue.unlink()


def _replace_with_file(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.touch()
    return folder.is_file()


def empty_the_broker(site, clients, chance):
    """The worker is held meanwhile, so that there are messages to lose."""
    [worker] = wait_for(site.roles)["worker"]
    worker.suspend()
    time.sleep(chance.uniform(*OUTAGE_SECONDS))
    if site.redis:
        with redis.Redis.from_url(site.redis.url) as broker:
            broker.flushall()
    else:
        shutil.rmtree(site.data / "queue", ignore_errors=True)
    worker.resume()


def restart_postgresql(site, clients, chance):
    site.postgresql.stop(chance.choice([signal.SIGINT, signal.SIGQUIT]))  # Cleanly, or as in a crash.
    time.sleep(chance.uniform(*OUTAGE_SECONDS))
    site.postgresql.start()


def fill_the_disk(site, clients, chance):
    """A database writes on for a while in the files that it has, so the outage counts from the first refusal."""
    refused = clients.failures()[503]
    with site.disk.full(site.writers):
        wait_for(lambda: clients.rush(0.2) or clients.failures()[503] > refused)
        time.sleep(chance.uniform(*OUTAGE_SECONDS))
    if site.postgresql:
        site.postgresql.start()  # It stops if it cannot write its log.


def hang_the_tracker(site, clients, chance):
    site.tracker.fail("POST", "hang", acts=True)


def fail_the_tracker(site, clients, chance):
    """It files the bug, and then says that it failed, or says nothing."""
    site.tracker.fail("POST", chance.choice(["drop", (502, "Bad Gateway")]), acts=True)


def lose_a_filing(site, clients, chance):
    site.tracker.fail("POST", chance.choice(["drop", (500, {"message": "Server Error"})]))


FAULTS = {
    "tracker hangs": hang_the_tracker,
    "tracker files, then fails": fail_the_tracker,
    "tracker fails": lose_a_filing,
    "web master killed": killing("web master"),
    "web worker killed": kill_a_web_worker,
    "web master and workers killed": killing("web master", "web workers"),
    "Celery worker killed": killing("worker"),
    "timer killed": killing("timer"),
    "Dask worker killed": killing("dask"),
    "rerun driver killed": killing("driver"),
    "supervisor killed": kill_the_supervisor,
    "all processes killed": kill_everything,
    "broker down": stop_the_broker,
    "broker emptied": empty_the_broker,
    "PostgreSQL restarted": restart_postgresql,
    "disk full": fill_the_disk,
}


def possible(database):
    return [name for name in FAULTS if database == "postgresql" or FAULTS[name] is not restart_postgresql]
