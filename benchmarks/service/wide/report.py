"""The table of all figures, and the digest of those that matter."""

import os
from collections.abc import Callable

from benchmarks.service.rig import row, table
from benchmarks.service.wide import surface
from benchmarks.service.wide.shapes import has_larger_job
from benchmarks.service.wide.stopwatch import Figure, Figures, Work

GOAL = 50  # Milliseconds, for a request. Most writes are timed once, so growth below it says nothing.

Sizes = dict[str, tuple[Figures, Figures]]  # By shape.
Test = Callable[[Work, str, Figure, Figure], bool]  # Of a work, a shape, and its figures at both sizes.


def print_table(figures: Sizes) -> None:
    print(
        f"\n{'PostgreSQL' if os.environ.get('DATABASE_URL') else 'SQLite'}, in milliseconds, with queries in brackets"
    )
    table("Work", *figures)
    for work in _works(figures):
        row(
            work,
            *(
                _times(usual[work], large[work]) + _queries(usual[work], large[work])
                for usual, large in figures.values()
            ),
        )


def print_digest(figures: Sizes, once: Figures) -> bool:
    """Returns whether everything was timed."""
    everything = surface.everything()
    everywhere = set.intersection(*({work.name for work in size} for sizes in figures.values() for size in sizes))
    timed = everywhere | {work.name for work in once}
    requests = [name for name in timed if not name.startswith("sheriff ")]
    routes = {name.split()[1] for name in requests}
    commands = len(timed) - len(requests)
    print(f"\n## Digest\n\nTimed: {len(requests)} methods of {len(routes)} routes, and {commands} commands.")
    table("Not at both sizes of each shape", "Why")
    for work, figure in once.items():
        row(work, f"The demo brings its own data. Timed once: {figure.milliseconds:,.0f} ms")
    for name, reason in surface.NOT_TIMED.items():
        row(f"`{name}`", reason)
    _list(figures, f"Requests over {GOAL} ms whose job is small", _is_slow, _times)
    _list(figures, "Time grew more than 10 times, or 2 times with the same job", _outgrows_its_job, _times)
    _list(figures, "Queries grew by more than 2", _asks_more, _queries)
    print(f"\nAlso over {GOAL} ms, with a job that grows, at their slowest: {_large_jobs(figures)}.")
    missing = [name for name in everything if name not in timed and name not in surface.NOT_TIMED]
    stale = [name for name in surface.NOT_TIMED if name in timed or name not in everything]
    print(f"\nMissing: {', '.join(missing) or 'nothing'}." + "".join(f"\nNeeds no excuse: {name}" for name in stale))
    return not missing and not stale


def _works(figures: Sizes) -> list[Work]:
    usual, _ = next(iter(figures.values()))
    return sorted(usual, key=lambda work: (work.name.partition(" ")[::-1], work.case))


def _list(figures: Sizes, title: str, test: Test, cell: Callable[[Figure, Figure], str]) -> None:
    table(title, *figures)
    for work in _works(figures):
        pairs = {shape: (usual[work], large[work]) for shape, (usual, large) in figures.items()}
        if any(cells := [cell(*pair).strip() if test(work, shape, *pair) else "" for shape, pair in pairs.items()]):
            row(work, *cells)


def _misses_goal(*sizes: Figure) -> bool:
    return any(each.queries and each.milliseconds > GOAL for each in sizes)


def _is_slow(work: Work, shape: str, usual: Figure, large: Figure) -> bool:
    return _misses_goal(usual, large) and not has_larger_job(str(work), shape)


def _large_jobs(figures: Sizes) -> str:
    """Each route once."""
    slowest: dict[str, float] = {}
    for shape, (_, large) in figures.items():
        for work, figure in large.items():
            if _misses_goal(figure) and has_larger_job(str(work), shape):
                slowest[work.name] = max(figure.milliseconds, slowest.get(work.name, 0))
    return ", ".join(f"`{name}` {slowest[name]:,.0f}" for name in sorted(slowest, key=slowest.__getitem__)[::-1])


def _asks_more(work: Work, shape: str, usual: Figure, large: Figure) -> bool:
    return large.queries > usual.queries + 2


def _outgrows_its_job(work: Work, shape: str, usual: Figure, large: Figure) -> bool:
    allowed = usual.milliseconds * (10 if has_larger_job(str(work), shape) else 2)
    return large.milliseconds > max(allowed, GOAL)


def _times(usual: Figure, large: Figure) -> str:
    return f"{usual.milliseconds:,.0f} → {large.milliseconds:,.0f}"


def _queries(usual: Figure, large: Figure) -> str:
    counts = " → ".join(f"{count:,}" for count in dict.fromkeys((usual.queries, large.queries)))
    return f" ({counts})" if usual.queries or large.queries else ""
