"""Finds a series' value among what a run reported."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median
from typing import Any

from abtests.models import Trial
from ingest.formats import environment, units
from ingest.models import Series

Reading = Mapping[str, Any]  # An `orders.Reading`, as it is stored.


class Readings:
    def __init__(self, trial: Trial, renames: Mapping[str, str], options: str) -> None:
        """`options` are the suite's, which count as they would in an upload."""
        self.trial = trial
        self._by_name: dict[tuple[str, str], dict[tuple[str, str], list[Reading]]] = defaultdict(dict)
        for reading in trial.readings:
            name = renames.get(reading["name"], reading["name"]), units.kind_of(reading.get("unit", ""))
            words = environment.options(*reading.get("options", "").split(), *options.split())
            self._by_name[name].setdefault((reading.get("metric", ""), words), []).append(reading)

    def value(self, series: Series) -> float | None:
        """In the series' unit. A benchmark that differs only in its options, or has no rival, still gives evidence."""
        named = self._by_name.get((series.name, units.kind_of(series.unit)), {})
        alike = [
            each for (metric, _), each in named.items() if metric == series.metric or "" in (metric, series.metric)
        ]
        found = named.get((series.metric, series.options)) or (alike[0] if len(alike) == 1 else None)
        if not found:
            return None
        return median(units.convert(each["value"], each.get("unit", ""), series.unit) for each in found)

    def own(self, series: Series) -> Reading | None:
        """The reading that an upload of this run would have put in the series."""
        found = self._by_name.get((series.name, units.kind_of(series.unit)), {}).get((series.metric, series.options))
        if not found:
            return None
        # Where the series' platform came from a file, and this file names another, the file knows best.
        from_file = environment.platform(
            environment.system_in(series.platform), environment.architecture_in(series.platform)
        )
        is_derived = "-" in from_file and series.platform.startswith(from_file)
        return None if is_derived and found[0].get("platform", "") not in ("", series.platform) else found[0]
