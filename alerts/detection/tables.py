"""From a history file's table to what the detectors take."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from alerts.detection.model import History, Settings, Threshold
from ingest.formats.results import Alerting

if TYPE_CHECKING:
    from ingest.formats.table import Series, Table

WINDOWS = ("min_back_window", "max_back_window", "fore_window")


class FileSeries(NamedTuple):
    series: "Series"
    history: History  # Its pushes index `revisions`.
    revisions: list[str]

    def revision(self, run: int) -> str:
        return self.revisions[self.history.pushes[run]]


@lru_cache(maxsize=1024)  # Thousands of series share a few of these.
def upload_settings(alerting: Alerting, lower_is_better: bool) -> Settings:
    """What a benchmark asks for itself, before any rule."""
    threshold = Threshold()
    if not alerting.enabled:
        threshold = Threshold(kind="off", source="upload")
    elif alerting.threshold is not None:
        threshold = Threshold(alerting.threshold, "absolute" if alerting.absolute else "percent", "upload")
    return Settings(lower_is_better, threshold, **{name: size for name in WINDOWS if (size := getattr(alerting, name))})


def histories_of(table: "Table", percent: float | None = None) -> list[FileSeries]:
    """Each series without its excluded points. `percent` is a rule's threshold for all of them."""
    machines = np.unique([run.machine for run in table.runs], return_inverse=True)[1]
    counts = np.ones(len(table), bool)
    counts[list(table.excluded)] = False
    result = []
    for series, _, rows, positions, values in table.walk():
        settings = upload_settings(series.benchmark.alerting, series.benchmark.lower_is_better)
        if percent is not None:
            settings = replace(settings, threshold=Threshold(percent, source="rule"))
        kept = counts[rows]
        pushes = positions[kept].astype(np.int64)
        history = History(values[kept], pushes, machines[table.run_index[rows[kept]]], settings)
        result.append(FileSeries(series, history, table.order(series.branch)))
    return result
