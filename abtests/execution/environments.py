"""Builds an arm's environment once, and runs commands in it."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from abtests.execution.machine import Say, exclusive_machine, locked
from abtests.execution.processes import run_command
from abtests.execution.software import Resolved
from ingest.errors import InputError

BUILD_TIME_LIMIT = 3600
# Some conda packages find their data only through what these scripts export.
ACTIVATE = (
    'for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do [ -f "$script" ] && . "$script"; done; exec "$@"'
)
# Prints what to install so that tests can run, holding dask to the version that the arm chose.
LIST_MISSING = """
from importlib import metadata, util
print(*(name for name in ("pytest", "distributed") if not util.find_spec(name)))
if util.find_spec("dask") and not util.find_spec("distributed"):
    print("dask==" + metadata.version("dask"))
"""


@dataclass(frozen=True)
class Environment:
    python: Path
    variables: dict[str, str]

    def command(self, arguments: Sequence[str | Path]) -> list[str | Path]:
        """The command as it must be started, together with `variables`."""
        return ["bash", "-c", ACTIVATE, "bash", *arguments] if "CONDA_PREFIX" in self.variables else list(arguments)


def prepare_environment(
    wanted: Resolved, cache: Path, say: Say = lambda _: None, *, rebuild: bool = False
) -> Environment:
    """Takes the machine lock while it builds, since a build would disturb a benchmark."""
    software = wanted.software
    # Where bytecode may not be written, an arm that pip compiled would import faster than one that it did not.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(cache.resolve() / "bytecode")}
    common = (bytecode if sys.dont_write_bytecode else {}) | software.variables
    if not software.installer:
        return Environment(Path(sys.executable), common)
    home = cache.resolve() / wanted.fingerprint
    prefix, complete = home / "prefix", home / "complete"
    variables = {
        "CONDA_PREFIX" if software.installer == "conda" else "VIRTUAL_ENV": str(prefix),
        "PATH": os.pathsep.join([str(prefix / "bin"), os.environ.get("PATH", os.defpath)]),
        "PYTHONNOUSERSITE": "1",
        "PYTHONPATH": "",  # The caller's would come before the arm's own packages.
    }
    environment = Environment(prefix / "bin" / "python", variables | common)
    with locked(home):
        if rebuild or not (complete.exists() and environment.python.exists()):
            complete.unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            with exclusive_machine(say):
                say(f"building its environment with {software.installer}, in {home}")
                _build(wanted, prefix, environment)
            complete.touch()
    return environment


def _build(wanted: Resolved, prefix: Path, environment: Environment) -> None:
    software, log = wanted.software, prefix.with_name("build.log")
    log.write_text("")

    def step(name: str, command: Sequence[str | Path], variables: dict[str, str]) -> str:
        outcome = run_command(command, cwd=software.folder, time_limit=BUILD_TIME_LIMIT, variables=variables)
        with log.open("a", encoding="utf-8") as file:
            file.write(outcome.log)
        if not outcome.succeeded:
            ending = "\n".join(outcome.log.strip().splitlines()[-15:])
            raise InputError(f"{name} {outcome.ending}. {log} ends:\n{ending}{_advice(wanted, outcome.log)}")
        return outcome.stdout.decode(errors="replace")

    if software.installer == "conda":
        channels = [name for name in software.channels if name != "nodefaults"] or ["conda-forge"]
        options = ["--yes", "--prefix", str(prefix), "--override-channels", *(f"--channel={name}" for name in channels)]
        step("conda", [_conda_program(), "create", *options, *software.conda, "python", "pip"], {})
    else:
        step("venv", [sys.executable, "-m", "venv", prefix], {})
    pip: list[str | Path] = [environment.python, "-m", "pip", "install", "--no-input", "--disable-pip-version-check"]
    if wanted.pip:
        requirements = prefix.with_name("requirements.txt")
        requirements.write_text("\n".join(wanted.pip), encoding="utf-8")
        step("pip", environment.command([*pip, "--requirement", requirements]), environment.variables)
    if missing := step("python", [environment.python, "-I", "-c", LIST_MISSING], {}).split():
        step("pip", environment.command([*pip, *missing]), environment.variables)


def _conda_program() -> str:
    for name in ("micromamba", os.environ.get("MAMBA_EXE"), "mamba", "conda", os.environ.get("CONDA_EXE")):
        if name and (program := shutil.which(name)):
            return program
    raise InputError("Its conda packages need micromamba or conda, and neither is on PATH. Pip's need neither.")


def _advice(wanted: Resolved, log: str) -> str:
    if "conflict" in log and any("git+" in line for line in wanted.pip):
        return "\nA git fork without upstream's tags gets an ancient version number: push the tags to the fork."
    return ""
