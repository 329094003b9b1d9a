"""Work for another service. It stays in the database until it is done, so a failure or a kill only delays it."""

from datetime import datetime, timedelta
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=15), timedelta(hours=1)


def is_due() -> Q:
    now = timezone.now()
    return Q(due__lte=now) & (Q(leased_until=None) | Q(leased_until__lt=now))


class Retried(models.Model):
    LEASE = timedelta(seconds=60)

    due = models.DateTimeField(null=True, db_index=True)  # Null when nothing is owed.
    leased_until = models.DateTimeField(null=True)
    failures = models.IntegerField(default=0)  # In a row.
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    def claim(self) -> bool:
        """Makes it this worker's for a while, and reads it afresh. False if another was quicker."""
        if not self._own_row().filter(is_due()).update(leased_until=timezone.now() + self.LEASE):
            return False
        self.refresh_from_db()
        return True

    def renew(self, **values: Any) -> bool:
        """Stores the values and extends the lease. False if it ran out and another worker has taken over."""
        return self._store(leased_until=timezone.now() + self.LEASE, **values)

    def succeed(self, again: datetime | None = None, **values: Any) -> None:
        """Work that was asked for meanwhile has changed `due`, and stays owed."""
        self._own_row().filter(due=self.due).update(due=again)
        self._store(leased_until=None, failures=0, error="", **values)

    def fail(self, error: object, give_up: bool = False) -> None:
        wait = min(FIRST_WAIT * 2 ** min(self.failures, 20), LONGEST_WAIT)
        due = None if give_up else timezone.now() + wait
        self._store(leased_until=None, failures=self.failures + 1, error=str(error), due=due)

    def _own_row(self) -> models.QuerySet[Any]:
        return type(self)._default_manager.filter(pk=self.pk, leased_until=self.leased_until)

    def _store(self, **values: Any) -> bool:
        if is_ours := bool(self._own_row().update(**values)):
            for name, value in values.items():
                setattr(self, name, value)
        return is_ours
