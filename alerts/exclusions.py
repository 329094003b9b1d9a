from alerts.log import log
from ingest.models import Point, Project
from ingest.pending import THE_END, owe_analysis


def set_exclusion(project: Project, actor: str, point: Point, reason: str | None) -> None:
    """Leaves a point out of detection for a reason, or without one takes it back in."""
    series = point.series
    with project.locked():
        series.exclusions.filter(run_id=point.run_id).delete()
        if reason:
            series.exclusions.create(run_id=point.run_id, reason=reason)
        index = series.branch.positions.filter(revision=point.revision_id).values_list("index", flat=True).first()
        owe_analysis([series.id], *((0, THE_END) if index is None else (index, index)))
        place = f"the point of {series} at {point.revision}"
        log(project, actor, f"excluded {place}: {reason}" if reason else f"included {place} again")
