"""Tells each bug, once, what has become of its summaries. It runs in the transaction that changed them."""

from collections.abc import Iterator, Sequence

from alerts.bugs.outbox import add_comment, owe
from alerts.bugs.report import Report, commit_link, summary_link
from alerts.markup import code
from alerts.models import Alert, Bug, BugKnowledge, BugResolution, Summary, SummaryStatus
from alerts.wording import range_text
from ingest.models import Project

OPEN, MERGED, WITHDRAWN = "open", "merged", "withdrawn"
ITS_OWN_DOING = "own"  # The bug's resolution is changing the summary, which is no news to the bug.
STILL_OPEN = (SummaryStatus.UNTRIAGED, SummaryStatus.INVESTIGATING, SummaryStatus.IMPROVEMENT)
CLOSING = (SummaryStatus.FIXED, SummaryStatus.BACKED_OUT, SummaryStatus.WONTFIX, SummaryStatus.INVALID)
MOST_RECOVERIES = 5


def tell_bugs(project: Project, summaries: Sequence[Summary]) -> None:
    heard = BugKnowledge.objects.filter(summary__any=[summary.id for summary in summaries])
    known = {knowledge.summary_id: knowledge for knowledge in heard}
    for summary in summaries:
        knowledge = known.get(summary.id)
        if knowledge and knowledge.bug_id != summary.bug_id:
            knowledge.delete()
            _tell_of_leaving(knowledge.bug, summary)
            knowledge = None
        if summary.bug_id:
            _tell(summary, knowledge or _introduce(project.bugs.get(id=summary.bug_id), summary))


def state_of(summary: Summary) -> str:
    if summary.withdrawn:
        return MERGED if summary.merged_into_id else WITHDRAWN
    return (summary.resolution or OPEN) if summary.status in STILL_OPEN else summary.status


def _introduce(bug: Bug, summary: Summary) -> BugKnowledge:
    if bug.filed_for_id != summary.id or bug.comments.exists():
        add_comment(bug, "", f"This bug now tracks {summary_link(summary)}.\n\n{Report(summary).markdown()}")
    elif bug.number is None:  # Its filing may have been called off by an undo.
        owe(bug)
    knowledge = BugKnowledge.objects.create(bug=bug, summary=summary, state=state_of(summary))
    if knowledge.state == OPEN and bug.resolution == BugResolution.DUPLICATE:  # Closing it was undone.
        _match_summaries(bug)
    return knowledge


def _tell_of_leaving(bug: Bug, summary: Summary) -> None:
    if bug.number and bug.resolution != BugResolution.DUPLICATE:
        add_comment(bug, "", f"This bug no longer tracks {summary_link(summary)}.")


def _tell(summary: Summary, knowledge: BugKnowledge) -> None:
    state = state_of(summary)
    # A summary that is found invalid stops counting as recovered, which is no relapse.
    is_real = state == OPEN or state == summary.resolution
    recovered = summary.recovered if is_real else knowledge.recovered
    if (state, recovered) == (knowledge.state, knowledge.recovered):
        return
    for text in _news(summary, knowledge, state, recovered):
        add_comment(knowledge.bug, "", text)
    is_new_verdict = knowledge.state not in (state, ITS_OWN_DOING)
    knowledge.state, knowledge.recovered = state, recovered
    knowledge.save()
    if is_new_verdict:
        _match_summaries(knowledge.bug)


def _news(summary: Summary, old: BugKnowledge, state: str, recovered: bool) -> Iterator[str]:
    name = summary_link(summary)
    if recovered and not old.recovered:
        yield f"Recovered: the regressions of {name} were undone on {code(summary.branch)} {_recoveries(summary)}."
    elif old.recovered and not recovered:
        yield f"Newer results show that {name} has not recovered after all."
    if old.state in (state, ITS_OWN_DOING):
        return
    if state == MERGED:
        assert summary.merged_into
        heir = summary.merged_into
        elsewhere = f", which {heir.bug} tracks" if heir.bug_id not in (None, summary.bug_id) else ""
        yield f"The alerts of {name} have moved to {summary_link(heir)}{elsewhere}."
    elif state == WITHDRAWN:
        yield f"No alert is left in {name}."
    elif state == OPEN:
        yield f"A sheriff has reopened {name}."
    else:
        yield f"A sheriff has marked {name} {SummaryStatus(state).label.lower()}."


def _recoveries(summary: Summary) -> str:
    undoing = Alert.objects.filter(recovers__summary=summary).values("summary")
    places = [
        f"by {commit_link(other, other.revision)} {code(other.revision.subject)}".rstrip()
        if other.revision.first_parent == other.previous_revision.name
        else f"in {code(range_text(other))}"
        for other in summary.project.summaries.filter(id__in=undoing).order_by("id")[:MOST_RECOVERIES]
    ]
    return " and ".join(places) or "by later commits"


def _match_summaries(bug: Bug) -> None:
    """A built-in bug closes with the last of its summaries, and reopens with any. Other trackers have their owners."""
    if bug.tracker_id:
        return
    states = {state_of(summary) for summary in bug.summaries.all()} - {MERGED}
    if OPEN in states:
        Bug.objects.filter(id=bug.id).update(resolution="")
    elif resolution := next((state for state in CLOSING if state in states), None):
        Bug.objects.filter(id=bug.id).update(resolution=resolution)
