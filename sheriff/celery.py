"""The Celery app: `celery -A sheriff worker` and `celery -A sheriff beat`."""

import os

from celery import Celery

from ingest.chores import INTERVALS

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sheriff.settings")

app = Celery("sheriff")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_scheduler = "celery.beat:Scheduler"  # Nothing to remember between starts.
app.set_default()


def schedule_chores() -> None:
    # Each chore takes one thread at most, so with one to spare a slow chore never holds up another.
    app.conf.worker_concurrency = len(INTERVALS) + 1
    app.conf.beat_schedule = {
        name: {"task": name, "schedule": seconds, "options": {"expires": 10 * seconds}}
        for name, seconds in INTERVALS.items()
    }
