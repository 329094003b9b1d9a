import pytest

from alerts.analysis import stretches
from alerts.detection import detect


@pytest.fixture
def sizes(monkeypatch):
    """The length of each history that the detector has been given."""
    seen = []

    def measuring(histories, detector):
        seen.extend(len(history.values) for history in histories)
        return detect(histories, detector)

    monkeypatch.setattr(stretches, "detect", measuring)
    return seen
