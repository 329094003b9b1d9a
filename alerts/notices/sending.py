"""Sends the notices that are due, outside the project's lock."""

from django.db.models import Q
from django.utils import timezone

from alerts.models import Notice
from alerts.models.retries import is_due
from alerts.notices import channels
from alerts.notices.announcing import announce_owed
from ingest.chores import Chore
from ingest.errors import InputError
from ingest.outbound.calls import CallFailed

MOST_ATTEMPTS = 32  # About a day.


def notify_owed() -> None:
    announce_owed()
    failing = set()  # An address that hangs costs a round one timeout, not one per notice.
    in_turn = Q(withdraws=None) | Q(withdraws__sent__isnull=False) | Q(withdraws__due=None)
    for notice in Notice.objects.filter(is_due(), in_turn).order_by("failures", "id"):
        address = (notice.subscription_id, notice.recipient)
        if address not in failing and notice.claim() and not _send(notice):
            failing.add(address)


def _send(notice: Notice) -> bool:
    try:
        channels.send(notice.subscription.url.reveal(), notice.title, notice.body, notice.recipient)
    except (CallFailed, InputError) as error:
        notice.fail(error, give_up=notice.kind == Notice.Kind.TEST or notice.failures + 1 >= MOST_ATTEMPTS)
        return False
    notice.succeed(sent=timezone.now())
    return True


def retry(notice: Notice) -> None:
    Notice.objects.filter(id=notice.id, sent=None).update(due=timezone.now())
    notifying.wake()


notifying = Chore("alerts.notices", notify_owed, every_seconds=5)
