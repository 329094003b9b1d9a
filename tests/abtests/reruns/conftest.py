import pytest

from tests.abtests.reruns.lab import Lab


@pytest.fixture
def lab(team, tmp_path):
    return Lab(team, tmp_path)
