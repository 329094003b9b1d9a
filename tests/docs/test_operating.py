import httpx
import pytest

from tests.docs.conftest import Project
from tests.docs.manual import runs
from tests.docs.terminal import free_address
from tests.support.service import own_database

pytestmark = pytest.mark.slow


@runs("operating.md", "SHERIFF_PUBLIC_URL")
def test_behind_a_proxy(block, terminal):
    address = free_address()
    with terminal.running(f"{block.text.strip()} --bind {address}", until=r"https://perf.example.org(/acc\S+)") as link:
        page, proxied = f"http://{address}{link[1]}", {"Host": "perf.example.org", "X-Forwarded-Proto": "https"}
        assert httpx.get(page, timeout=60).headers["Location"] == link[0]
        assert "max-age=31536000" in httpx.get(page, headers=proxied).headers["Strict-Transport-Security"]


@runs("operating.md", "sheriff backup team")
def test_a_backup_restores(block, terminal, web, on_the_server, tmp_path):
    web.load(terminal)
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
    token, address = terminal.run("sheriff token create web --role sheriff").strip(), free_address()
    with own_database() as database:
        terminal.placeholders[r"postgres://\S+"] = database["DATABASE_URL"]
        with terminal.running(f"{block.text.strip()} --bind {address}", until="Sheriff is at"):
            (terminal.folder.parent / "data/sheriff.sqlite3").unlink()
            assert len(Project(f"http://{address}", "web", token).alerts()) == 1
