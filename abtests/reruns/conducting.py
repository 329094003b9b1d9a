"""Sees one rerun through, on whichever machines its suite names."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.conf import settings

from abtests.execution.fence import why_unfenced
from abtests.execution.orders import MachineLost, RerunFailed, host_and_port
from abtests.models import Place, Rerun
from abtests.reruns import stopping
from abtests.reruns.concluding import conclude
from abtests.reruns.jobs import CiMachine
from abtests.reruns.procedures import PROCEDURES
from abtests.reruns.session import Machines, Session, Stopped
from ingest.errors import InputError
from ingest.outages import is_outage

if TYPE_CHECKING:
    from abtests.execution.dask_orders import OwnCluster

logger = logging.getLogger(__name__)

MOST_LOSSES = 3


class Clusters:
    """The service's own clusters, which reruns share. Dask is imported only when one needs it."""

    def __init__(self) -> None:
        self._own: dict[str, OwnCluster] = {}

    @contextmanager
    def machines_for(self, rerun: Rerun) -> Iterator[Machines]:
        suite = rerun.suite
        assert suite
        if suite.runs_in_ci:
            yield CiMachine(rerun)
            return
        from abtests.execution.dask_orders import DaskMachines, OwnCluster, coiled_client

        if suite.place == Place.LOCAL and (reason := why_unfenced()):
            rerun.log.create(text=f"Its commands can read the server's data folder, as {reason}")
        if suite.place == Place.COILED:
            connected = coiled_client(suite.coiled_options, 2 * suite.time_limit * rerun.max_runs)
        else:
            where = ("127.0.0.1", 0, 1) if suite.place == Place.LOCAL else (*host_and_port(settings.RUNNER_BIND), 0)
            connected = self._own.setdefault(suite.place, OwnCluster(settings.DATA_DIR, *where)).connected()
        platform = suite.platform if suite.place == Place.RUNNERS else None
        with connected as client:
            # Somebody is waiting for a sheriff's rerun.
            yield DaskMachines(client, platform, priority=1 if rerun.actor else 0, patience=60 * suite.wait_minutes)

    def close(self) -> None:
        for cluster in self._own.values():
            cluster.close()


def conduct(rerun_id: int, clusters: Clusters, stop: threading.Event) -> None:
    """Returns when the rerun has ended or `stop` is set. If the database fails, the rerun stays owed."""
    rerun = Rerun.objects.select_related("project", "suite__project", "branch__project").get(id=rerun_id)
    if not Rerun.objects.filter(id=rerun_id).exclude(due=None).update(state=Rerun.State.RUNNING):
        return
    losses: Counter[int] = Counter()  # By the number of runs so far: a long rerun may lose many machines.
    try:
        while True:
            try:
                with clusters.machines_for(rerun) as machines:
                    session = Session(rerun, machines, stop)
                    PROCEDURES[rerun.kind](session)
                    session.check()
                    conclude(session)
                return
            except MachineLost as loss:
                if stop.is_set():
                    return
                losses[runs := rerun.trials.count()] += 1
                if losses[runs] == MOST_LOSSES:
                    raise RerunFailed(f"{loss} That happened {MOST_LOSSES} times in a row.") from loss
                rerun.log.create(text=f"{loss} Its job runs again.")
    except Stopped:
        pass
    except (RerunFailed, InputError) as error:
        stopping.fail(rerun, str(error))
    except Exception as error:
        if is_outage(error):
            logger.error("The database failed during %s: %s", rerun, error)
            return
        logger.exception("A fault ended %s", rerun)
        stopping.fail(rerun, "A fault in Sheriff ended it. The server's log has the details.")
