import io
import math
import re
import shutil
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection, transaction

from abtests.execution.certificates import authority_file, runner_certificate, server_certificate
from alerts.models import Alert
from ingest.encryption import Secret
from ingest.errors import InputError
from ingest.models import Point, Project, Revision
from ingest.projects import create_project
from sheriff.backup import archive, saving
from sheriff.backup.restoring import restore
from sheriff.backup.saving import back_up
from sheriff.backup.tables import LEFT_OUT
from tests.support.commands import invoke
from tests.support.files import history_csv
from tests.support.furnished import CREDENTIAL
from tests.support.service import SETUP_LINK, Service
from tests.support.team import levels
from tests.support.visitors import Visitor

AWKWARD = 'tab\t line\n return\r \\N \\. "é" \\'


@pytest.fixture
def team(furnished):
    Revision.objects.filter(name="c1").update(message=AWKWARD, files=[AWKWARD], author="")
    Point.objects.filter(revision__name="c1").update(packed_samples=bytes(range(256)))
    Alert.objects.update(size=math.inf)
    return furnished


def everything():
    def plain(value):
        return value.reveal() if isinstance(value, Secret) else bytes(value) if isinstance(value, memoryview) else value

    return {
        model._meta.label: sorted(repr([plain(value) for value in row]) for row in model._base_manager.values_list())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.label_lower not in LEFT_OUT
    }


def backup():
    back_up(file := io.BytesIO())
    return file.getvalue()


def empty_the_database():
    call_command("flush", interactive=False)


def test_every_row_of_every_model_comes_back_and_credentials_open_under_a_new_key(team, settings):
    before, file = everything(), backup()
    assert CREDENTIAL in repr(before)
    assert CREDENTIAL not in repr(list(archive.read(io.BytesIO(file))))
    empty_the_database()
    settings.SECRET_KEY = "that of another installation"
    restore(io.BytesIO(file))
    assert everything() == before
    assert team.upload(1, "later")["stored"] == 1
    assert create_project("next").id == 2


def test_a_backup_under_another_key_than_the_service_s_fails_but_keeps_the_data(team, settings, tmp_path):
    before, key = everything(), settings.SECRET_KEY
    assert invoke("backup", tmp_path / "right").exit_code == 0
    settings.SECRET_KEY = "made anew, where the variable was not set"
    done = invoke("backup", tmp_path / "wrong")
    assert (done.exit_code, "SHERIFF_SECRET_KEY" in done.stderr) == (2, True)
    empty_the_database()
    settings.SECRET_KEY = key
    restore(io.BytesIO((tmp_path / "wrong").read_bytes()))
    assert everything() == before


def test_a_restore_overwrites_nothing(team):
    file = backup()
    empty_the_database()
    create_project("mine")
    with pytest.raises(InputError, match="already holds data"):
        restore(io.BytesIO(file))
    assert [project.name for project in Project.objects.all()] == ["mine"]


def shake_hands(runner, server):
    """Raises unless each trusts the other."""

    def end(connected, certificate, protocol):
        context = ssl.SSLContext(protocol)
        context.check_hostname, context.verify_mode = False, ssl.CERT_REQUIRED
        context.load_cert_chain(certificate)
        context.load_verify_locations(certificate)
        return context.wrap_socket(connected, server_side=protocol == ssl.PROTOCOL_TLS_SERVER)

    with ThreadPoolExecutor(2) as both:
        ends = both.map(end, socket.socketpair(), (runner, server), (ssl.PROTOCOL_TLS_CLIENT, ssl.PROTOCOL_TLS_SERVER))
        for each in list(ends):
            each.close()


def test_runners_join_a_restored_service_and_no_other_authority_is_overwritten(transactional_db, settings, tmp_path):
    settings.DATA_DIR = tmp_path / "old"
    (runner := tmp_path / "runner.pem").write_bytes(runner_certificate(settings.DATA_DIR, "runner"))
    create_project("web")
    file = backup()
    empty_the_database()

    settings.DATA_DIR = tmp_path / "used"
    server_certificate(settings.DATA_DIR)
    with pytest.raises(InputError, match="another authority"):
        restore(io.BytesIO(file))
    assert not Project.objects.exists()
    with pytest.raises(ssl.SSLError):
        shake_hands(runner, server_certificate(settings.DATA_DIR))

    settings.DATA_DIR = tmp_path / "new"
    with pytest.raises(InputError, match="damaged"):
        restore(io.BytesIO(file[:-3]))
    assert not authority_file(settings.DATA_DIR).exists()
    restore(io.BytesIO(file))
    shake_hands(runner, server_certificate(settings.DATA_DIR))
    assert authority_file(settings.DATA_DIR).stat().st_mode & 0o077 == 0

    empty_the_database()
    restore(io.BytesIO(file))  # A move to another database keeps the data folder.


def test_a_damaged_backup_restores_nothing(team):
    file = backup()
    empty_the_database()
    flipped = [file[:at] + bytes([file[at] ^ 1]) + file[at + 1 :] for at in (len(file) // 2, len(file) - 6)]
    for damaged in (b"", b"revision,benchmark,value\n", file[: len(file) // 2], file[:-3], *flipped):
        with pytest.raises(InputError, match=r"damaged|not a backup"):
            restore(io.BytesIO(damaged))
        assert not Project.objects.exists()


def test_a_backup_whose_rows_refer_to_missing_ones_restores_nothing(team):
    records = [each for each in archive.read(io.BytesIO(backup())) if getattr(each, "model", "") != "ingest.revision"]
    archive.write(file := io.BytesIO(), [*records, archive.End()])
    empty_the_database()
    with pytest.raises(InputError, match="refused the backup"):
        restore(io.BytesIO(file.getvalue()))
    assert not Project.objects.exists()


def test_a_backup_is_of_one_moment_and_holds_up_no_upload(team, monkeypatch):
    before, read_batches, numbers = everything(), saving.read_batches, count()

    def upload():
        try:
            with transaction.atomic():
                team.upload(1, f"meanwhile{next(numbers)}")
        finally:
            connection.close()

    def read_after_an_upload(table):
        with ThreadPoolExecutor(1) as elsewhere:
            elsewhere.submit(upload).result(10)
        return read_batches(table)

    monkeypatch.setattr(saving, "read_batches", read_after_an_upload)
    file = backup()
    assert everything() != before
    empty_the_database()
    restore(io.BytesIO(file))
    assert everything() == before


def test_a_backup_from_an_earlier_version_is_migrated_and_one_from_a_later_refused(transactional_db):
    create_project("web")
    call_command("migrate", "socialaccount", "0001", verbosity=0)
    try:
        file = backup()
    finally:
        call_command("migrate", verbosity=0)
    empty_the_database()
    restore(io.BytesIO(file))
    call_command("migrate", check_unapplied=True, verbosity=0)
    assert Project.objects.get().name == "web"

    header = next(archive.read(io.BytesIO(file)))
    header.migrations.append(("ingest", "9999_later"))
    archive.write(later := io.BytesIO(), [header, archive.End()])
    with pytest.raises(InputError, match="Upgrade Sheriff"):
        restore(io.BytesIO(later.getvalue()))


def triage(api):
    return [re.sub(r"127.0.0.1:\d+", "", api.get(path).text) for path in ("alerts/", "summaries/?state=all", "bugs/")]


@pytest.mark.slow
def test_a_team_moves_from_sqlite_while_both_services_run(service, tmp_path):
    """To PostgreSQL, if the environment names one."""
    file = tmp_path / "team.backup"
    with Service(tmp_path / "old", DATABASE_URL="", CELERY_BROKER_URL="") as old:
        api = old.start().client("web")
        Visitor(old.url).register(old.printed(SETUP_LINK), "admin")
        api.upload(history_csv(levels((30, 100), (10, 120))))
        [alert] = api.alerts()
        api.call("POST", "bugs/", {"ids": [alert["summary"]]})
        before = triage(api)
        assert "points: 40" in old.run("backup", file).stderr
        assert "never overwrites" in old.run("backup", file, check=False).stderr
    shutil.rmtree(tmp_path / "old")
    assert file.stat().st_mode & 0o077 == 0

    service.start().run("restore", file)
    api.base_url = f"{service.url}/api/v1/projects/web/"
    assert triage(api) == before
    assert Visitor(service.url).sign_in("admin").url.path == "/p/web/"
    assert service.run("restore", file, check=False).returncode == 2
