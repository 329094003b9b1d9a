"""Stores what an analysis learnt of each series."""

import math
from collections.abc import Sequence
from datetime import datetime

from alerts.analysis.stretches import Stretch
from alerts.models import SeriesProfile
from ingest import bulk
from ingest.lineage import Lineage


def store_profiles(lineage: Lineage, stretches: Sequence[Stretch]) -> None:
    def revision_at(rank: int | None) -> int | None:
        return None if rank is None else int(lineage.revision_ids[rank])

    ids = [stretch.series.id for stretch in stretches]
    profiles = [stretch.detection.profile for stretch in stretches]
    SeriesProfile.objects.filter(series__any=ids).delete()
    bulk.insert(
        SeriesProfile,
        len(ids),
        series_id=ids,
        level=[_finite(profile.level) for profile in profiles],
        noise=[_finite(profile.noise) for profile in profiles],
        shape=[profile.shape for profile in profiles],
        sensitivity=[_finite(profile.sensitivity) for profile in profiles],
        threshold_amount=[float(profile.threshold.amount) for profile in profiles],
        threshold_kind=[profile.threshold.kind for profile in profiles],
        threshold_source=[profile.threshold.source for profile in profiles],
        last_revision_id=[revision_at(each.pushes[-1] if len(each.pushes) else None) for each in stretches],
        window_start_id=[revision_at(stretch.next_window_start) for stretch in stretches],
    )


def store_failure(series_id: int, error: Exception, paused_until: datetime | None = None) -> None:
    """Without a window, the series' next change has its whole history analysed again."""
    failure = {"error": f"{type(error).__name__}: {error}", "window_start": None, "paused_until": paused_until}
    SeriesProfile.objects.update_or_create(series_id=series_id, defaults=failure)


def _finite(amount: float | None) -> float | None:
    return float(amount) if amount is not None and math.isfinite(amount) else None
