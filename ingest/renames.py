"""Joins the history of a renamed benchmark to that of its new name, on all branches and platforms."""

from array import array

from ingest import bulk
from ingest.errors import InputError
from ingest.formats import units
from ingest.models import Exclusion, Point, Project, Run, Series
from ingest.models.results import unpack_samples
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
        bulk.update([series for series in renamed if series.id], ["name", "key"])  # A merged one has lost its id.
        everywhere.filter(part_of=old).update(part_of=new)
        owe_analysis(everywhere.filter(name=new))
    return len(renamed)


def _merge(series: Series, heir: Series) -> None:
    """Where one run reported both names, the old name's point becomes a rerun, so that no value is lost."""
    taken = dict(heir.points.values_list("run_id", "value"))
    points = list(series.points.values_list("revision_id", "run_id", "value", "packed_samples"))
    run_ids = {run_id: run_id for _, run_id, _, _ in points}
    run_ids |= _copy(list(Run.objects.filter(id__any=taken.keys() & run_ids).order_by("id")))

    def convert(value: float) -> float:
        return units.convert(value, series.unit, heir.unit)

    if both := [(run_id, value) for _, run_id, value, _ in points if run_id in taken]:
        run_id, value = max(both)
        _require_alike(convert(value), taken[run_id], heir)
    bulk.insert(
        Point,
        len(points),
        series_id=heir.id,
        revision_id=[revision_id for revision_id, *_ in points],
        run_id=[run_ids[run_id] for _, run_id, _, _ in points],
        value=[convert(value) for _, _, value, _ in points],
        packed_samples=[array("d", map(convert, unpack_samples(packed))).tobytes() or None for *_, packed in points],
    )
    Exclusion.objects.bulk_create(
        Exclusion(series=heir, run_id=run_ids[run_id], reason=reason)
        for run_id, reason in series.exclusions.values_list("run_id", "reason")
        if run_id in run_ids
    )
    series_merging.send(Series, old=series, heir=heir)
    series.delete()


def _require_alike(old: float, new: float, heir: Series) -> None:
    """Two benchmarks that were joined by a slip would hide each other's changes for good."""
    if abs(old - new) > max(abs(old), abs(new)) / 2:
        values = " and ".join(units.format_value(value, heir.unit) for value in (old, new))
        raise InputError(f"new: one run measured both names, at {values}, so they are two benchmarks")


def _copy(runs: list[Run]) -> dict[int, int]:
    """Stores each anew, and gives the new ids by the old."""
    old_ids = [run.id for run in runs]
    bulk.save_new(runs)
    return {old_id: run.id for old_id, run in zip(old_ids, runs, strict=True)}
