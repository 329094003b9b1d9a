import os

import pytest


def need(condition, what):
    """Skips a test on a machine that lacks something. CI must have it."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
