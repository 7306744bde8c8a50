"""Selectors: query strings that describe a set of documents, in links and in the options of forms."""

from collections.abc import Sequence
from typing import Any

from django.http import QueryDict
from pydantic import BaseModel, ValidationError

from scattergather.core.web.requests import get_optional_integer
from scattergather.errors import UserError
from scattergather.exploration.analyses.sources import DocumentSet
from scattergather.exploration.findings.services.document_sets import SetResolver
from scattergather.exploration.findings.specs import SetSpec
from scattergather.exploration.steps.views.list_queries import FIELD_PREFIX, parse_list_query

MAX_SELECTOR_COUNT = 12
_LIST_PARAMETERS = {"step", "cluster", "subgroup", "q", "since", "until", "tag"}


def validate_spec[Spec: BaseModel](spec_class: type[Spec], values: dict[str, Any] | str) -> Spec:
    """Return `values`, a dictionary or JSON, as a `spec_class`, or raise UserError."""
    try:
        return spec_class.model_validate_json(values) if isinstance(values, str) else spec_class(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(
            f"Invalid {'.'.join(map(str, problem['loc']))[:80] or 'analysis'}: {problem['msg']}."
        ) from None


def parse_selector(selector: str) -> SetSpec:
    parameters = QueryDict(selector)
    criteria = parse_list_query(parameters).criteria
    ids = {
        name: get_optional_integer(parameters, name)
        for name in ("step", "cluster", "subgroup", "tree", "topic")
    }
    conditions = {name: getattr(criteria, name) for name in ("query", "fields", "since", "until", "tags")}
    return validate_spec(SetSpec, ids | conditions | {"periods": parameters.get("periods", "")})


def resolve_selectors(resolver: SetResolver, selectors: Sequence[str]) -> DocumentSet:
    """Return the intersection of `selectors`. One may instead list, as `without`, those of a set to omit."""
    exclusions = [QueryDict(selector).getlist("without") for selector in selectors]
    if len(selectors) + sum(map(len, exclusions)) > MAX_SELECTOR_COUNT:
        raise UserError(f"A list can combine at most {MAX_SELECTOR_COUNT} sets.")
    included = [selector for selector, excluded in zip(selectors, exclusions, strict=True) if not excluded]
    documents = _intersect_selectors(resolver, included)
    for excluded in filter(None, exclusions):
        omitted = _intersect_selectors(resolver, excluded)
        documents = DocumentSet(
            f"{documents.name}, without {omitted.name}", documents.members - omitted.members
        )
    return documents


def _intersect_selectors(resolver: SetResolver, selectors: Sequence[str]) -> DocumentSet:
    members, names = resolver.marks.reader.accessible_documents, []
    for selector in selectors:
        part = resolver.resolve_set(parse_selector(selector))
        members = members & part.members
        names.append(part.name)
    return DocumentSet(", ".join(dict.fromkeys(filter(None, names))), members)


def merge_selectors(selectors: Sequence[str]) -> QueryDict | None:
    """Return `selectors` as the parameters of one list on a step's page, with `step`, if that is possible."""
    merged = QueryDict(mutable=True)
    for selector in selectors:
        for name, values in QueryDict(selector).lists():
            is_supported = name in _LIST_PARAMETERS or name.startswith(FIELD_PREFIX)
            if not is_supported or merged.setlistdefault(name, values) != values:
                return None
    return merged if "step" in merged else None
