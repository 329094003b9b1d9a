"""Times `sheriff backup` and `sheriff restore`, and their memory. With DATABASE_URL, on PostgreSQL too.

python -m benchmarks.backup [SERIES]     (each has 5,000 points)
"""

import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.service import Service, own_database

COMMITS = 5000


def fill(service: Service, folder: Path, series: int) -> None:
    """Imports one whole series and the first point of the others, and writes their other points directly."""
    rows = [f"c0,b{number},1\n" for number in range(1, series)] + [f"c{number},b0,1\n" for number in range(COMMITS)]
    (history := folder / "history.csv").write_text("revision,benchmark,value\n" + "".join(rows))
    service.run("project", "create", "web")
    service.run("import", history, "--project", "web")
    with closing(sqlite3.connect(folder / "source" / "sheriff.sqlite3")) as database, database:
        ids = [id for (id,) in database.execute("SELECT id FROM ingest_series ORDER BY id")]
        runs = database.execute("SELECT DISTINCT revision_id, run_id FROM ingest_point ORDER BY 1").fetchall()
        database.execute("DELETE FROM ingest_point")
        points = ((id, *run, random.gauss(100, 2)) for id in ids for run in runs)
        database.executemany(
            "INSERT INTO ingest_point (series_id, revision_id, run_id, value) VALUES (?,?,?,?)", points
        )


def measure(label: str, service: Service, *arguments: object) -> None:
    process = subprocess.Popen([*service.program, *map(str, arguments)], env=service.environment)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{label}: {used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss / 1000:.0f} MB", flush=True)


def main(series: int = 2000) -> None:
    with tempfile.TemporaryDirectory() as name, own_database() as postgresql:
        folder = Path(name)
        source, file = Service(folder / "source", DATABASE_URL=""), folder / "backup"
        fill(source, folder, series)
        measure("Backup of SQLite", source, "backup", file)
        print(f"The file has {file.stat().st_size / 1e6:.0f} MB")
        measure("Restore to SQLite", Service(folder / "copy", DATABASE_URL=""), "restore", file)
        if postgresql:
            moved = Service(folder / "moved", **postgresql)
            measure("Restore to PostgreSQL", moved, "restore", file)
            measure("Backup of PostgreSQL", moved, "backup", folder / "again")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
