"""What each kind of rerun does. Each starts from the runs that are stored, so it can be taken up again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy

from django.db import transaction

from abtests.models import Evidence, Rerun, Verdict
from abtests.reruns.costs import KEPT_TO_CONFIRM, LOOKS
from abtests.reruns.drafts import unmeasured
from abtests.reruns.judging import SHARE_OF_ALERT, explains_alert, judge
from abtests.reruns.session import Session
from abtests.stats import culprit
from ingest import bulk
from ingest.display import counted, short_revision

FINDINGS = (
    *("verdict", "reason", "base", "revision", "pairs", "before", "after", "percent", "low", "high", "p"),
    *("culprit", "confidence", "steps"),
)
RUNS_ON_A_NEW_MACHINE = 4  # A value means nothing without others from the same machine.
AUTOMATIC_BACKFILL = 8  # Commits. The search chooses the rest better.
LARGEST_IGNORED_PERCENT = 25


def retrigger(session: Session) -> None:
    _compare_ranges(session, [session.rerun.repeats])


def confirm(session: Session) -> None:
    _compare_ranges(session, LOOKS)


def backfill(session: Session) -> None:
    session.trace()
    _fill(session, session.rerun.max_runs - 2)
    for each in session.evidence:
        span = set(_span(session, each)[1:])
        measured = {run.trial.revision for run in session.runs if run.value(each.series) is not None} & span
        skipped = [reason for name, reason in session.skipped(each).items() if name in span]
        each.verdict = Verdict.MEASURED if measured else Verdict.CANNOT_TELL
        each.reason = " ".join([f"Measured {len(measured)} of {counted(len(span), 'commit')}.", *skipped[:3]])
        if not session.runs:
            each.verdict, each.reason = Verdict.MEASURED, "Every commit in the range already had data."
    _settle(session.evidence)


def find_culprit(session: Session) -> None:
    """Follows the largest alert, then tries its culprit on the others. Those that it does not explain come next."""
    session.trace()
    if not session.rerun.actor and any(each.same_platform for each in session.evidence):
        _fill(session, AUTOMATIC_BACKFILL)
    while open_questions := [each for each in session.evidence if not each.verdict]:
        leader = open_questions[0]
        if _narrow(session, leader):
            _confirm_step(session, leader, open_questions[1:])
        _settle([leader])


PROCEDURES: dict[str, Callable[[Session], None]] = {
    Rerun.Kind.RETRIGGER: retrigger,
    Rerun.Kind.BACKFILL: backfill,
    Rerun.Kind.CONFIRM: confirm,
    Rerun.Kind.PULL_REQUEST: confirm,
    Rerun.Kind.CULPRIT: find_culprit,
}


def _settle(evidence: Sequence[Evidence]) -> None:
    with transaction.atomic():
        bulk.update(evidence, FINDINGS)


def _span(session: Session, evidence: Evidence) -> list[str]:
    line = session.rerun.line
    return line[line.index(evidence.start) : line.index(evidence.end) + 1]


def _compare_ranges(session: Session, looks: Sequence[int]) -> None:
    by_range = defaultdict(list)
    for each in session.evidence:
        if not each.verdict:
            by_range[each.start, each.end].append(each)
    for evidence in by_range.values():
        _compare(session, evidence, evidence, looks)
        is_one_commit = _is_parent(session, evidence[0].base, evidence[0].revision)
        for each in evidence:
            if each.verdict == Verdict.CONFIRMED and is_one_commit:
                each.culprit = each.revision
        _settle(evidence)


def _is_parent(session: Session, base: str, revision: str) -> bool:
    return session.rerun.project.revisions.filter(name=revision, first_parent=base).exists()


def _compare(session: Session, evidence: Sequence[Evidence], needed: Sequence[Evidence], looks: Sequence[int]) -> None:
    """Runs pairs of the commits that all the `evidence` names, until each of those `needed` has a verdict."""
    sides = base, revision = evidence[0].base, evidence[0].revision

    def can_go_on() -> bool:
        return session.runs_left() >= len(sides) and session.skipped().keys().isdisjoint(sides)

    for look in looks:
        while (count := len(session.pairs(*sides))) < look and can_go_on():
            session.stage(
                f"Comparing {short_revision(revision)} with {short_revision(base)}: pair {count + 1} of {look}"
            )
            session.run(sides[::-1] if count % 2 else sides, paired=True)  # Taking turns cancels a steady drift.
        judge(evidence, session.pairs(*sides)[:look], len(looks))
        if not can_go_on() or all(each.verdict != Verdict.CANNOT_TELL or not each.pairs for each in needed):
            break
    limit = session.why_no_more()
    for each in evidence:
        if each.verdict == Verdict.CANNOT_TELL:
            each.reason = _skip(session, each, sides) or limit or f"{counted(each.pairs, 'pair')} did not settle it."


def _skip(session: Session, evidence: Evidence, needed: Sequence[str]) -> str:
    """Why one of the commits gives no values, if one does not."""
    skipped = session.skipped(evidence)
    return next((skipped[name] for name in needed if name in skipped), "")


def _fill(session: Session, most: int) -> None:
    """Runs the commits without data, or `most` that are evenly spread, and the ends to compare them with."""
    line, missing = session.rerun.line, unmeasured(session.rerun, session.evidence)
    if len(missing) > most:
        missing = [missing[(2 * turn + 1) * len(missing) // (2 * most)] for turn in range(most)]
    wanted = list(dict.fromkeys([line[0], *missing, line[-1]])) if missing else []
    while session.runs_left():
        done = {run.trial.revision for run in session.runs if not run.trial.failure} | session.skipped().keys()
        if not (owed := [name for name in wanted if name not in done]):
            return
        session.stage(f"Backfilling: {counted(len(owed), 'commit')} to go")
        session.run(owed[:1])


def _narrow(session: Session, evidence: Evidence) -> bool:
    """Narrows the evidence's two commits to the step. False if there is none to confirm, which is the verdict."""
    line = _span(session, evidence)
    if len(line) == 2:
        return True
    finding = _search(session, evidence, line)
    evidence.confidence = finding.confidence
    evidence.steps = [
        {"base": line[step.first - 1], "revision": line[step.last], "percent": step.percent} for step in finding.steps
    ]
    expected = evidence.expected or 0
    if steps := [step for step in finding.steps if (step.after - step.before) * expected >= 0]:
        step = max(steps, key=lambda step: abs(step.after - step.before))
        evidence.base, evidence.revision = line[step.first - 1], line[step.last]
        return True
    if (overall := finding.overall) and overall.percent is not None:
        margin = 100 * overall.margin / abs(overall.before)
        evidence.before, evidence.after = overall.before, overall.after
        evidence.percent, evidence.low, evidence.high = (overall.percent + side * margin for side in (0, -1, 1))
    if finding.verdict == "cannot tell":
        evidence.verdict = Verdict.CANNOT_TELL
        evidence.reason = (
            _skip(session, evidence, [line[0], line[-1]]) or session.why_no_more() or "The runs are too noisy."
        )
    else:
        evidence.verdict = Verdict.SAME if evidence.expected is None else Verdict.NOT_REPRODUCED
    return False


def _search(session: Session, evidence: Evidence, line: list[str]) -> culprit.Finding:
    places = {name: place for place, name in enumerate(line)}
    ignored = min(SHARE_OF_ALERT * abs(evidence.expected), LARGEST_IGNORED_PERCENT) if evidence.expected else 0
    while True:
        session.check()
        runs = [
            culprit.Run(places[run.trial.revision], value, run.trial.machine)
            for run in session.runs
            if run.trial.revision in places and (value := run.value(evidence.series)) is not None
        ]
        skipped = [places[name] for name in session.skipped(evidence) if name in places]
        left = max(0, session.runs_left() - KEPT_TO_CONFIRM)
        rules = culprit.Rules(budget=len(runs) + len(skipped) + left, threshold=ignored or evidence.threshold)
        is_known = sum(run.machine == runs[-1].machine for run in runs) >= RUNS_ON_A_NEW_MACHINE
        finding = culprit.search(len(line), runs, skipped, rules, batch=1 if is_known else RUNS_ON_A_NEW_MACHINE)
        if not finding.next_commits:
            return finding
        suspects = sum(step.last - step.first + 1 for step in finding.steps) or len(line) - 1
        session.stage(f"Searching: {counted(suspects, 'suspect')} left")
        session.run([line[place] for place in finding.next_commits])


def _confirm_step(session: Session, leader: Evidence, others: Sequence[Evidence]) -> None:
    """Fresh pairs give the size, since the runs that chose a commit flatter it."""
    sides = {leader.base, leader.revision}
    followers = [(each, copy(each)) for each in others if sides <= set(_span(session, each))]
    for _, trial in followers:
        trial.base, trial.revision = leader.base, leader.revision
    _compare(session, [leader, *(trial for _, trial in followers)], [leader], LOOKS)
    line = session.rerun.line
    is_one_commit = line.index(leader.revision) - line.index(leader.base) == 1
    if leader.verdict in (Verdict.CONFIRMED, Verdict.WORSE, Verdict.BETTER):
        if len(leader.steps) > 1:
            leader.verdict = Verdict.SEVERAL
        elif is_one_commit:
            leader.culprit = leader.revision
        else:
            between = line[line.index(leader.base) + 1 : line.index(leader.revision)]
            leader.reason = _skip(session, leader, between) or session.why_no_more()
    elif sides != {leader.start, leader.end} and leader.verdict != Verdict.CANNOT_TELL:
        # That clears one commit, and not the range.
        leader.verdict, leader.reason = Verdict.CANNOT_TELL, "Fresh pairs did not bear out the search's suspect."
    explained = []
    for each, trial in followers if is_one_commit else ():
        is_answered = sides == {each.start, each.end} and trial.verdict != Verdict.CANNOT_TELL
        if is_answered or explains_alert(trial):
            trial.culprit = trial.revision if trial.verdict == Verdict.CONFIRMED else ""
            vars(each).update({name: getattr(trial, name) for name in FINDINGS})
            explained.append(each)
    _settle(explained)
