"""The page of a filing preview. Its options and ticks are query parameters, and its decisions a POST."""

from collections import Counter, defaultdict
from typing import Any

from django.contrib import messages
from django.db.models.functions import Left
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_http_methods

from scattergather.accounts.requests import Request
from scattergather.classification.services.inbox_rows import EXCERPT_LENGTH
from scattergather.classification.services.triage import find_topic_by_name
from scattergather.core.web.pagination import get_page
from scattergather.core.web.requests import get_integer, get_integer_list, parse_integer
from scattergather.documents.services.access import Role
from scattergather.errors import UserError
from scattergather.scheme_filing.services import decisions
from scattergather.scheme_filing.services.presentation import FilingPreview, get_preview_task
from scattergather.topics.models import TreeTask
from scattergather.topics.services import suggestion_tables
from scattergather.topics.services.access import get_authorized_tree
from scattergather.topics.services.snapshot_cache import load_snapshot
from scattergather.topics.services.suggestion_tables import SelectionOptions
from scattergather.topics.snapshots import Snapshot

HEADING_PAGE_SIZE = 30
MAX_LISTED_PATHS = 2000  # A longer list of completions makes browsers slow.
_OPTION_PARAMETERS = ("cutoff", "max_subjects", "doubtful", "exclude")


@require_http_methods(["GET", "POST"])
def review_preview(request: Request, tree_id: int, errand_id: int) -> HttpResponse:
    tree = get_authorized_tree(
        request.user, tree_id, Role.CURATOR if request.method == "POST" else Role.VIEWER
    )
    task, snapshot = get_preview_task(tree, errand_id), load_snapshot(tree)
    if request.method == "POST":
        return _apply_form(request, task, snapshot)
    context = {"tree": tree, "collection": tree.collection, "state": snapshot, "errand": task}
    if task.result is None:
        return render(request, "scheme_filing/working.html", context)
    options = _parse_options(request.GET)
    preview = FilingPreview(task, snapshot, options)
    context |= {"preview": preview, "options": options, "limits": suggestion_tables}
    context |= _build_heading_context(request, preview, options)
    if request.htmx.target == "filing-headings":
        return render(request, "scheme_filing/refresh.html", context)
    return render(
        request,
        "scheme_filing/preview.html",
        context | _build_feedback_context(request, task, snapshot, preview),
    )


def _parse_options(data: QueryDict) -> SelectionOptions:
    return SelectionOptions(
        get_integer(data, "cutoff", suggestion_tables.DEFAULT_CUTOFF),
        get_integer(data, "max_subjects", suggestion_tables.DEFAULT_MAX_SUBJECTS),
        frozenset(get_integer_list(data, "exclude")),
    )


def _build_heading_context(
    request: Request, preview: FilingPreview, options: SelectionOptions
) -> dict[str, Any]:
    page = get_page(
        request, preview.list_topics(request.GET.get("flag", ""), request.GET.get("q", "")), HEADING_PAGE_SIZE
    )
    ticked_synonyms = request.GET.getlist("synonym")
    rows = preview.build_heading_rows(list(page))
    shown_synonyms = {f"{row.topic}:{synonym['text']}" for row in rows for synonym in row.synonyms}
    return {
        "page": page,
        "headings": rows,
        "flag_counts": dict(Counter(preview.flags.values())),
        "refers_doubtful": request.GET.get("doubtful") != "leave",
        "ticked_synonyms": ticked_synonyms,
        # What is ticked on other pages of the list.
        "hidden_fields": [
            *(("exclude", topic) for topic in sorted(options.excluded_topics - set(page))),
            *(("synonym", value) for value in ticked_synonyms if value not in shown_synonyms),
        ],
    }


def _build_feedback_context(
    request: Request, task: TreeTask, snapshot: Snapshot, preview: FilingPreview
) -> dict[str, Any]:
    numbers = [question["document"] for question in preview.questions]
    documents = task.tree.collection.get_documents().filter(number__in=numbers).exclude(title="")
    excerpts = dict(documents.values_list("number", Left("text", EXCERPT_LENGTH)))
    return {
        "questions": [
            question
            | {"excerpt": excerpts.get(number, ""), "answer": request.GET.get(f"answer-{number}", "")}
            for number, question in zip(numbers, preview.questions, strict=True)
        ],
        "ticked_proposals": get_integer_list(request.GET, "add"),
        "paths": map(snapshot.format_path, snapshot.live) if len(snapshot.live) <= MAX_LISTED_PATHS else (),
        "subject_counts": range(1, suggestion_tables.MAX_SUBJECTS_LIMIT + 1),
    }


def _apply_form(request: Request, task: TreeTask, snapshot: Snapshot) -> HttpResponse:
    form = request.POST
    options, feedback = _parse_options(form), _parse_feedback(form, snapshot)
    if form.get("action") == "refine":
        new_task = decisions.request_refined_preview(task, request.user, feedback)
        query = urlencode({name: form.getlist(name) for name in _OPTION_PARAMETERS}, doseq=True)
        return redirect(f"{reverse('filing-preview', args=[task.tree_id, new_task.pk])}?{query}")
    edit = decisions.file_documents(task, request.user, options, feedback, form.get("doubtful") != "leave")
    messages.success(request, f"{edit.summary}.")
    return redirect("tree", task.tree_id)


def _parse_feedback(form: QueryDict, snapshot: Snapshot) -> decisions.Feedback:
    answers: dict[int, int | None] = {}
    for number, typed_name in _zip_fields(form, "question", "other"):
        if typed_name.strip():
            answers[number] = find_topic_by_name(snapshot, typed_name)
        elif answer := form.get(f"answer-{number}"):
            answers[number] = parse_integer(answer) or None
    synonyms = defaultdict(list)
    for value in form.getlist("synonym"):
        topic, _, text = value.partition(":")
        synonyms[parse_integer(topic)].append(text)
    added_indexes = get_integer_list(form, "add")
    new_topics = {
        index: label for index, label in _zip_fields(form, "proposal", "label") if index in added_indexes
    }
    return decisions.Feedback(answers, synonyms, new_topics)


def _zip_fields(form: QueryDict, key_name: str, value_name: str) -> list[tuple[int, str]]:
    keys, values = get_integer_list(form, key_name), form.getlist(value_name)
    if len(keys) != len(values):
        raise UserError(f"The form needs one “{value_name}” for each “{key_name}”.")
    return list(zip(keys, values, strict=True))
