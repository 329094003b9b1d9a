"""The scheduling pages: the back-test, what was planned, and the strategies."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Sum
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from abtests.api.scheduling import BacktestRequest
from abtests.models import PushPlan
from abtests.planning import backtests, schedules
from abtests.planning.schedules import ScheduleSettings, Setup, SuiteScheduleSettings
from abtests.scheduling import wording
from abtests.scheduling.globs import split_list
from ingest.access import ProjectRequest, project_page
from ingest.errors import InputError
from ingest.models import Series
from ingest.pages import form_action, validated

PER_PAGE = 30


def _lines(request: ProjectRequest, name: str) -> list[str]:
    """`posted` would split at commas and spaces, which strategies and globs hold."""
    return [line.strip() for line in request.POST.get(name, "").splitlines() if line.strip()]


@project_page()
def backtest(request: ProjectRequest) -> HttpResponse:
    stored = request.project.backtests.select_related("branch").order_by("-id")
    latest = stored.defer("comparisons").first()
    if "poll" in request.GET:
        return HttpResponse(status=204) if latest and latest.due else HttpResponseClientRefresh()
    shown = stored.filter(due=None, error="").first()
    comparisons = []
    for each in shown.comparisons if shown else ():
        titles, *rows = wording.table(each["scores"])
        extras = {"titles": titles, "rows": rows, "faults": wording.faults(each["scores"])}
        comparisons.append(each | extras | {"regressions": each["scores"][0]["regressions"]})
    branches = request.project.branches.filter(pull_request=None, alerts=True).order_by("id")
    context = {"latest": latest, "shown": shown, "comparisons": comparisons, "branches": branches}
    return render(request, "abtests/scheduling/backtest.html", context | _shadows(request))


def _shadows(request: ProjectRequest) -> dict[str, Any]:
    setup = Setup(request.project)
    current = {setup.version(each): each for each in setup.schedule.shadows}
    recorded = PushPlan.objects.filter(branch__project=request.project).exclude(shadow="").values("shadow", "version")
    totals = recorded.annotate(pushes=Count("id"), run=Sum("run_count"), skip=Sum("skip_count"), fault=Max("error"))
    rows = {row["version"]: dict(row) for row in totals.annotate(last=Max("id")).order_by("-last")[:PER_PAGE]}
    present = [rows.pop(version, {"shadow": each, "version": version}) for version, each in current.items()]
    return {"setup": setup, "shadows": [*present, *(row | {"is_old": True} for row in rows.values())]}


@form_action()
def start_backtest(request: ProjectRequest) -> None:
    typed = {"branch": request.POST.get("branch", ""), "strategies": _lines(request, "strategies")}
    wishes = validated(request, BacktestRequest, typed)
    backtests.ask(request.project, request.user.username, wishes)


@project_page()
def plans(request: ProjectRequest) -> HttpResponse:
    live = PushPlan.objects.filter(branch__project=request.project, shadow="").select_related("branch", "revision")
    listed = live.defer("revision__files", "runs", "skips", "reasons").order_by("-id")
    return render(
        request,
        "abtests/scheduling/plans.html",
        {"page": Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))},
    )


@project_page()
def plan(request: ProjectRequest, id: int) -> HttpResponse:
    live = get_object_or_404(PushPlan, branch__project=request.project, shadow="", id=id)
    shadows = list(PushPlan.objects.filter(branch=live.branch_id, revision=live.revision_id).exclude(shadow=""))
    answers = [(set(each.runs), each.reasons) for each in (live, *shadows)]
    page = Paginator([*live.runs, *live.skips], 10 * PER_PAGE).get_page(request.GET.get("page"))
    rows = [(name, [(name in runs, reasons.get(name)) for runs, reasons in answers]) for name in page]
    context = {"plan": live, "shadows": shadows, "rows": rows, "page": page}
    return render(request, "abtests/scheduling/plan.html", context)


@project_page()
def strategies(request: ProjectRequest) -> HttpResponse:
    """A refused form comes back as it was typed."""
    typed: dict[str, Any] = {}
    if request.method == "POST":
        form = "suite" if "name" in request.POST else "project"
        save: Callable[[ProjectRequest], str] = _save_suite if form == "suite" else _save_project
        try:
            messages.success(request, save(request))
            return HttpResponseRedirect(request.path, status=303)
        except InputError as error:
            typed = {form: request.POST.dict() | {"fault": str(error)}}
    setup = Setup(request.project)
    return render(
        request, "abtests/scheduling/strategies.html", _suites(request, setup) | _forms(request, setup) | typed
    )


def _save_project(request: ProjectRequest) -> str:
    components: dict[str, list[str]] = {}
    for line in _lines(request, "components"):
        name, _, globs = line.partition(":")
        if not globs.strip():
            raise InputError(f"components: write {line!r} as NAME: GLOB, GLOB")
        components.setdefault(name.strip(), []).extend(split_list(globs))
    typed = {
        "strategy": request.POST.get("strategy", ""),
        "shadows": _lines(request, "shadows"),
        "components": components,
        "rerun_backfills": "rerun_backfills" in request.POST,
    }
    wishes = validated(request, ScheduleSettings, typed)
    return f"Saved. Suites follow {schedules.save_schedule(request.project, request.user.username, wishes).strategy}."


def _save_suite(request: ProjectRequest) -> str:
    given = request.POST
    lists = {"paths": split_list(given.get("paths", "")), "components": _listed(given.get("components", ""))}
    minutes, strategy = given.get("minutes", "").strip() or None, given.get("strategy", "")
    typed = {"name": given["name"], "strategy": strategy, "minutes": minutes, **lists}
    wishes = validated(request, SuiteScheduleSettings, typed)
    return f"Saved {schedules.save_suite_schedule(request.project, request.user.username, wishes).name}."


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",") if each.strip()]


def _forms(request: ProjectRequest, setup: Setup) -> dict[str, Any]:
    schedule, name = setup.schedule, request.GET.get("suite", "")
    suite = setup.suite(name)
    return {
        "project": {
            "strategy": schedule.strategy,
            "shadows": "\n".join(schedule.shadows),
            "components": "\n".join(f"{name}: {', '.join(globs)}" for name, globs in schedule.components.items()),
            "rerun_backfills": schedule.rerun_backfills,
        },
        "suite": {
            "name": name,
            "strategy": suite.strategy,
            "paths": ", ".join(suite.paths),
            "components": ", ".join(suite.components),
            "minutes": f"{suite.minutes:g}" if suite.minutes else "",
        },
    }


def _suites(request: ProjectRequest, setup: Setup) -> dict[str, Any]:
    series = Series.objects.filter(branch__project=request.project, branch__pull_request=None, retired=False)
    named = series.exclude(suite="").values_list("suite", flat=True)
    known = {*named.union(series.filter(suite="").values_list("name", flat=True)), *setup.suites}
    names = sorted(known, key=lambda name: (name not in setup.suites, name))
    page = Paginator(names, PER_PAGE).get_page(request.GET.get("page"))
    rows = [(name, setup.suite(name), setup.expression(name), setup.minutes(name)) for name in page]
    try:
        return {"page": page, "rows": rows, "names": schedules.registry().names}
    except InputError as error:
        return {"page": page, "rows": rows, "trouble": str(error)}


@form_action()
def clear_suite(request: ProjectRequest, id: int) -> None:
    if suite := request.project.suite_schedules.filter(id=id).first():
        schedules.delete_suite_schedule(suite, request.user.username)
        messages.success(request, f"Cleared {suite.name}.")
