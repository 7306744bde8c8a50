"""Gathering clusters, or setting them aside, among the results of an open search or filter."""

from collections.abc import Sequence

from scattergather.documents.bitmaps import union_bitmaps
from scattergather.errors import UserError
from scattergather.exploration.sessions.models import Step
from scattergather.exploration.sessions.services.redaction import format_step_name
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.listing import StepListing
from scattergather.exploration.steps.services.settings import ScatterSettings


def gather_results(
    listing: StepListing,
    action: Step.Action,
    indexes: Sequence[int],
    settings: ScatterSettings,
    subgroup_keys: Sequence[steps.SubgroupKey] = (),
) -> Step:
    """Scatter the results of `listing` inside (GATHER) or outside (ASIDE) the selected groups.

    Without criteria, all documents of the step count as results.
    """
    user, step, found = listing.marks.reader.user, listing.step, listing.matches
    is_gather = action == Step.Action.GATHER
    if found is None:
        return (steps.gather_by_index if is_gather else steps.set_clusters_aside)(
            user, step, indexes, settings, subgroup_keys
        )
    chosen, detail = steps.select_groups(step, indexes, subgroup_keys, "gather" if is_gather else "set aside")
    chosen_members = union_bitmaps(cluster.members for cluster in chosen)
    members = found.members & chosen_members if is_gather else found.members - chosen_members
    if not members:
        raise UserError(f"That would leave none of the results for {found.name}. Tick other groups.")
    criteria = listing.list_query.criteria.to_json() | {"everywhere": listing.list_query.everywhere}
    name = (
        f"{format_step_name(action, chosen)}, only {'a personal selection' if found.personal else found.name}"
    )
    personal = {"name": found.name, "detail": criteria} if found.personal else None
    detail["filter"] = {} if found.personal else criteria
    return steps.add_step(user, step.session, step, action, name, members, settings, None, personal, **detail)
