"""Hides the service's data folder from the commands of a rerun, in Linux namespaces that need no privileges."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

HIDDEN_FOLDER = "SHERIFF_HIDDEN_FOLDER"  # A process that has this variable fences every command that it runs.
OWN_FOLDER = Path(__file__).parent  # It has the code that runs inside an arm.
# The shell stands in the folder while an empty one is mounted over it, and so can still bring some of its parts back.
# In the second user namespace those mounts cannot be undone. Neither can look into outside processes through /proc.
SCRIPT = """set -e
hidden=$1 back=$PWD; shift
cd "$hidden"
mkdir -p checkouts environments
mount --no-mtab --types tmpfs tmpfs "$hidden"
while [ "$1" != -- ]; do
    mkdir -p "$hidden/$1"
    mount --no-mtab --no-canonicalize --rbind "./$1" "$hidden/$1"
    shift
done
shift
cd "$back"
exec unshare "$@"
"""


def fenced(command: Sequence[str | Path], hidden: str | Path) -> list[str | Path]:
    """The command, which keeps its process, user and group, and sees only what it needs in `hidden`."""
    as_ourselves = [f"--map-user={os.getuid()}", f"--map-group={os.getgid()}", "--"]
    arguments = [hidden, *_needed_parts(Path(hidden)), "--", *as_ourselves, *command]
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", SCRIPT, "sh", *arguments]


def _needed_parts(hidden: Path) -> list[str]:
    """Python and the temporary folder may be kept there too. Without ours, PATH would quietly give another Python."""
    needed = {Path(each).resolve() for each in (sys.prefix, sys.base_prefix, tempfile.gettempdir(), OWN_FOLDER)}
    inside = sorted(str(path.relative_to(hidden)) for path in needed if hidden in path.parents)
    return ["checkouts", "environments", *inside]


def is_hidden(path: Path) -> bool:
    """Whether it is in the folder that this process hides from its commands."""
    return bool(hidden := os.environ.get(HIDDEN_FOLDER, "")) and path.is_relative_to(hidden)


def why_unfenced() -> str:
    """Empty if commands on this machine are to be fenced."""
    if os.environ.get("SHERIFF_FENCE", "").lower() in ("off", "false", "no", "0"):
        return "SHERIFF_FENCE is off"
    return "" if _works() else "this machine lacks user namespaces or a recent unshare"


@cache
def _works() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return subprocess.run(fenced(["true"], folder), cwd=folder, capture_output=True).returncode == 0
        except OSError:
            return False
