"""How the apps above learn what happened here. All are sent inside the project's lock."""

from django.dispatch import Signal

analysis_owed = Signal()
commits_described = Signal()  # More is known of the commits of `branches`, from `from_index` on.
commits_renamed = Signal()  # Short hashes in `project` have given way to `new_names`, a mapping from old to new.
names_in_use = Signal()  # Receivers return the names of `project`'s commits that must not change at the moment.
series_merging = Signal()  # `old` is about to be deleted, and its points have gone to `heir`.
