import os
from pathlib import Path

import pytest
from hypothesis import settings

from ingest.projects import create_project
from tests.support.needs import need
from tests.support.repositories import Repo
from tests.support.service import own_service
from tests.support.team import Team

pytest_plugins = ["tests.support.desk", "tests.support.furnished", "tests.support.strategies"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real files that cannot be part of the project."""
    folder = os.environ.get("SHERIFF_TEST_DATA")
    if not folder:
        pytest.skip("SHERIFF_TEST_DATA is not set")
    return Path(folder).resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("servers"):
        has_servers = os.environ.get("DATABASE_URL") and os.environ.get("CELERY_BROKER_URL")
        need(has_servers, "PostgreSQL and Redis: run `.ci/with-servers make test`")


@pytest.fixture
def project(db):
    return create_project("web")


@pytest.fixture
def team(project):
    return Team(project)


@pytest.fixture
def sheriff(project, django_user_model):
    """A member of the project who may triage."""
    user = django_user_model.objects.create_user("sheriff", password="correct horse")
    project.memberships.create(user=user, role="sheriff")
    return user


@pytest.fixture
def signed_in(client, sheriff):
    client.force_login(sheriff)
    return client


@pytest.fixture
def service(tmp_path):
    """Not yet started."""
    with own_service(tmp_path / "data") as service:
        yield service


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")
