"""Runs the web server, the worker and the timer as children of one process, and restarts any that dies."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Callable, Collection
from functools import partial
from multiprocessing.process import BaseProcess
from typing import NoReturn

from celery import current_app
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.db import connections

from ingest.errors import InputError
from sheriff import memory

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SECONDS_TO_STOP = 10


def listen(bind: str) -> socket.socket:
    """Takes the port before anything starts. While the web server restarts, connections queue up on it."""
    host, _, port = bind.rpartition(":")
    if not port.isdecimal():
        raise InputError(f"Cannot listen on {bind}: it does not end in a port's number. Give HOST:PORT with --bind.")
    try:
        family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
        listener = socket.create_server((host.strip("[]") or "127.0.0.1", int(port)), family=family, backlog=2048)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot listen on {bind}: {error}. Give another HOST:PORT with --bind.") from error
    shown_host = "127.0.0.1" if host in ("", "0.0.0.0", "[::]") else host
    os.environ["SHERIFF_BIND"] = f"{shown_host}:{listener.getsockname()[1]}"  # For links, until there is a public URL.
    return listener


def _run_web_server(listener: socket.socket) -> None:
    os.environ.pop("WEB_CONCURRENCY", None)  # The settings have it. Gunicorn reads it on import, and fails on a blank.
    from sheriff.webserver import WebServer

    WebServer(listener, SECONDS_TO_STOP - 2).run()


def _run_worker() -> None:
    warnings.simplefilter("ignore", SecurityWarning)  # Whoever starts Sheriff as root, as in a container, knows.
    memory.shrink_whenever_idle()
    # Ctrl-C reaches every process, and Celery would take the supervisor's signal after it for a second one.
    worker_ready.connect(lambda **_: signal.signal(signal.SIGINT, lambda *_: None), weak=False)
    current_app.Worker(quiet=True, without_mingle=True, without_gossip=True, without_heartbeat=True).start()


def _run_timer() -> None:
    current_app.Beat(quiet=True, loglevel="WARNING").run()


def supervise(
    listener: socket.socket | None, once_started: Callable[[], None] = lambda: None, only: Collection[str] = ()
) -> NoReturn:
    """Runs all roles, or `only` those named. Without a listener there is no web server."""
    memory.share_with_children()
    connections.close_all()
    roles: dict[str, Callable[[], None]] = {
        **({"web": partial(_run_web_server, listener)} if listener else {}),
        "worker": _run_worker,
        "timer": _run_timer,
    }
    children: dict[str, BaseProcess] = {}
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, lambda *_: sys.exit(0))
    try:
        for name, role in roles.items():
            if name in only or not only:
                children[name] = _start(role)
        once_started()
        connections.close_all()
        while True:
            time.sleep(0.5)
            for name, child in children.items():
                if not child.is_alive():
                    logger.error("The %s process ended with status %s, and is restarted", name, child.exitcode)
                    children[name] = _start(roles[name])
    finally:
        _stop(list(children.values()))


def _start(role: Callable[[], None]) -> BaseProcess:
    child = multiprocessing.get_context("fork").Process(target=_child, args=(role, os.getpid()))
    child.start()
    return child


def _child(role: Callable[[], None], supervisor_pid: int) -> None:
    def follow_supervisor() -> None:
        while os.getppid() == supervisor_pid:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=follow_supervisor, daemon=True).start()
    role()


def _stop(children: list[BaseProcess]) -> None:
    for stop_signal in STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    for child in children:
        child.terminate()
    deadline = time.monotonic() + SECONDS_TO_STOP
    while any(child.is_alive() for child in children) and time.monotonic() < deadline:
        time.sleep(0.05)
    for child in children:
        child.kill()
