import httpx
import pytest

from tests.docs.manual import runs
from tests.support.service import ProjectClient, own_database

pytestmark = pytest.mark.slow


@runs("operating.md", "SHERIFF_PUBLIC_URL")
def test_behind_a_proxy(block, terminal):
    with terminal.serving(block.text, r"https://perf.example.org(/accounts/\S+)") as (url, link):
        page, proxied = url + link[1], {"Host": "perf.example.org", "X-Forwarded-Proto": "https"}
        assert httpx.get(page, timeout=60).headers["Location"] == link[0]
        assert "max-age=31536000" in httpx.get(page, headers=proxied).headers["Strict-Transport-Security"]
        assert terminal.run("sheriff user setup").startswith("https://perf.example.org/")  # Without the variable.


@runs("operating.md", "sheriff backup team")
def test_a_backup_restores(block, terminal, web, on_the_server, tmp_path):
    terminal.report_to(web)
    terminal.run(block.text)
    export = f"sheriff export --project {web.name}"
    restored = terminal.run(f"sheriff restore team.backup; {export}", SHERIFF_DATA_DIR=str(tmp_path), DATABASE_URL="")
    assert terminal.commits[-1] in restored
    assert restored == terminal.run(export)


@pytest.mark.servers
@runs("operating.md", "sheriff backup move")
def test_moving_to_postgresql(block, terminal):
    terminal.write("history.csv", terminal.history())
    terminal.run("sheriff project create web; sheriff import history.csv --project web")
    token = terminal.run("sheriff token create web --role sheriff").strip()
    with own_database() as database:
        terminal.placeholders[r"postgres://\S+"] = database["DATABASE_URL"]
        with terminal.serving(block.text) as (url, _):
            (terminal.folder.parent / "data/sheriff.sqlite3").unlink()
            assert len(ProjectClient(url, "web", token).alerts()) == 1
