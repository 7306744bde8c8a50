from dataclasses import replace
from typing import Any

from django import template

from scattergather.accounts.models import User
from scattergather.documents.models import Collection
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.exploration.sessions.models import Step
from scattergather.language_models.models import Endpoint, Suggestion
from scattergather.language_models.preconditions import get_consent_state
from scattergather.language_models.services import naming_tasks
from scattergather.language_models.services.endpoints import find_consent
from scattergather.language_models.services.groups import NamingTarget, get_collection, list_groups
from scattergather.topics.models import Tree
from scattergather.topics.services import wording_suggestions as wording
from scattergather.topics.services.review_table import ReviewRow

register = template.Library()


@register.simple_tag
def get_consent_settings(collection: Collection) -> dict[str, Any]:
    consent = find_consent(collection)
    return {
        "endpoints": Endpoint.objects.all(),
        "endpoint_id": consent and consent.endpoint_id,
        "state": get_consent_state(collection),
    }


@register.simple_tag
def get_naming_status(user: User, target: NamingTarget) -> dict[str, Any] | None:
    """Return what the controls for naming `target` show, or None if no language model is switched on."""
    collection = get_collection(target)
    consent = find_consent(collection)
    if consent is None:
        return None
    required_role = Role.EXPLORER if isinstance(target, Step) else Role.CURATOR
    return {
        "model": consent.endpoint.model,
        "job": naming_tasks.find_job(target),
        "can_request": (get_collection_role(collection, user) or 0) >= required_role,
    }


@register.simple_tag
def get_verified_suggestions(target: NamingTarget) -> dict[int, Suggestion]:
    """Return the suggestions to show for the groups of `target`, by cluster index or topic id."""
    if not naming_tasks.select_suggestions(target).exists():
        return {}
    suggestions = naming_tasks.get_current_suggestions(target, list_groups(target))
    return {key: suggestion for key, suggestion in suggestions.items() if suggestion.is_verified}


@register.simple_tag
def add_model_suggestions(tree: Tree, rows: list[ReviewRow]) -> list[ReviewRow]:
    """Return the review table's `rows`, with each topic's model-written name and scope note first."""
    suggestions = get_verified_suggestions(tree)

    def extend_row(row: ReviewRow) -> ReviewRow:
        if (suggestion := suggestions.get(row.id)) is None:
            return row
        texts = {
            wording.SuggestionKind.NAME: suggestion.name,
            wording.SuggestionKind.SCOPE_NOTE: suggestion.summary,
        }
        items = [
            wording.Suggestion(kind, text, wording.SuggestionSource.MODEL)
            for kind, text in texts.items()
            if text
        ]
        return replace(
            row, suggestions=wording.filter_suggestions(items + row.suggestions, {row.label.casefold()})
        )

    return list(map(extend_row, rows))


@register.filter
def get_suggestion(suggestions: dict[int, Suggestion], key: int) -> Suggestion | None:
    return suggestions.get(key)
