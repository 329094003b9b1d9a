"""Back-tests `seta` and `adaptive` on real histories: SHERIFF_TEST_DATA=… python benchmarks/scheduling.py

`adaptive`'s constants were chosen on the first half of the SAP series alone.
"""

import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from abtests.scheduling.backtest import backtest
from abtests.scheduling.recording import Recording, from_table
from abtests.scheduling.registry import BUILT_IN, COMPARED
from ingest.formats import read_path
from ingest.formats.table import Table


def half_of(name: str) -> int:
    """The two parts of a long series stay together."""
    return zlib.crc32(name.rsplit("_", 1)[0].encode()) % 2


def recordings(folder: Path) -> Iterator[tuple[str, Recording]]:
    sap, talos = (
        from_table(Table.from_report(read_path(folder / name / "history.csv", None))) for name in ("sap-hana", "talos")
    )
    for half, title in enumerate(("SAP, tuning half", "SAP, held-out half")):
        yield title, replace(sap, tracks=[track for track in sap.tracks if half_of(track.name) == half])
    yield "Talos", talos


def main() -> None:
    for title, recording in recordings(Path(os.environ["SHERIFF_TEST_DATA"])):
        print(f"{title}: {len(recording.tracks)} series")
        for name in COMPARED:
            began = time.process_time()
            [score] = backtest(recording, {name: BUILT_IN[name]})
            print(
                f"  {name:9} {score.runs:7,} runs ({score.runs / score.possible_runs:6.1%}),"
                f" caught {score.caught} of {score.regressions}, {score.false_alerts} false,"
                f" median delay {score.median_delay}, {time.process_time() - began:.1f} s of CPU"
            )


if __name__ == "__main__":
    main()
