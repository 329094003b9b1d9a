"""What is stored of reruns and experiments."""

from abtests.models.experiments import UploadedExperiment
from abtests.models.pulls import Check, PullRequest
from abtests.models.reruns import Evidence, Job, JobEvent, LogLine, Rerun, Trial, Verdict
from abtests.models.scheduling import Backtest, PushPlan, Schedule, SuiteSchedule
from abtests.models.suites import Autopilot, Place, Suite

__all__ = [
    "Autopilot",
    "Backtest",
    "Check",
    "Evidence",
    "Job",
    "JobEvent",
    "LogLine",
    "Place",
    "PullRequest",
    "PushPlan",
    "Rerun",
    "Schedule",
    "Suite",
    "SuiteSchedule",
    "Trial",
    "UploadedExperiment",
    "Verdict",
]
