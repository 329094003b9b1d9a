import os

import pytest

from abtests.execution.checkouts import Checkouts
from abtests.execution.fence import HIDDEN_FOLDER, why_unfenced
from abtests.execution.processes import run_command
from tests.support.repositories import Repo


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a script in a checkout, inside a data folder that has a secret."""
    if reason := why_unfenced():
        pytest.skip(reason)
    data = tmp_path / "the data"
    (data / "checkouts" / "tree").mkdir(parents=True)
    (data / "secret-key").write_text("hush")
    monkeypatch.setenv(HIDDEN_FOLDER, str(data))
    return lambda script: run_command(["sh", "-c", script], cwd=data / "checkouts" / "tree", variables={"D": str(data)})


@pytest.mark.parametrize(
    "script",
    [
        'cat "$D/secret-key"',
        "cat ../../secret-key",
        'umount -l "$D"; cat "$D/secret-key"',
        'cat "/proc/$PPID/root$D/secret-key"',
        "cat /proc/$PPID/environ",
    ],
)
def test_the_data_folder_and_the_callers_environment_are_out_of_reach(run, monkeypatch, script):
    outcome = run(f"echo began; {script}")
    assert (outcome.stdout, outcome.succeeded) == (b"began\n", False)
    monkeypatch.delenv(HIDDEN_FOLDER)
    assert run(script).succeeded


def test_a_command_is_otherwise_as_it_was(run, tmp_path):
    outcome = run(f'id -u; touch built "$D/environments/made" {tmp_path}/outside; kill -9 $$')
    assert (int(outcome.stdout), outcome.ending) == (os.getuid(), "was killed by signal 9")
    assert {"built", "made", "outside"} <= {path.name for path in tmp_path.rglob("*")}


def test_it_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("SHERIFF_FENCE", "Off")
    assert why_unfenced() == "SHERIFF_FENCE is off"


def test_python_and_temporary_files_may_be_kept_in_the_data_folder(run, tmp_path, monkeypatch):
    data = tmp_path / "the data"
    for part in ("tools/my venv", "tmp"):
        (data / part).mkdir(parents=True)
    (data / "tools/my venv/python").write_text("ours")
    (data / "tools/other").touch()
    monkeypatch.setattr("sys.prefix", str(data / "tools/my venv"))
    monkeypatch.setattr("tempfile.tempdir", str(data / "tmp"))
    outcome = run('cat "$D/tools/my venv/python" > "$D/tmp/results"; ls "$D" "$D/tools"')
    assert (data / "tmp/results").read_text() == "ours"
    assert b"secret-key" not in outcome.stdout and b"other" not in outcome.stdout


def test_git_works_in_a_checkout_of_a_repository_in_the_data_folder(run, tmp_path):
    data = tmp_path / "the data"
    repo = Repo.create(data / "repository")
    head = repo.commit("First")
    tree = Checkouts(str(repo.path), data / "checkouts").built(head, "", lambda _: None)
    assert run_command(["git", "log", "--format=%s"], cwd=tree).log == "First\n"
