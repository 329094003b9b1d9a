"""Keeps a driver process running while reruns are owed."""

import subprocess
import sys

from abtests.models import Rerun
from alerts.models.retries import is_due


class Launcher:
    def __init__(self) -> None:
        self._driver: subprocess.Popen[bytes] | None = None

    def __call__(self) -> None:
        is_running = self._driver and self._driver.poll() is None
        if not is_running and Rerun.objects.filter(is_due()).exists():
            # Its end of the pipe closes when this process ends, however that happens.
            self._driver = subprocess.Popen([sys.executable, "-Pm", "django", "conduct_reruns"], stdin=subprocess.PIPE)
