import os
import signal
import sys
import threading
from typing import Any

from django.core.management.base import BaseCommand

from abtests.reruns.driver import Driver


class Command(BaseCommand):
    help = "Conducts the reruns that are owed, until there are none or standard input closes. The worker starts it."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        stop = threading.Event()

        def follow_worker() -> None:
            os.read(sys.stdin.fileno(), 1)
            stop.set()

        threading.Thread(target=follow_worker, daemon=True).start()
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, lambda *_: stop.set())
        Driver().drive(stop)
