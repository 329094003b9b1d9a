"""Arrays in, changes out. Importing this loads neither SciPy nor ruptures: a detector is loaded when it is used."""

from alerts.detection.detectors import DETECTORS, detect, reach
from alerts.detection.matching import Span, match, recoveries
from alerts.detection.model import Change, Detection, History, Profile, Settings, Threshold
from alerts.detection.replaying import Showing, replay

__all__ = [
    "DETECTORS",
    "Change",
    "Detection",
    "History",
    "Profile",
    "Settings",
    "Showing",
    "Span",
    "Threshold",
    "detect",
    "match",
    "reach",
    "recoveries",
    "replay",
]
