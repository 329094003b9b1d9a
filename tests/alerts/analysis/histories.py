"""Stored alerts and detected changes, in one form that can be compared."""

from alerts.models import Alert


def stored(name, **filters):
    alerts = Alert.objects.filter(series__name=name, **filters)
    return sorted((int(a.previous_revision.name[1:]) - 1, int(a.revision.name[1:]) - 1, a.kind) for a in alerts)


def spans(changes):
    return sorted((change.start, change.end, change.kind) for change in changes)
