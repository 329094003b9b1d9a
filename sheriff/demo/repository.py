"""Makes the sample's git repository. One of its commits really slows `words.py` down."""

import time
from pathlib import Path
from typing import NamedTuple

from ingest.git import Commit, Repository

PROGRAM = Path(__file__).parent / "program"
MAIN, RELEASE = "main", "release/1.0"
MAIN_LENGTH, RELEASE_LENGTH = 200, 24
SECONDS_APART = 3 * 3600

# Where things happen on main, counted from 0.
CACHE_REMOVED, COMPILER_UPDATED, FORK = 70, 95, 120
FONTS_ADDED, NEW_MACHINES, FONTS_BACKED_OUT, DECODER_FASTER = 128, 140, 150, 158
SHADOWS_ADDED, NOISY_NEIGHBOUR, WORDS_SLOWER, SOURCE_MAPS_ADDED, VIDEO_DROPPED = 164, 172, 117, 183, 188
SHADOWS_PICKED = 12  # On the release branch.

EVENTS = {
    CACHE_REMOVED: ("network", "Stop caching certificate checks"),
    FONTS_ADDED: ("layout", "Load all fallback fonts at start-up"),
    FONTS_BACKED_OUT: ("layout", 'Revert "Load all fallback fonts at start-up"'),
    DECODER_FASTER: ("media", "Decode images in bands"),
    SHADOWS_ADDED: ("layout", "Blur shadows at full resolution"),
    SOURCE_MAPS_ADDED: ("build", "Embed source maps in the bundle"),
    WORDS_SLOWER: ("text", "Keep one collection of words, not two"),
}
AREAS = ("layout", "network", "media", "storage", "build", "text")
CHORES = (
    "Tidy the {} tests",
    "Rename a helper in {}",
    "Document the {} module",
    "Fix a warning in {}",
    "Log {} errors",
)


class Draft(NamedTuple):
    area: str
    message: str
    time: int
    files: dict[str, str] | None = None  # Without these, it changes the area's notes.


def make_repository(folder: Path) -> dict[str, list[Commit]]:
    """Returns each branch's own commits, oldest first."""
    folder.mkdir()
    repository = Repository(folder)
    repository.run("init", "--bare", "--initial-branch", MAIN)
    start = int(time.time()) - SECONDS_APART * MAIN_LENGTH
    words, bench = ((PROGRAM / name).read_text() for name in ("words.py", "bench.py"))
    slower = words.replace("seen, kept = set(), []", "kept = []").replace("in seen", "in kept")
    programs = {
        0: {"words.py": words, "bench.py": bench},
        WORDS_SLOWER: {"words.py": slower.replace("            seen.add(word)\n", "")},
    }
    drafts = [
        Draft(*EVENTS.get(number, _chore(number)), start + SECONDS_APART * number, programs.get(number))
        for number in range(MAIN_LENGTH)
    ]
    main = _commit_all(repository, MAIN, "", drafts)
    drafts = []
    for number in range(RELEASE_LENGTH):
        area, message = _chore(MAIN_LENGTH + number)
        if number == SHADOWS_PICKED:
            area, subject = EVENTS[SHADOWS_ADDED]
            message = f"{subject}\n\n(cherry picked from commit {main[SHADOWS_ADDED].revision})"
        drafts.append(Draft(area, message, main[SHADOWS_ADDED + 2 * (number - SHADOWS_PICKED) + 2].time))
    return {MAIN: main, RELEASE: _commit_all(repository, RELEASE, main[FORK].revision, drafts)}


def _chore(number: int) -> tuple[str, str]:
    area = AREAS[number % len(AREAS)]
    return area, CHORES[number % len(CHORES)].format(area)


def _commit_all(repository: Repository, branch: str, parent: str, drafts: list[Draft]) -> list[Commit]:
    script = [f"reset refs/heads/{branch}", *([f"from {parent}"] if parent else [])]
    for number, (area, message, seconds, files) in enumerate(drafts):
        committer = f"committer {area.title()} team <{area}@example.org> {seconds} +0000"
        script += [f"commit refs/heads/{branch}", committer, _data(message)]
        for path, content in (files or {f"{area}/notes.txt": f"{message} ({number})\n"}).items():
            script += [f"M 644 inline {path}", _data(content)]
    repository.run("fast-import", "--quiet", lines=script)
    return repository.commits(repository.first_parents(repository.resolve(branch), len(drafts))[::-1])


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}"
