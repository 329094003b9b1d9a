import os
import re
import signal
import socket
import sys
from pathlib import Path
from unicodedata import normalize

import click

from ingest.display import visible
from ingest.errors import InputError
from sheriff.client.terminal import say

LOOPBACK = ("127.0.0.1", "localhost", "::1")


@click.command()
@click.option("--job", metavar="ID", help="In CI: do this one rerun, with SHERIFF_URL and SHERIFF_TOKEN, and exit.")
@click.option("--scheduler", default="127.0.0.1:8786", show_default=True, metavar="HOST:PORT")
@click.option(
    "--certificate",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="From `sheriff suite certificate`. Not needed on the server itself.",
)
@click.option("--platform", "platforms", multiple=True, help="A platform that this machine is. It can be repeated.")
@click.option("--name", default=socket.gethostname, help="What logs call this machine.")
def command(job: str | None, scheduler: str, certificate: Path | None, platforms: tuple[str, ...], name: str) -> None:
    """Offer this machine for reruns, or do one in a CI job."""
    from abtests.execution.orders import NO_PLATFORM, host_and_port
    from sheriff.datadir import data_dir

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if job is not None:
        _do_job(job.strip(), data_dir() / "checkouts")
        return
    address = host_and_port(scheduler)
    if not certificate and address[0] not in LOOPBACK:
        raise InputError("It needs --certificate FILE. On the server, `sheriff suite certificate FILE` makes one.")
    from abtests.execution.certificates import server_certificate
    from abtests.execution.dask_nodes import offer_machine

    platforms = tuple(normalize("NFC", platform) for platform in platforms) or (NO_PLATFORM,)
    say(f"Waiting for reruns from {scheduler}, which listens only while it has some.")
    offer_machine(
        address, certificate or server_certificate(data_dir()), name, platforms, data_dir() / "checkouts", say
    )


def _do_job(job: str, store: Path) -> None:
    from sheriff.client.ci import current_job
    from sheriff.client.connection import Connection
    from sheriff.client.jobs import do_job

    if not (parts := re.fullmatch(r"([\w-]+)\.([0-9a-f]{32})", job)):
        raise InputError(f"{visible(job)!r} is not a job's ID. Pass on the `job` that Sheriff sent to the CI.")
    do_job(Connection.from_environment(parts[1]), parts[2], current_job(os.environ).job_url, store, say)
    say("The job is over.")
