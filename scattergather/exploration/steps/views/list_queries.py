"""Parsing the query string of a step's URL into a document list."""

from collections import defaultdict

from django.http import QueryDict

from scattergather.accounts.requests import Request
from scattergather.core.web.requests import get_integer, get_integer_list, get_optional_integer, parse_integer
from scattergather.documents.services.access import Role
from scattergather.exploration.annotations.services.access import create_session_reader, get_authorized_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks
from scattergather.exploration.sessions.services.access import get_authorized_step
from scattergather.exploration.steps.services.criteria import Criteria
from scattergather.exploration.steps.services.listing import (
    CollectionListing,
    ListQuery,
    StepListing,
)
from scattergather.exploration.steps.services.steps import SubgroupKey

FIELD_PREFIX = "f."


def parse_list_query(parameters: QueryDict) -> ListQuery:
    fields: dict[str, list[str]] = defaultdict(list)
    for name, values in parameters.lists():
        if name.startswith(FIELD_PREFIX):
            fields[name.removeprefix(FIELD_PREFIX)] += dict.fromkeys(values)
    criteria = Criteria(
        query=parameters.get("q", ""),
        fields=dict(fields),
        since=parameters.get("since", "").strip(),
        until=parameters.get("until", "").strip(),
        tags=get_integer_list(parameters, "tag"),
        untagged="untagged" in parameters,
        unread="unread" in parameters,
        marks_version=get_optional_integer(parameters, "as_of"),
    )
    order = parameters.get("order") or "best"
    cluster = get_integer(parameters, "cluster", 0) if "cluster" in parameters else None
    subgroup = get_optional_integer(parameters, "subgroup")
    return ListQuery(criteria, cluster, parameters.get("scope") == "all", order, subgroup)


def get_authorized_listing(request: Request, step_id: int, required_role: Role = Role.VIEWER) -> StepListing:
    step = get_authorized_step(request.user, step_id, required_role)
    return StepListing(
        VisibleMarks(create_session_reader(step.session, request.user)), step, parse_list_query(request.GET)
    )


def get_listing(request: Request, step_id: int | None = None, slug: str = "") -> CollectionListing:
    """Authorize and return the listing of a view that is routed both under a step and under a collection."""
    if step_id is not None:
        return get_authorized_listing(request, step_id)
    return CollectionListing(
        VisibleMarks(get_authorized_reader(request.user, slug)), parse_list_query(request.GET)
    )


def pin_marks_version(request: Request, listing: CollectionListing) -> None:
    """Add `as_of` to `request.GET`, so that marking documents does not shift the list's other pages."""
    if listing.list_query.criteria.depends_on_marks and listing.list_query.criteria.marks_version is None:
        parameters = request.GET.copy()
        parameters["as_of"] = str(listing.marks.get_version())
        request.GET = parameters  # type: ignore[assignment]


def parse_subgroup_keys(form: QueryDict) -> list[SubgroupKey]:
    """Parse the `subgroups` values of `form`, each a cluster index and a subgroup index, such as "0.2"."""
    parts = (value.partition(".") for value in form.getlist("subgroups"))
    return [(parse_integer(cluster), parse_integer(subgroup)) for cluster, _, subgroup in parts]
