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


@pytest.fixture
def fail_detector(monkeypatch):
    """Makes the detector fail on any batch with a history of whose values `is_poison` holds."""

    def install(is_poison):
        def fragile(histories, detector):
            if any(is_poison(history.values) for history in histories):
                raise ArithmeticError("unlucky")
            return detect(histories, detector)

        monkeypatch.setattr(stretches, "detect", fragile)

    return install
