import pytest

from tests.docs.administrator import Administrator
from tests.docs.manual import runs
from tests.docs.terminal import CULPRIT
from tests.support.servers import free_port
from tests.support.service import SETUP_LINK, wait_for

pytestmark = pytest.mark.slow


@runs("reruns.md", "sheriff suite set")
@runs("reruns.md", "sheriff suite autopilot", "autopilot")
def test_autopilot_confirms_the_culprit_of_a_suite(block, autopilot, terminal, web, on_the_server):
    terminal.run(block.text + autopilot.text)
    alert = terminal.report_to(web, suite="unit")
    [rerun] = wait_for(lambda: web.list("reruns/"), 120)
    assert web.ended(rerun["id"])["state"] == "done"
    [evidence] = web.list("evidence/", alert=alert["id"])
    assert (evidence["verdict"], evidence["revision"]) == ("confirmed", terminal.commits[CULPRIT])


@runs("reruns.md", "# On the server")
def test_a_runner_joins_and_reruns(block, terminal, tmp_path):
    terminal.placeholders[r"(0\.0\.0\.0|sheriff\.example\.com):8786"] = f"127.0.0.1:{free_port()}"
    serve, beside, runner = block.text.split("\n\n")
    with terminal.serving(serve, SETUP_LINK) as (_, link):
        web = Administrator(link[0]).create_project("web")
        terminal.run(beside)
        terminal.report_to(web, suite="unit", platform="linux-x86_64")
        with terminal.running(runner, until="Waiting for reruns", SHERIFF_DATA_DIR=str(tmp_path / "runner")):
            assert web.ended(web.ask("confirm"))["state"] == "done"
        assert [each["verdict"] for each in web.list("evidence/")] == ["confirmed"]
    assert (tmp_path / "runner/checkouts").exists()
