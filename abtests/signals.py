"""How other parts of this app learn of reruns. Sent inside the project's lock."""

from django.dispatch import Signal

rerun_ended = Signal()  # With `rerun`, which is done, failed or cancelled.
rerun_asked = Signal()
