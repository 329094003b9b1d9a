"""Strikes a service under load with many faults, and times each recovery. docs/faults.md has the method."""

import os
import random
import signal
import sys
import time
from collections import Counter
from statistics import median

import click
import django

from tests.faults.faults import FAULTS, possible


def spread(seconds):
    seconds = [each for each in seconds if each is not None]
    return f"{median(seconds):.1f} ({max(seconds):.1f})" if seconds else ""


@click.command()
@click.option("--database", "databases", multiple=True, type=click.Choice(["sqlite", "postgresql"]), help="Or both.")
@click.option("--faults", "count", default=100, show_default=True)
@click.option("--only", multiple=True, type=click.Choice(list(FAULTS)), help="Use only these kinds of fault.")
@click.option("--seed", default=1, show_default=True)
def main(databases, count, only, seed):
    """Exits with 1 if anything was lost, doubled or answered wrongly. The service's log goes to standard error."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops its servers and unmounts its disk.
    outcomes = [report(database, count, only, seed) for database in databases or ("sqlite", "postgresql")]
    sys.exit(any(outcome.problems for outcome in outcomes))


def report(database, count, only, seed):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # The test helpers that the trial shares import models.
    django.setup()
    from tests.faults.trial import run_trial

    kinds = [name for name in possible(database) if name in only or not only]
    faults = (kinds * count)[:count]
    random.Random(seed).shuffle(faults)
    started = time.monotonic()
    outcome = run_trial(database, faults, seed, on_recovery=lambda recovery: print(recovery, file=sys.stderr))
    print(f"\n{database}: {len(faults)} faults in {time.monotonic() - started:.0f} s, load {os.getloadavg()[2]:.1f}")
    print("Seconds to recover: median (longest)\n")
    print("| Fault | Times | Upload | Analysis | Rerun | Requests repeated |\n|---|---|---|---|---|---|")
    for name in kinds:
        own = [recovery for recovery in outcome.recoveries if recovery.fault == name]
        times = [spread(getattr(recovery, what) for recovery in own) for what in ("upload", "analysis", "rerun")]
        failures = sum((recovery.failures for recovery in own), Counter())
        print(f"| {name} | {len(own)} | {' | '.join(times)} | {dict(failures) or ''} |")
    print(f"\nseconds until a bug had its number: {spread(outcome.filing_seconds)}")
    for name, figure in outcome.figures.items():
        print(f"{name}: {figure}")
    print("\n".join(outcome.problems) or "No problems.")
    return outcome


if __name__ == "__main__":
    main()
