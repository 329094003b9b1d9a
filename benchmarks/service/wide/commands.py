"""The commands that need no other stage: those that work on files, and those on the whole installation."""

import tempfile
from contextlib import closing
from pathlib import Path

import httpx

from benchmarks.service.wide import files
from benchmarks.service.wide.stopwatch import Figures, Stopwatch
from benchmarks.service.wide.trial import PROJECT, Trial
from tests.support.service import Service, own_database


def on_files(trial: Trial) -> None:
    history = trial.folder / "history.csv"
    trial.command("read", history)
    trial.command("detect", history)
    trial.command("backtest", trial.folder / "excerpt.csv")
    sides = (files.write_samples(trial.folder / name, trial.levels, trial.chance) for name in ("base.json", "new.json"))
    trial.command("compare", *sides)
    trial.command("ab", "analyze", trial.folder / "pairs.csv")


def on_the_server(trial: Trial) -> None:
    trial.service.stop()
    trial.command("project", "list")
    trial.command("suite", "certificate", trial.folder / "runner.pem")
    trial.command("export", "--project", PROJECT)
    trial.command("backup", backup := trial.folder / "backup")
    with own_database() as database:
        trial.command("restore", backup, service=Service(trial.folder / "restored", **database))
    with trial.timing("sheriff serve", "until it answers"):
        trial.service.start()


def demo() -> Figures:
    """It brings its own data and database, so once is enough."""
    with tempfile.TemporaryDirectory() as folder:
        stopwatch = Stopwatch(service := Service(Path(folder)))
        try:
            with stopwatch.timing("sheriff demo", "until it prints its link"):
                service.start("demo")
            with closing(httpx.Client()) as browser:
                stopwatch.request(browser, "GET", service.first_link, status=302)
        finally:
            service.stop()
    return stopwatch.figures
