"""Installs Sheriff as users do, with only the dependencies that it declares, and runs it outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import ROOT
from tests.deployment.files import instructions
from tests.support.repositories import Repo
from tests.support.service import SETUP_LINK, Service
from tests.support.visitors import Visitor

pytestmark = pytest.mark.slow

UV = Path(sys.executable).with_name("uv")
PACKAGES = ("sheriff", "abtests", "alerts", "ingest")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with the files of the working tree that git does not ignore."""
    repo = Repo.create(tmp_path_factory.mktemp("source") / "sheriff")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repo.path / name)
    repo.git("add", "--all")
    repo.commit()
    return repo.path


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    run(UV, "venv", "--seed", "--python", sys.executable, folder := tmp_path_factory.mktemp("environment"))
    return folder / "bin"


def install(programs, requirement):
    run(UV, "pip", "install", "--python", programs / "python", "--constraint", ROOT / "constraints.txt", requirement)


def from_git(source, programs, folder):
    install(programs, f"sheriff @ git+{source.as_uri()}")


def from_wheel(source, programs, folder):
    run(UV, "build", "--out-dir", folder, source)
    install(programs, next(folder.glob("*.whl")))


def as_the_image_does(source, programs, folder):
    for *names, target in instructions("COPY"):
        for name in names:
            (shutil.copytree if (source / name).is_dir() else shutil.copy)(source / name, folder / target)
    [(pip, *arguments)] = [words for words in instructions("RUN") if words[0] == "pip"]
    run(programs / pip, *arguments, cwd=folder)


def shipped(folder):
    files = (path for package in PACKAGES for path in (folder / package).rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if path.suffix != ".pyc"}


@pytest.mark.parametrize(("way", "command"), [(from_git, "serve"), (from_wheel, "demo"), (as_the_image_does, "serve")])
def test_an_install_serves_its_pages_and_their_files(way, command, source, programs, tmp_path, monkeypatch):
    run(UV, "pip", "uninstall", "--python", programs / "python", "sheriff")
    (build := tmp_path / "build").mkdir()
    way(source, programs, build)
    shutil.rmtree(build)
    assert shipped(next(programs.parent.glob("lib/*/site-packages"))) == shipped(source)

    monkeypatch.chdir(tmp_path)
    service = Service(tmp_path / "data")
    service.program = [programs / "sheriff"]
    service.environment = {"PATH": os.environ["PATH"], "SHERIFF_DATA_DIR": str(tmp_path / "data")}
    with service:
        visitor = Visitor(service.start(command).url)
        if command == "demo":
            inbox = visitor.get(service.first_link)
            assert "<article" in inbox.text
        else:
            visitor.register(service.printed(SETUP_LINK), "admin")
            inbox = visitor.submit("/", name="web")
        pages = [visitor.get(link).raise_for_status() for link in set(re.findall(r'href="(/p/[^"?#]+)"', inbox.text))]
        files = {file for page in pages for file in re.findall(r'"(/static/[^"]+\.\w+)"', page.text)}
        assert {"bokeh", "django_htmx", "sheriff", "alerts", "ingest"} <= {file.split("/")[2] for file in files}
        assert [file for file in files if visitor.get(file).status_code != 200] == []
