"""Hides the service's data folder from the commands of a rerun, in Linux namespaces that need no privileges."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

HIDDEN_FOLDER = "SHERIFF_HIDDEN_FOLDER"  # A process that has this variable fences every command that it runs.
# The shell stands in the folder while an empty one is mounted over it, and so can still bring two of its parts back.
# In the second user namespace those mounts cannot be undone. Neither can look into outside processes through /proc.
SCRIPT = """set -e
hidden=$1 back=$PWD; shift
cd "$hidden"
mkdir -p checkouts environments
mount --no-mtab --types tmpfs tmpfs "$hidden"
for part in checkouts environments; do
    mkdir "$hidden/$part"
    mount --no-mtab --no-canonicalize --rbind "$part" "$hidden/$part"
done
cd "$back"
exec unshare "$@"
"""


def fenced(command: Sequence[str | Path], hidden: str | Path) -> list[str | Path]:
    """The command, which keeps its process, user and group, and sees only checkouts and environments in `hidden`."""
    as_ourselves = [f"--map-user={os.getuid()}", f"--map-group={os.getgid()}", "--"]
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", SCRIPT, "sh", hidden, *as_ourselves, *command]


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
