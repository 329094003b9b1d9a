"""What must start quickly loads no heavy library that it can do without."""

import subprocess
import sys

import pytest

SERVICE = {"django", "celery", "numpy", "scipy", "httpx"}
KEPT_OUT = {
    "sheriff.cli.upload": SERVICE | {"rich"},
    "sheriff.cli.check, sheriff.cli.plan, sheriff.cli.ab.upload": SERVICE,
    "sheriff.wsgi, sheriff.urls": {"scipy", "bokeh", "dask", "distributed"},
    "ingest.formats.limits, ingest.formats.units": {"numpy", "msgspec"},
    "alerts.detection": {"scipy", "ruptures"},
    "abtests.experiments.result_files, abtests.stats.against_history": {"scipy"},
}


@pytest.mark.parametrize("modules", KEPT_OUT)
def test_importing_loads_nothing_heavy(modules):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert KEPT_OUT[modules] & set(loaded.split()) == set()


def test_a_client_without_the_server_s_libraries_says_what_it_lacks():
    script = "import sys; sys.modules['django'] = None; from sheriff.cli import main; main(['token', 'list', 'web'])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "needs django" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
