"""How bugs, notices and the apps above learn of changes. Sent inside the project's lock."""

from django.dispatch import Signal

summaries_changed = Signal()  # With `project` and `summaries`: those that were refreshed, as they now stand.
