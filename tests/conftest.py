import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real files that cannot be part of the project."""
    folder = os.environ.get("SHERIFF_TEST_DATA")
    if not folder:
        pytest.skip("SHERIFF_TEST_DATA is not set")
    return Path(folder).resolve()
