from alerts.models.alerts import Alert, AlertStatus, Cause, Standing
from alerts.models.bugs import Bug, BugComment, BugKnowledge, BugResolution, Tracker
from alerts.models.log import Action
from alerts.models.notes import CommitNote
from alerts.models.notices import Notice, PendingNotice, Subscription
from alerts.models.releases import Release
from alerts.models.series import Rule, SeriesProfile
from alerts.models.suggestions import DismissedEvidence
from alerts.models.summaries import Resolution, Summary, SummaryStatus

__all__ = [
    "Action",
    "Alert",
    "AlertStatus",
    "Bug",
    "BugComment",
    "BugKnowledge",
    "BugResolution",
    "Cause",
    "CommitNote",
    "DismissedEvidence",
    "Notice",
    "PendingNotice",
    "Release",
    "Resolution",
    "Rule",
    "SeriesProfile",
    "Standing",
    "Subscription",
    "Summary",
    "SummaryStatus",
    "Tracker",
]
