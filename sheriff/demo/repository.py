"""Makes the sample's git repository. One of its commits really slows `words.py` down."""

import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

PROGRAM = Path(__file__).parent / "program"
MAIN, RELEASE = "main", "release/1.0"
MAIN_LENGTH, RELEASE_LENGTH = 200, 24
HOURS_APART = 3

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


class Commit(NamedTuple):
    branch: str
    revision: str
    parent: str
    time: datetime
    author: str
    message: str
    files: list[str]


def make_repository(folder: Path) -> dict[str, list[Commit]]:
    """Returns each branch's own commits, oldest first."""
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch", MAIN, folder], check=True)
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=HOURS_APART * MAIN_LENGTH)
    words, bench = ((PROGRAM / name).read_text() for name in ("words.py", "bench.py"))
    slower = words.replace("seen, kept = set(), []", "kept = []").replace("in seen", "in kept")
    programs = {
        0: {"words.py": words, "bench.py": bench},
        WORDS_SLOWER: {"words.py": slower.replace("            seen.add(word)\n", "")},
    }
    plan = [
        (*EVENTS.get(number, _chore(number)), start + timedelta(hours=HOURS_APART * number), programs.get(number))
        for number in range(MAIN_LENGTH)
    ]
    main = _commit_all(folder, MAIN, "", plan)
    plan = []
    for number in range(RELEASE_LENGTH):
        area, message = _chore(MAIN_LENGTH + number)
        if number == SHADOWS_PICKED:
            area, subject = EVENTS[SHADOWS_ADDED]
            message = f"{subject}\n\n(cherry picked from commit {main[SHADOWS_ADDED].revision})"
        plan.append((area, message, main[SHADOWS_ADDED + 2 * (number - SHADOWS_PICKED) + 2].time, None))
    return {MAIN: main, RELEASE: _commit_all(folder, RELEASE, main[FORK].revision, plan)}


def _chore(number: int) -> tuple[str, str]:
    area = AREAS[number % len(AREAS)]
    return area, CHORES[number % len(CHORES)].format(area)


def _commit_all(
    folder: Path, branch: str, parent: str, plan: list[tuple[str, str, datetime, dict[str, str] | None]]
) -> list[Commit]:
    script, drafts = "", []
    for number, (area, message, time, program) in enumerate(plan):
        author, files = f"{area.title()} team", program or {f"{area}/notes.txt": f"{message} ({number})\n"}
        script += f"commit refs/heads/{branch}\ncommitter {author} <{area}@example.org> {time.timestamp():.0f} +0000\n"
        script += _data(message) + (f"from {parent}\n" if parent and not number else "")
        script += "".join(f"M 644 inline {path}\n{_data(content)}" for path, content in files.items())
        drafts.append((time, author, message, list(files)))
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=script, text=True, check=True)
    hashes = subprocess.check_output(["git", "-C", folder, "rev-list", "--reverse", branch], text=True).split()
    hashes = hashes[-len(plan) :]
    return [
        Commit(branch, name, before, *draft)
        for name, before, draft in zip(hashes, [parent, *hashes], drafts, strict=False)
    ]


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"
