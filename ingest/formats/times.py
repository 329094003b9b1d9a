"""Times as harnesses write them."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def from_epoch(number: float | None) -> datetime | None:
    """A count of seconds, milliseconds, microseconds or nanoseconds since 1970: its size tells which."""
    if number is None or not 0 <= number < 1e20:
        return None
    while number >= 1e11:
        number /= 1000
    return _EPOCH + timedelta(seconds=number)


def from_iso(text: str | None) -> datetime | None:
    try:
        return with_zone(datetime.fromisoformat(text or ""))
    except ValueError:
        return None


def with_zone(time: datetime) -> datetime:
    """Takes a time without a zone as UTC. Raises ValueError for one that not every database can hold."""
    if not 1 < time.year < 9999 or abs(time.utcoffset() or timedelta()) >= timedelta(hours=16):
        raise ValueError("out of range")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def as_revision(time: datetime) -> str:
    """The revision of a history that names none, the same however the time was spelt."""
    return time.astimezone(UTC).isoformat().replace("+00:00", "Z")
