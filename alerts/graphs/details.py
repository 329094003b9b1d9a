"""What the panel beside a graph says about one commit of one series, which may or may not have a point."""

from typing import Any

from django.db.models import Q

from ingest.models import Point, Project, Series

MOST_SAMPLES_DRAWN = 400


def point_details(project: Project, series_id: int, revision_id: int, run_id: int = 0) -> dict[str, Any] | None:
    everywhere = Series.objects.filter(branch__project=project).select_related("branch")
    series, revision = everywhere.filter(id=series_id).first(), project.revisions.filter(id=revision_id).first()
    if not series or not revision:
        return None
    points, heir = _points(series, revision_id), None
    for upstream in () if points else series.branch.with_upstreams()[1:]:
        twin = everywhere.filter(branch=upstream, key=series.key).first()
        if twin and (points := _points(twin, revision_id)):
            series, heir = twin, series
            break
    point = next((each for each in points if each.run_id == run_id), points[0] if points else None)
    here = Q(revision=revision) | Q(likeliest=revision, pinned=False)
    samples = point.samples if point else []
    return {
        "series": series,
        "heir": heir,  # The series on the graph, if it only inherits this point.
        "shown_id": series_id,
        "revision": revision,
        "points": points,
        "point": point,
        "job_url": point.run.job_url if point and point.run.job_url.lower().startswith(("http://", "https://")) else "",
        "samples": samples,
        "lowest": min(samples, default=None),
        "highest": max(samples, default=None),
        "sample_text": ", ".join(f"{each:.6g}" for each in samples),
        "tools": sorted(point.run.tools.items()) if point else [],
        "sample_places": _spread(samples),
        "exclusion": series.exclusions.filter(run_id=point.run_id).first() if point else None,
        "alerts": list(series.alerts.filter(here, withdrawn=False)),
        "notes": list(revision.notes.order_by("id")),
    }


def _points(series: Series, revision_id: int) -> list[Point]:
    return list(series.points.filter(revision_id=revision_id).select_related("run").order_by("run_id"))


def _spread(samples: list[float]) -> list[float]:
    """Where each sample lies between the lowest and the highest, in percent."""
    low, high = min(samples, default=0), max(samples, default=0)
    drawn = samples[:: len(samples) // MOST_SAMPLES_DRAWN + 1]
    return [round(100 * (each - low) / (high - low), 1) if high > low else 50 for each in drawn]
