"""How the apps above learn what happened here. All are sent inside the project's lock."""

from django.dispatch import Signal

analysis_owed = Signal()
commits_described = Signal()  # More is known of the commits of `branches`, from `from_index` on.
series_merging = Signal()  # `old` is about to be deleted, and its points have gone to `heir`.
