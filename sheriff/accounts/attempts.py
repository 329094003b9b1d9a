"""Limits on guessing passwords. They are kept in the database, so they hold across processes and restarts."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework.throttling import BaseThrottle

from sheriff.models import PasswordAttempt

WINDOW = timedelta(minutes=10)
# The first is the tightest, so that a stranger at one address cannot lock a person out.
MOST_FAILURES = {"pair": 5, "name": 30, "address": 50}
TOO_MANY = "too_many_attempts"


@contextmanager
def attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """Surrounds the check of a password, which fails by raising. Past a limit, the check does not run."""
    name, address = _hashed(username), _hashed(BaseThrottle().get_ident(request))  # type: ignore[arg-type]
    PasswordAttempt.objects.filter(time__lt=timezone.now() - WINDOW).delete()
    # Written before it is counted, so that guesses sent at the same moment see each other.
    this = PasswordAttempt.objects.create(name=name, address=address)
    scopes = {"pair": Q(name=name, address=address), "name": Q(name=name), "address": Q(address=address)}
    counts = PasswordAttempt.objects.aggregate(**{f"by_{scope}": Count("id", filter=q) for scope, q in scopes.items()})
    if any(counts[f"by_{scope}"] > most for scope, most in MOST_FAILURES.items()):
        this.delete()
        raise ValidationError(f"Too many wrong passwords. Try again in {WINDOW.seconds // 60} minutes.", code=TOO_MANY)
    yield
    PasswordAttempt.objects.filter(scopes["pair"]).delete()


def forgive(username: str) -> None:
    PasswordAttempt.objects.filter(name=_hashed(username)).delete()


def _hashed(text: str | None) -> str:
    """A name may be a mistyped password."""
    return salted_hmac("password attempts", (text or "").casefold(), algorithm="sha256").hexdigest()
