from alerts.log import log
from ingest.models import Point, Project, Series
from ingest.pending import owe_analysis


def set_exclusion(project: Project, actor: str, point: Point, reason: str | None) -> None:
    """Leaves a point out of detection for a reason, or without one takes it back in."""
    series = point.series
    with project.locked():
        series.exclusions.filter(run_id=point.run_id).delete()
        if reason:
            series.exclusions.create(run_id=point.run_id, reason=reason)
        owe_analysis(Series.objects.filter(id=series.id))
        place = f"the point of {series} at {point.revision}"
        log(project, actor, f"excluded {place}: {reason}" if reason else f"included {place} again")
