"""The manual's commands exist and are run by a test, and its links lead somewhere."""

import re
from importlib import import_module
from pathlib import Path

import click
import pytest

from sheriff.cli import main
from tests.docs.manual import CLAIMED, FENCE, PAGES, Block, blocks

NOT_RUN = {
    Block("README.md", "make demo"): "It starts these tests. tests/deployment/ installs Sheriff and runs the demo",
    Block("ab-tests.md", "name: A/B tests"): "It needs GitHub Actions, and installs all of Sheriff",
    Block("architecture.md", "SHERIFF_TEST_EXAMPLES"): "It takes ten minutes. Its short form is one of these tests",
    Block("faults.md", "python -m benchmarks.faults"): "It takes too long. tests/faults/ runs the same harness briefly",
    Block("operating.md", "- alert: SheriffIsBehind"): "It is a rule for Prometheus",
    Block("operating.md", "cd docker"): "It needs a Docker engine. tests/deployment/ runs the containers' commands",
    Block(
        "reruns.md", "# .github/workflows/sheriff-rerun.yml"
    ): "GitHub starts it. tests/abtests/reruns/ runs its step",
}


def has_commands(language, text):
    if not language:  # Output or a diagram, unless its language was forgotten.
        return re.search(r"^(\$|sheriff|curl|make|python) ", text, re.MULTILINE)
    return language not in ("csv", "json", "nginx", "python")


@pytest.mark.parametrize("page", PAGES)
def test_each_block_is_run_by_a_test_or_has_a_reason_not_to_be(page):
    for module in Path(__file__).parent.glob("test_*.py"):
        import_module(f"{__package__}.{module.stem}")
    known = {block.text for block in (*CLAIMED, *NOT_RUN) if block.page == page}
    assert [text for language, text in blocks(page) if has_commands(language, text) and text not in known] == []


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
