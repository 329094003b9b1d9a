"""Clusters on Coiled. The calls are checked against the package's signatures, but untried against the service."""

import inspect
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from abtests.execution.arms import Options, merged
from abtests.execution.clusters import ClusterError, Request, worker_count
from abtests.execution.software import Resolved, digest
from ingest.errors import InputError

DEFAULT_WORKERS = 4
STARTUP_SECONDS = 1200
# Coiled's own defaults forward cloud credentials, and open the scheduler to every address. A file may ask for that.
SAFE_DEFAULTS = {"credentials": None, "allow_ingress_from": "me"}
# No file may change these: a half-started cluster, a spot machine or the caller's config would spoil the comparison.
FIXED = {
    "wait_for_workers": True,
    "send_dask_config": False,
    "spot_policy": "on-demand",
    "shutdown_on_close": True,
    "show_widget": False,
}
DROPPED = ("package_sync", "compute_purchase_option", "address", "threads_per_worker", "memory_limit", "processes")


def check_options(options: Options) -> Iterator[str]:
    """Refuses what `coiled.Cluster` would, before anything is paid for, and yields warnings."""
    accepted = inspect.signature(_coiled().Cluster).parameters
    if unknown := sorted(key for key in options if key not in accepted and not key.startswith(DROPPED)):
        raise InputError(f"coiled.Cluster takes no option called {', '.join(unknown)}.")
    arguments = cluster_arguments(options, "", {}, 0, 0)
    if changed := sorted(key for key, value in options.items() if arguments.get(key, ...) != value):
        yield f"On Coiled, these cluster options are dropped or overridden: {', '.join(changed)}."


def cluster_arguments(
    options: Options, software: str, variables: dict[str, str], idle_seconds: float, busy_seconds: float
) -> Options:
    """The time-outs end a cluster that this process, if killed outright, cannot."""
    idle = f"{idle_seconds + STARTUP_SECONDS:.0f} seconds"
    limits = {
        "idle_timeout": idle,
        "no_client_timeout": idle,
        "cluster_timeout": f"{busy_seconds + STARTUP_SECONDS:.0f} seconds",
    }
    own = {key: value for key, value in options.items() if not key.startswith(DROPPED)}
    if "backend_options" in own:
        own["backend_options"] = {key: value for key, value in own["backend_options"].items() if key[:4] != "spot"}
    image = {} if "container" in own else {"software": software}
    identity = {
        "name": f"sheriff-{uuid.uuid4().hex[:16]}",  # Coiled would join a running cluster of the same name.
        "environ": variables,
        "n_workers": worker_count(options, DEFAULT_WORKERS),
    }
    return merged(SAFE_DEFAULTS, limits, image, own, FIXED, identity)


def create_software(wanted: Resolved, python: str, pins: Sequence[str]) -> str:
    """Returns its name. `python` and `pins` are the versions here, which the cluster must share to talk to us."""
    conda = {
        "channels": list(wanted.software.channels or ["conda-forge"]),
        "dependencies": [*wanted.software.conda, f"python={python}", "pip"],
    }
    pip = [*wanted.pip, *pins]
    name = f"sheriff-{digest([conda, pip])}"
    with _reported("build the software environment"):
        _coiled().create_software_environment(name=name, conda=conda, pip=pip, log_output=sys.stderr)
    return name


@contextmanager
def open_coiled(arguments: Options) -> Iterator[Request]:
    """Starts a cluster, and yields what a process without the coiled package needs to connect to it."""
    with _reported("start a cluster"):
        cluster = _coiled().Cluster(**arguments)
    try:
        with tempfile.TemporaryDirectory() as folder:
            key, certificate = Path(folder, "key.pem"), Path(folder, "certificate.pem")
            key.write_text(cluster.security.tls_scheduler_key)
            certificate.write_text(cluster.security.tls_scheduler_cert)
            tls = {"tls_ca_file": str(certificate), "tls_client_cert": str(certificate), "tls_client_key": str(key)}
            yield {"address": cluster.scheduler_address, "tls": tls, "restart": True}
    finally:
        with _reported(f"close the cluster {arguments['name']}"):
            cluster.close(force_shutdown=True)


def _coiled() -> ModuleType:
    try:
        import coiled
    except ImportError as error:
        raise InputError("Coiled is an extra. Install it with: pip install 'sheriff[coiled]'") from error
    return coiled


@contextmanager
def _reported(doing: str) -> Iterator[None]:
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except Exception as error:  # Its errors share no base class.
        raise ClusterError(f"Coiled could not {doing}: {error}") from error
