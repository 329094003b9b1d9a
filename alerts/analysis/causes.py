"""Looks for what else changed at a step: the machine, a tool's version, or the members of a suite."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from alerts.analysis.findings import Finding
from alerts.detection.model import DEFAULT_PERCENT, percent_change
from alerts.models import Cause
from ingest.models import Branch, Point, Run

MACHINE = "Machine"
NAMED_MEMBERS = 5

Environment = dict[str, str]
MemberValues = dict[str, dict[int, float]]  # By member, then by run.


def explain(branch: Branch, findings: Sequence[Finding]) -> None:
    """Completes the findings' `cause`, `differences` and `historical`."""
    if not findings:
        return
    run_ids = {run for finding in findings for run in (*finding.runs_before, *finding.runs_after)}
    runs = list(Run.objects.filter(id__any=run_ids).values_list("id", "machine", "tools", "imported", "revision_id"))
    environments = {run[0]: run[2] | ({MACHINE: run[1]} if run[1] else {}) for run in runs}
    imported = {run[0] for run in runs if run[3]}
    members = _member_values(branch, findings, run_ids, {run[4] for run in runs})
    for finding in findings:
        finding.facts["historical"] = finding.runs_after[0] in imported
        if finding.facts["kind"] == "step":
            _compare_environments(finding, environments)
            _compare_members(finding, members.get(_whole(finding), {}))


def _compare_environments(finding: Finding, environments: dict[int, Environment]) -> None:
    before = _steady([environments[run] for run in finding.runs_before])
    after = _steady([environments[run] for run in finding.runs_after])
    changed = [name for name in before if name in after and before[name] != after[name]]
    finding.facts["differences"] += [f"{name}: {before[name]} → {after[name]}" for name in sorted(changed)]
    if changed and finding.facts["cause"] == Cause.COMMIT and changed != [MACHINE]:
        finding.facts["cause"] = Cause.TOOLS


def _steady(environments: list[Environment]) -> Environment:
    """What all the runs agree on. A version that differs from job to job explains no step."""
    first, *others = environments
    return {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}


def _whole(finding: Finding) -> tuple[str, str, str]:
    return finding.series.name, finding.series.platform, finding.series.options


def _member_values(
    branch: Branch, findings: Sequence[Finding], run_ids: set[int], revision_ids: set[int]
) -> dict[tuple[str, str, str], MemberValues]:
    parts = branch.series.exclude(part_of="").filter(part_of__any={finding.series.name for finding in findings})
    members = {row[0]: row[1:] for row in parts.values_list("id", "name", "part_of", "platform", "options")}
    values: dict[tuple[str, str, str], MemberValues] = defaultdict(lambda: defaultdict(dict))
    if members:
        points = Point.objects.filter(series__any=members, revision__any=revision_ids, run__any=run_ids)
        for series_id, run_id, value in points.values_list("series_id", "run_id", "value"):
            name, whole, platform, options = members[series_id]
            values[whole, platform, options][name][run_id] = value
    return values


def _compare_members(finding: Finding, members: MemberValues) -> None:
    added: list[str] = []
    removed: list[str] = []
    moves = []
    for name, by_run in members.items():
        before = [by_run[run] for run in finding.runs_before if run in by_run]
        after = [by_run[run] for run in finding.runs_after if run in by_run]
        if before and after:
            moves.append(percent_change(median(before), median(after)) or 0.0)
        elif before or after:
            (removed if before else added).append(name)
    if not added and not removed:
        return
    sentences = [
        f"{_listed(names)} {verb} the suite" for names, verb in ((added, "joined"), (removed, "left")) if names
    ]
    if moves and abs(sum(moves) / len(moves)) < DEFAULT_PERCENT:
        sentences.append("Its other members did not move")
        finding.facts["cause"] = Cause.MEMBERS
    finding.facts["differences"] += sentences


def _listed(names: list[str]) -> str:
    rest = len(names) - NAMED_MEMBERS
    return ", ".join(sorted(names)[:NAMED_MEMBERS]) + (f" and {rest} more" if rest > 0 else "")
