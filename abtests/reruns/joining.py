"""Adds a rerun's values to their series, as an upload, if it ran on the series' own platform."""

import io
from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np
from django.conf import settings

from abtests.models import Evidence, Rerun
from abtests.reruns.session import Session
from alerts.models import SeriesProfile
from ingest.display import counted
from ingest.formats import units
from ingest.formats.csv_export import write_csv
from ingest.formats.results import Benchmark, Result, Run
from ingest.histories import load_points
from ingest.lineage import load_lineage
from ingest.models import Series
from ingest.parameters import Parameters
from ingest.uploads import upload

POINTS_PER_COMMIT = 5  # A search's dozens of runs at one commit would outweigh the history around it.
NEIGHBOURS = 3
DEVIATIONS = 3


def join_series(session: Session) -> str:
    """Returns a sentence on what became of the values. Doing it twice stores them once."""
    rerun = session.rerun
    if rerun.kind == Rerun.Kind.PULL_REQUEST or all(run.trial.failure for run in session.runs):
        return ""
    if not (evidence := [each for each in session.evidence if each.same_platform]):
        return "It ran on other hardware than the series, so it adds no points to them."
    if not (results := _results(session, [each.series for each in evidence])):
        return "It adds no points: its results have another metric, platform or options than the series."
    if not _levels_agree(session, evidence):
        return "It adds no points: at commits that the series already have, this machine measures another level."
    write_csv(results, body := io.StringIO())
    upload(rerun.project, Parameters(format="csv"), body.getvalue().encode())
    return f"It added {counted(len(results), 'point')} to the series."


def _results(session: Session, wanted: Sequence[Series]) -> list[Result]:
    rerun = session.rerun
    link = rerun.job_url or settings.SITE_URL + rerun.get_absolute_url()
    # Without its parts, a sum would seem to have lost them at these commits.
    parts = rerun.branch.series.filter(part_of__any={each.name for each in wanted}, platform=wanted[0].platform)
    series = list(dict.fromkeys([*wanted, *parts]))
    on_branch = rerun.branch.positions.filter(revision__name__any=rerun.line).exclude(index=None)
    names = set(on_branch.values_list("revision__name", flat=True))
    results, counts = [], Counter[str]()
    for number, run in enumerate(session.runs, 1):
        trial = run.trial
        if (
            trial.failure
            or trial.revision not in names
            or counts[trial.revision] >= max(POINTS_PER_COMMIT, rerun.repeats)
        ):
            continue
        counts[trial.revision] += 1
        label, tools = f"{rerun}.{number}", tuple(map(tuple, trial.tools))
        for each in series:
            if reading := run.own(each):
                # As the series is described now, which an old commit must not change.
                benchmark = Benchmark(
                    each.name, each.metric, each.unit, each.lower_is_better, each.platform, each.options, each.part_of
                )._replace(alerting=each.alerting)
                where = Run(
                    trial.revision, rerun.branch.name, suite=each.suite, label=label, machine=trial.cpu, tools=tools
                )
                samples = [units.convert(x, reading.get("unit", ""), each.unit) for x in reading.get("samples", ())]
                value = run.value(each)
                assert value is not None
                results.append(Result(benchmark, where._replace(job_url=link), value, samples))
    return results


def _levels_agree(session: Session, evidence: Sequence[Evidence]) -> bool:
    """A platform's name is easily given to the wrong machine, whose points would then raise false alerts.

    One end is enough, as the other's point may be the very outlier that the rerun is to refute.
    """
    lineage, series = load_lineage(session.rerun.branch), [each.series for each in evidence]
    commits = session.rerun.project.revisions.filter(name__any=session.rerun.line)
    ranks = {name: lineage.rank(id) for name, id in commits.values_list("name", "id")}
    points = load_points(lineage, series)
    noises = dict(SeriesProfile.objects.filter(series__in=series).values_list("series", "noise"))
    line, agreeing = session.rerun.line, 0
    for each in evidence:
        own = points[each.series_id]
        for name, is_older in ((line[0], True), (each.start, True), (each.end, False), (line[-1], False)):
            values = [run.value(each.series) for run in session.runs if run.trial.revision == name]
            if name not in ranks or not (found := [value for value in values if value is not None]):
                continue
            stored = own.values[own.ranks <= ranks[name]][::-1] if is_older else own.values[own.ranks >= ranks[name]]
            level = median(found)
            room = max(each.threshold / 100 * abs(level), DEVIATIONS * (noises.get(each.series_id) or 0))
            if (np.abs(stored[:NEIGHBOURS] - level) <= room).any():
                agreeing += 1
                break
    return 2 * agreeing >= len(evidence)
