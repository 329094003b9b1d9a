"""The manual's commands exist and work, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from sheriff.cli import main
from tests.support.team import levels

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
FENCE = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)

# How a shell block starts, in the order in which a new team would run them.
RUN_HERE = [
    ("formats.md", "sheriff read"),
    ("detection.md", "sheriff detect"),
    ("bisect.md", "sheriff bisect"),
    ("sending-results.md", "sheriff import"),
    ("README.md", "sheriff upload"),
    ("sending-results.md", "sheriff upload"),
    ("sending-results.md", "curl"),
    ("api.md", "curl"),
    ("bugs.md", "curl"),
    ("scheduling.md", "sheriff backtest history.csv --minutes"),
    ("scheduling.md", "suites="),
    ("reruns.md", "sheriff suite set"),
    ("reruns.md", "sheriff suite autopilot"),
    ("operating.md", "sheriff backup team"),
]
BENCH = '#!/bin/sh\necho \'[{"name": "parse", "unit": "ms", "value": %d}]\'\n'


def shell_blocks(page):
    return [text for language, text in FENCE.findall(PAGES[page].read_text()) if language == "sh"]


@pytest.mark.parametrize("page", PAGES)
def test_each_command_and_option_exists(page):
    text = PAGES[page].read_text()
    snippets = [block for language, block in FENCE.findall(text) if language] + re.findall(
        r"`([^`]+)`", FENCE.sub("", text)
    )
    for snippet in snippets:
        for line in re.findall(r"(?:^|[ (/])sheriff ([a-z].*)", snippet.replace("\\\n", " "), re.MULTILINE):
            words, command = re.split(r" -- | #|&&|[|>)]", re.sub(r"'[^']*'|\$\(.*?\)", "X", line))[0].split(), main
            while isinstance(command, click.Group) and words and words[0].isalpha():
                command = command.get_command(click.Context(command), words.pop(0))
                assert command, f"{page}: sheriff {line}"
            known = {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
            assert set(re.findall(r"(?<![\w-])--[\w-]+", " ".join(words))) <= known, f"{page}: sheriff {line}"


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_page_and_a_heading(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", FENCE.sub("", PAGES[page].read_text())):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), f"{page}: {target}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor


@pytest.fixture
def checkout(tmp_path):
    """A team's repository, in which the last commit is slower, with the files that the manual speaks of."""
    folder = tmp_path / "web"
    folder.mkdir()

    def git(*arguments):
        identity = ["-c", "user.name=Web team", "-c", "user.email=web@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)

    git("init", "--initial-branch", "main")
    (folder / "Makefile").write_text("bench release:\n\ttrue\n")
    for number, value in enumerate((100, 100, 150)):
        (folder / "bench").write_text(BENCH % value + f"# {number}\n")
        (folder / "bench").chmod(0o755)
        git("add", ".")
        git("commit", "--message", f"Change {number}")
        git("tag", f"v1.{4 + number}")
    (folder / "results.json").write_bytes(subprocess.check_output([folder / "bench"]))
    (folder / "out.txt").write_text("test parse ... bench: 1,234 ns/iter (+/- 5)\n")
    rows = [f"9fceb{number:02},parse,{value},ms\n" for number, value in enumerate(levels((30, 90), (30, 100)))]
    (folder / "history.csv").write_text("revision,benchmark,value,unit\n" + "".join(rows))
    return folder


@pytest.mark.slow
def test_the_commands_run_as_they_are_written(service, checkout):
    client = service.start().client("web")
    outside_ci = {
        name: value for name, value in service.environment.items() if not re.match("GITHUB_|CI_|GITLAB_", name)
    }
    environment = outside_ci | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = {}
    for page, start in RUN_HERE:
        [block] = [block for block in shell_blocks(page) if block.startswith(start)]
        done = subprocess.run(["bash", "-ec", block], cwd=checkout, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{page}: {block}\n{done.stdout}\n{done.stderr}"
        printed[page] = done.stdout
    assert "Change 2" in printed["bisect.md"]
    assert '"revision":"9fceb30"' in printed["api.md"]
    assert [release["name"] for release in client.get("releases/").json()["results"]] == ["1.4"]
    assert all((checkout / name).stat().st_size for name in ("graphs.html", "everything.csv", "team.backup"))
