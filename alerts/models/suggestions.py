from django.db import models

from alerts.models.alerts import Alert


class DismissedEvidence(models.Model):
    """An invalid alert behind a suggested threshold that a sheriff turned down. Only new ones bring it back."""

    alert = models.OneToOneField(Alert, models.CASCADE, primary_key=True, related_name="dismissal")
