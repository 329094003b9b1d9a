"""Joins the history of a renamed benchmark to that of its new name, on all branches and platforms."""

from array import array

from ingest import bulk
from ingest.errors import InputError
from ingest.formats import units
from ingest.models import Exclusion, Point, Project, Series
from ingest.pending import owe_analysis
from ingest.series import series_key
from ingest.signals import series_merging


def rename(project: Project, old: str, new: str) -> int:
    """Returns how many series had the old name."""
    if old == new:
        raise InputError("new: it is the same as the old name")
    with project.locked():
        everywhere = Series.objects.filter(branch__project=project)
        renamed = list(everywhere.filter(name=old))
        if not renamed:
            raise InputError(f"old: no series is named {old!r}")
        project.renames.filter(old=new).delete()
        project.renames.filter(new=old).update(new=new)
        project.renames.create(old=old, new=new)
        heirs = {(series.branch_id, series.key): series for series in everywhere.filter(name=new)}
        for series in renamed:
            series.name = new
            series.key = series_key(new, series.metric, series.platform, series.options, series.unit)
            if heir := heirs.get((series.branch_id, series.key)):
                _merge(series, heir)
            else:
                series.save(update_fields=["name", "key"])
        everywhere.filter(part_of=old).update(part_of=new)
        owe_analysis(everywhere.filter(name=new))
    return len(renamed)


def _merge(series: Series, heir: Series) -> None:
    """Where one run reported both names, the old name's point becomes a rerun, so that no value is lost."""
    taken = set(heir.points.values_list("run_id", flat=True))
    points, exclusions = list(series.points.all()), dict(series.exclusions.values_list("run_id", "reason"))
    reasons = [exclusions.get(point.run_id) for point in points]
    for point in points:
        if point.run_id in taken:
            copy = point.run
            copy.pk = None
            copy.save(force_insert=True)
            point.run_id = copy.id

    def convert(value: float) -> float:
        return units.convert(value, series.unit, heir.unit)

    bulk.insert(
        Point,
        len(points),
        series_id=heir.id,
        revision_id=[point.revision_id for point in points],
        run_id=[point.run_id for point in points],
        value=[convert(point.value) for point in points],
        packed_samples=[array("d", map(convert, point.samples)).tobytes() or None for point in points],
    )
    Exclusion.objects.bulk_create(
        Exclusion(series=heir, run_id=point.run_id, reason=reason)
        for point, reason in zip(points, reasons, strict=True)
        if reason is not None
    )
    series_merging.send(Series, old=series, heir=heir)
    series.delete()
