from django.core.management import call_command
from django.utils import timezone

from ingest.chores import Chore
from ingest.models import Invitation


def forget_expired() -> None:
    call_command("clearsessions")
    Invitation.objects.filter(expires__lte=timezone.now()).delete()


tidying = Chore("sheriff.tidy", forget_expired, every_seconds=3600)
