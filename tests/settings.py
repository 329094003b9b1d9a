"""The real settings, on a data folder that goes when the tests end."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="sheriff-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["SHERIFF_DATA_DIR"] = _folder
os.environ["SHERIFF_MACHINE_LOCK"] = f"{_folder}/lock"  # So that no test waits for a real benchmark.
# Tests that run side by side each get a database of Redis, or they would take each other's messages.
if (_worker := os.environ.get("PYTEST_XDIST_WORKER")) and (_broker := os.environ.get("CELERY_BROKER_URL")):
    os.environ["CELERY_BROKER_URL"] = f"{_broker.rpartition('/')[0]}/{_worker.removeprefix('gw')}"

from sheriff.settings import *  # noqa: E402, F403
from sheriff.settings import DATA_DIR, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in use, since a database in memory locks differently.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or each test client would list all static files before its first request.
