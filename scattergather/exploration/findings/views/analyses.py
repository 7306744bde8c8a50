"""The pages that show one analysis of a step, and the list that a number on them opens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from scattergather.accounts.requests import Request
from scattergather.core.jobs.services import queueing
from scattergather.core.web.requests import get_integer, get_optional_integer
from scattergather.documents.services.access import Role
from scattergather.errors import READABLE_ERRORS, NotFoundError
from scattergather.exploration.analyses.blocks import Section
from scattergather.exploration.analyses.divisions import is_date_field
from scattergather.exploration.findings.models import Pin
from scattergather.exploration.findings.selectors import (
    merge_selectors,
    parse_selector,
    resolve_selectors,
    validate_spec,
)
from scattergather.exploration.findings.services import analysis
from scattergather.exploration.findings.services.document_sets import SetResolver, StepSets
from scattergather.exploration.findings.specs import AnalysisSpec, SetSpec
from scattergather.exploration.findings.views import options
from scattergather.exploration.sessions.services.access import (
    get_authorized_session,
    get_authorized_step,
    get_session_role,
)
from scattergather.exploration.sessions.services.sessions import get_latest_step
from scattergather.exploration.steps.services.document_list import build_document_list

WAIT_SECONDS = 5
REST_OF_STEP = "rest"
PERIOD_CHOICES = ("auto", "day", "week", "month", "quarter", "year", "2 years", "5 years", "decade")

type SpecValues = list[dict[str, Any]]


@dataclass(frozen=True)
class AnalysisPage:
    label: str
    # Returns the values of each AnalysisSpec to show, and may add defaults and choices to the form's context.
    list_specs: Callable[[SetResolver, StepSets, QueryDict, dict[str, Any]], SpecValues]


def _parse_set(form: QueryDict, prefix: str) -> SetSpec:
    """Return the selector `prefix`, further restricted by the text fields that belong to it."""
    parameters = QueryDict(form.get(prefix, ""), mutable=True)
    for name in "q", "since", "until":
        if value := form.get(f"{prefix}_{name}", "").strip():
            parameters[name] = value
    return parse_selector(parameters.urlencode())


def _list_group_specs(
    resolver: SetResolver, step: StepSets, form: QueryDict, context: dict[str, Any]
) -> SpecValues:
    clusters = [cluster for cluster in step.clusters if cluster.members and not cluster.is_residual]
    return [
        {"kind": "overview"},
        *({"kind": "card", "documents": SetSpec(cluster=cluster.index)} for cluster in clusters),
    ]


def _list_trend_specs(
    resolver: SetResolver, step: StepSets, form: QueryDict, context: dict[str, Any]
) -> SpecValues:
    context |= {"set_options": options.list_set_options(resolver, step), "period_choices": PERIOD_CHOICES}
    shared = {"documents": _parse_set(form, "of"), "periods": form.get("periods", "")}
    terms = [term for term in form.get("terms", "").split(",") if term.strip()]
    return [{"kind": "trends", "terms": terms, **shared}, {"kind": "timeline", **shared}]


def _list_comparison_specs(
    resolver: SetResolver, step: StepSets, form: QueryDict, context: dict[str, Any]
) -> SpecValues:
    context["set_options"] = options.list_set_options(resolver, step)
    form.setdefault("of", "" if any(name.startswith("of_") for name in form) else "cluster=0")
    is_rest = form.setdefault("other", REST_OF_STEP) == REST_OF_STEP
    other = _parse_set(form, "other")  # REST_OF_STEP is no parameter of a selector, so it selects everything.
    return [
        {
            "kind": "comparison",
            "documents": _parse_set(form, "of"),
            "other": None if is_rest and other == SetSpec() else other,
        }
    ]


def _list_table_specs(
    resolver: SetResolver, step: StepSets, form: QueryDict, context: dict[str, Any]
) -> SpecValues:
    field_options = options.list_field_options(resolver, step)
    field = form.setdefault("field", field_options[0][1][0][0] if field_options else "") or ""
    context |= {
        "field_options": field_options,
        "row_options": options.list_row_options(resolver),
        "set_options": options.list_set_options(resolver, step),
        "period_choices": PERIOD_CHOICES if is_date_field(field) else (),
    }
    rows = parse_selector(form.get("rows", ""))
    values = {"documents": _parse_set(form, "of"), "tree": rows.tree, "topic": rows.topic, "field": field}
    choices = {"percent": form.get("percent") or None, "count": get_optional_integer(form, "count")}
    return [{"kind": "table", "periods": form.get("periods", ""), **values, **choices}]


def _list_reading_specs(
    resolver: SetResolver, step: StepSets, form: QueryDict, context: dict[str, Any]
) -> SpecValues:
    context |= {
        "set_options": options.list_set_options(resolver, step),
        "numeric_fields": resolver.source.index.fields.numeric_names,
    }
    documents = _parse_set(form, "of")
    count = get_integer(form, "count", analysis.DEFAULT_READING_COUNT)
    reading = {"kind": "reading", "documents": documents, "field": form.get("field", ""), "count": count}
    is_card = documents.cluster is not None and documents == SetSpec(cluster=documents.cluster)
    return [reading, *([{"kind": "card", "documents": documents}] if is_card else [])]


PAGES = {
    "groups": AnalysisPage("Groups", _list_group_specs),
    "trends": AnalysisPage("Trends", _list_trend_specs),
    "compare": AnalysisPage("Compare", _list_comparison_specs),
    "table": AnalysisPage("Table", _list_table_specs),
    "reading": AnalysisPage("What to read", _list_reading_specs),
}


def build_page_context(request: Request, resolver: SetResolver) -> dict[str, Any]:
    """Return the context that every page with analysis blocks needs."""
    session = resolver.session
    return {
        "session": session,
        "collection": session.collection,
        "reader": resolver.marks.reader,
        "can_explore": (get_session_role(session, request.user) or 0) >= Role.EXPLORER,
        "documents_url": reverse("set-documents", args=[session.pk]),
        "pin_count": Pin.objects.filter(session=session).count(),
        "pages": PAGES,
    }


@require_GET
def show_analysis(request: Request, step_id: int, name: str) -> HttpResponse:
    """Errors are shown below the form, which keeps what the user has entered."""
    step = get_authorized_step(request.user, step_id, Role.VIEWER)
    if name not in PAGES:
        raise NotFoundError(f"There is no analysis {name[:40]!r}. Choose one of {', '.join(PAGES)}.")
    queueing.wait_for_result(step, WAIT_SECONDS)
    resolver, form = SetResolver(request.user, step.session), request.GET.copy()
    step_sets, results = resolver.load_step(step_id), []
    context = build_page_context(request, resolver) | {
        "step": step_sets.step,
        "step_set": step_sets.documents,
        "step_url": reverse("step", args=[step_id]),
        "name": name,
        "label": PAGES[name].label,
        "form": form,
    }
    try:
        for values in PAGES[name].list_specs(resolver, step_sets, form, context):
            spec = validate_spec(AnalysisSpec, values)
            section = Section(analysis.build_block(resolver, step_id, spec))
            results.append((section, spec.model_dump_json(exclude_defaults=True)))
    except READABLE_ERRORS as error:
        context["problem"] = str(error)
    if context["can_explore"]:
        context["pin_url"] = reverse("pin", args=[step_id])
    return render(request, "exploration/findings/analysis.html", context | {"results": results})


@require_GET
def list_set_documents(request: Request, session_id: int) -> HttpResponse:
    """Open the documents on their step's page or, if its filters cannot express them, in a plain list."""
    session = get_authorized_session(request.user, session_id, Role.VIEWER)
    selectors, resolver = request.GET.getlist("set"), SetResolver(request.user, session)
    if parameters := merge_selectors(selectors):
        step = resolver.load_step(get_integer(parameters, "step", 0)).step
        del parameters["step"]
        return redirect(f"{reverse('step', args=[step.pk])}?{parameters.urlencode() or 'list'}")
    documents = resolve_selectors(resolver, selectors)
    specs = [parse_selector(selector) for selector in selectors]
    step_id = next((spec.step for spec in specs if spec.step), None) or get_latest_step(session).pk
    highlights = next((spec.query for spec in reversed(specs) if spec.query), "")
    context = build_page_context(request, resolver) | {
        "name": documents.name,
        "step_url": reverse("step", args=[step_id]),
        "documents": build_document_list(request, resolver.marks, documents.rows, highlights),
    }
    return render(request, "exploration/findings/documents.html", context)
