from alerts.models.alerts import Alert, AlertStatus, Cause, Standing
from alerts.models.log import Action
from alerts.models.series import Rule, SeriesProfile
from alerts.models.summaries import Resolution, Summary, SummaryStatus

__all__ = [
    "Action",
    "Alert",
    "AlertStatus",
    "Cause",
    "Resolution",
    "Rule",
    "SeriesProfile",
    "Standing",
    "Summary",
    "SummaryStatus",
]
