"""Notices when most of one job's series move together, which a commit seldom does and a machine often does."""

from collections import defaultdict

from django.db.models import Count

from alerts.models import Alert, Summary
from ingest import bulk
from ingest.models import Branch

FEWEST_SERIES = 5  # In a smaller job, one commit easily moves them all.
SHARE = 0.6


def suspect_machines(branch: Branch, summary_ids: set[int]) -> None:
    """Sets or clears these summaries' `suspect_job`."""
    if not summary_ids:
        return
    alerts = Alert.objects.live().filter(summary__any=summary_ids)
    moves = alerts.values_list("summary_id", "series__suite", "series__platform", "is_regression").annotate(Count("id"))
    crowds = {move[:-1]: move[-1] for move in moves if move[-1] >= FEWEST_SERIES}
    sentences: dict[int, str] = defaultdict(str)
    if crowds:
        # A series whose alerts are off cannot be seen to move.
        watched = branch.series.filter(suite__any={move[1] for move in crowds}, retired=False)
        jobs = watched.exclude(profile__threshold_kind="off").values_list("suite", "platform").annotate(Count("id"))
        sizes = {(suite, platform): size for suite, platform, size in jobs}
        for (summary_id, suite, platform, _), count in sorted(crowds.items(), key=lambda crowd: crowd[::-1]):
            if count >= SHARE * (size := max(count, sizes.get((suite, platform), 0))):
                job = (f"the job {suite}" if suite else "one job") + (f" on {platform}" if platform else "")
                sentences[summary_id] = (
                    f"It may be the machine: {count:,} of the {size:,} series of {job} moved together."
                )
    bulk.update([Summary(id=id, suspect_job=sentences[id]) for id in summary_ids], ["suspect_job"])
