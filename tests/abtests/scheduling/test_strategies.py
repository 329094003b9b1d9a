from datetime import UTC, datetime, timedelta

import pytest

from abtests.scheduling import Alert, All, Any, Not, Push, Task
from abtests.scheduling.builtin import Seta
from abtests.scheduling.globs import matches
from abtests.scheduling.model import decide
from abtests.scheduling.pushes import Commit, pushes_of
from abtests.scheduling.registry import Registry, load
from abtests.scheduling.versions import fingerprint
from ingest.errors import InputError
from tests.abtests.scheduling.pasts import Skips

NOW = datetime(2026, 6, 1, tzinfo=UTC)
DOCS, SOURCE = Push(1, files=("docs/a.md",)), Push(1, files=("docs/a.md", "src/a/b.c"))


def skips(expression, push=DOCS, given=None, **task):
    return Registry(given).build(expression).should_skip(Task("unit", **task), push)


@pytest.mark.parametrize(
    ("expression", "push", "expected"),
    [
        ("never", DOCS, False),
        ("always", DOCS, True),
        ("every-nth", Push(10), False),
        ("every-nth(3)", Push(10), True),
        ("every-nth(3)", Push(10, pull_request=4), False),
        ("skip-unless-changed(src)", DOCS, True),
        ("skip-unless-changed(lib, 'src/**/*.c')", SOURCE, False),
        ("skip-unless-changed(src)", Push(1), False),
        ("skip-unless-changed(src)", Push(1, files=()), False),
        ("skip-unless-changed", DOCS, False),
        ("skip-unless-schedules(io)", DOCS._replace(components=frozenset({"ui"})), True),
        ("skip-unless-schedules(io, ui)", DOCS._replace(components=frozenset({"ui"})), False),
        ("skip-unless-schedules(io)", Push(1), False),
        ("Any(never, always)", DOCS, True),
        ("All(never, always)", DOCS, False),
        (" all ( Always, not(never), ) ", DOCS, True),
        ("Not(skip-unless-changed(src))", SOURCE, True),
        ("Not(skip-unless-changed(src))", Push(1), False),
        ("Not(Any(never, skip-unless-changed(src)))", Push(1), False),
    ],
)
def test_the_built_in_strategies(expression, push, expected):
    assert skips(expression, push) is expected


def test_a_task_gives_its_own_paths():
    assert skips("skip-unless-changed", paths=("src",))
    assert not skips("skip-unless-changed", paths=("*/*.md",))


def test_random_skips_its_share_and_repeats_itself():
    def draws():
        return [skips("random(0.3)", Push(index, f"r{index}")) for index in range(1000)]

    assert draws() == draws()
    assert 260 < sum(draws()) < 340


def test_reuse_names_the_result_also_through_all():
    decision = decide(Registry().build("All(always, reuse)"), Task("unit", existing="staging"), DOCS)
    assert decision.skip
    assert "result on staging" in decision.reason
    assert skips("reuse", Push(4, files=()), ran=[3])
    assert not skips("reuse", Push(4, files=()), ran=[2])
    assert not skips("reuse", Push(4), ran=[3])


def test_seta():
    def regressed(days):
        return [Alert(0, NOW - timedelta(days=days), True)]

    busy = Push(1001, time=NOW, previous_time=NOW - timedelta(minutes=59))
    assert not skips("seta", busy, alerts=regressed(90))
    assert skips("seta", busy, alerts=regressed(91))
    assert skips("seta", busy, alerts=[Alert(1000, NOW, False)])
    assert not skips("seta", busy._replace(index=1005))
    assert not skips("seta", busy._replace(previous_time=NOW - timedelta(hours=1)))
    assert [skips("seta", Push(index), alerts=[Alert(1, None, True)]) for index in (501, 502)] == [False, True]


@pytest.mark.parametrize(
    ("path", "glob", "expected"),
    [
        ("src/a/b.c", "src/", True),
        ("src/a/b.c", "./src/*/b.?", True),
        ("src/a/b.c", "*.c", False),
        ("b.c", "**/*.c", True),
        ("srcs/b.c", "src", False),
        ("src/a.py", "src/*.{py,c}", True),
        ("src/a.h", "src/*.{py,c}", False),
        ("lib/x/a.c", "{src,lib/{x,y}}/*.c", True),
        ("a.py", "a.py{,i}", True),
        ("{a},b", "[{]a[}],b", True),
        ("a.py", "**.py", True),
        ("src/a/b.py", "**.py", True),
        ("src/a/b.pyc", "**.py", False),
        ("src/a/b.c", "src/**.{py,c}", True),
        ("lib/a/b.c", "src/**.c", False),
        ("src/test_a/b/c.py", "src/test**.py", True),
        ("b.c", "{**,src}/*.c", True),
        ("a/" * 200 + "b", "**/a/" * 50 + "c", False),
    ],
)
def test_globs(path, glob, expected):
    assert matches(path, glob) is expected


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("src/*.{py,c}", "in quotes"),
        ("a}", "do not pair"),
        ("{{name}}/a", "need a comma"),
        (f'"{"{a,b}" * 300}"', "more than 64"),
        ("a**" * 300, "more than 64"),
    ],
    ids=["unquoted", "unopened", "no comma", "many braces", "many stars"],
)
def test_a_glob_that_cannot_be_read_is_refused(argument, message):
    with pytest.raises(InputError, match=message):
        Registry().build(f"skip-unless-changed({argument})")


def test_a_push_has_the_files_of_all_its_commits_or_none():
    commits = [Commit("a"), Commit("b", "a", files=["x"]), Commit("c", "b", files=["y"]), Commit("e", "d", files=["z"])]
    pushes = pushes_of(commits, [0, 2, 3], {"ex": ["x"], "zed": ["z"]})
    assert [(push.index, push.files, push.components) for push in pushes] == [
        (0, None, None),
        (1, ("x", "y"), {"ex"}),
        (2, None, None),
    ]


def test_a_given_name_replaces_a_built_in_also_inside_compositions():
    given = {"mine": All(Any("seta"), Not("never")), "seta": Skips(lambda task, push: True)}
    for expression in ("seta", "Any(never, SETA)", "mine"):
        assert skips(expression, Push(0), given)
    assert not skips("mine", Push(0), {"mine": given["mine"]})


def test_a_replacement_can_build_on_what_it_replaces():
    given = {"seta": Any("seta", "skip-unless-changed(src)")}
    assert [skips("seta", push._replace(index=5), given) for push in (DOCS, SOURCE)] == [True, False]


def test_a_subclass_that_overrides_should_skip_is_heard():
    class Lazy(Seta):
        def should_skip(self, task, push):
            return super().should_skip(task, push) or True

    assert decide(Lazy(), Task("unit"), Push(0)).skip


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("sata", "no strategy 'sata'. There are never, always"),
        ("os:system", "no strategy"),
        ("Any(seta", "expected a comma or \\) but found the end"),
        ("seta never", "expected the end"),
        ("", "expected a name"),
        ("every-nth(0)", "whole number"),
        ("random(nan)", "from 0 to 1"),
        ("seta(3)", "takes no arguments"),
        ("Not(seta, never)", "takes one"),
        ("Any()", "at least one"),
        ("Not(" * 50 + "seta" + ")" * 50, "nest at most"),
    ],
)
def test_a_bad_expression_says_why(expression, message):
    with pytest.raises(InputError, match=message):
        Registry().build(expression)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("", "no attribute 'ALL'"),
        ("ALL = [1]", "must map names to strategies"),
        ("ALL = {'a': 3}", "'a' has no method should_skip"),
        ("class A:\n def should_skip(self, task, push): ...\nALL = {'a': A}", "add \\(\\)"),
        ("ALL = {'a': 'Not(b)', 'b': 'Not(a)'}", "a → b → a"),
    ],
)
def test_strategies_that_do_not_load_say_why(code, message, strategies_module):
    with pytest.raises(InputError, match=message):
        load(f"{strategies_module(code)}:ALL")


def test_the_version_follows_settings_and_parts():
    expressions = ["every-nth(3)", "every-nth(4)", "seta", "Any(seta)", "All(seta)", "Any(adaptive)"]
    versions = [fingerprint(Registry().build(each)) for each in expressions]
    assert len(set(versions)) == len(expressions)
    assert versions == [fingerprint(Registry().build(each)) for each in expressions]
