"""What is stored of reruns and experiments."""

from abtests.models.reruns import Evidence, Job, JobEvent, LogLine, Rerun, Trial, Verdict
from abtests.models.suites import Autopilot, Place, Suite

__all__ = [
    "Autopilot",
    "Evidence",
    "Job",
    "JobEvent",
    "LogLine",
    "Place",
    "Rerun",
    "Suite",
    "Trial",
    "Verdict",
]
