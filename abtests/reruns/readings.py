"""Finds a series' value among what a run reported."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median
from typing import Any

from abtests.execution.orders import portable_name
from abtests.models import Trial
from ingest.formats import environment, units
from ingest.models import Series

Reading = Mapping[str, Any]  # An `orders.Reading`, as it is stored.
Identity = tuple[str, str, str]  # Name, metric and options.


class Readings:
    def __init__(self, trial: Trial, renames: Mapping[str, str], options: str) -> None:
        """`options` are the suite's, which count as they would in an upload."""
        self.trial, self._options = trial, options.split()
        self._by_name: dict[str, list[tuple[str, Reading]]] = defaultdict(list)
        for reading in trial.readings:
            name = renames.get(reading["name"], reading["name"])
            self._by_name[portable_name(name)].append((name, reading))

    def value(self, series: Series) -> float | None:
        """In the series' unit. Failing an exact match, the one benchmark that is nearly the same gives evidence."""
        candidates = self._candidates(series)
        alike = [
            each
            for (_, metric, _), each in candidates.items()
            if metric == series.metric or not (metric and series.metric)
        ]
        found = candidates.get((series.name, series.metric, series.options)) or (alike[0] if len(alike) == 1 else None)
        if not found:
            return None
        return median(units.convert(each["value"], each.get("unit", ""), series.unit) for each in found)

    def own(self, series: Series) -> Reading | None:
        """The reading that an upload of this run would have put in the series."""
        if not (found := self._candidates(series).get((series.name, series.metric, series.options))):
            return None
        # Where the series' platform came from a file, and this file names another, the file knows best.
        system, architecture = environment.system_in(series.platform), environment.architecture_in(series.platform)
        is_from_file = system and architecture and series.platform.startswith(f"{system}-{architecture}")
        return None if is_from_file and found[0].get("platform", "") not in ("", series.platform) else found[0]

    def _candidates(self, series: Series) -> dict[Identity, list[Reading]]:
        candidates = defaultdict(list)
        for name, reading in self._by_name.get(portable_name(series.name), ()):
            if units.kind_of(reading.get("unit", "")) == units.kind_of(series.unit):
                options = environment.options(*reading.get("options", "").split(), *self._options)
                candidates[name, reading.get("metric", ""), options].append(reading)
        return candidates
