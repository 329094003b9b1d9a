"""Notes on a commit."""

from alerts.log import log
from alerts.models import CommitNote
from ingest.errors import InputError
from ingest.lookup import find_revision
from ingest.models import Project


def add_note(project: Project, actor: str, revision: str, text: str) -> CommitNote:
    with project.locked():
        commit = find_revision(project, revision, "revision")
        if commit is None:
            raise InputError(f"revision: there is no commit {revision!r}")
        log(project, actor, f"noted on {commit}: {text}")
        return CommitNote.objects.create(revision=commit, text=text, author=actor)


def delete_note(project: Project, actor: str, note: CommitNote) -> None:
    with project.locked():
        note.delete()
        log(project, actor, f"deleted a note on {note.revision}: {note.text}")
