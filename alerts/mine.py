"""One person's open regressions."""

from django.contrib.auth.models import User
from django.db.models import Exists, Q, QuerySet

from alerts.inbox import suspects_where
from alerts.models import Cause, Summary, SummaryStatus


def open_regressions(summaries: QuerySet[Summary], user: User) -> QuerySet[Summary]:
    """Those assigned to them and, while nobody is assigned, those whose bug they filed or with a suspect of theirs."""
    wrote = Q(revision__author__iexact=user.username)
    for name in filter(None, [user.get_full_name(), user.email]):
        wrote |= Q(revision__author__iexact=name) | Q(revision__author__istartswith=f"{name} <")
    if user.email:
        wrote |= Q(revision__author__icontains=f"<{user.email}>")
    suspected = Q(Exists(suspects_where(wrote)), kind="step", cause=Cause.COMMIT)
    is_open = Q(status__in=(SummaryStatus.UNTRIAGED, SummaryStatus.INVESTIGATING), withdrawn=False, regressions__gt=0)
    is_mine = Q(assignee=user) | Q(Q(bug__author=user.username) | suspected, assignee=None)
    return summaries.filter(is_open, is_mine)
