"""The state that each of this package's forms and routes overwrites. See web/preconditions.py."""

from scattergather.core.web.preconditions import State
from scattergather.publishing.models import Release
from scattergather.topics.models import Tree


def get_uri_base_state(tree: Tree) -> State:
    return {"URI base": tree.uri_base}


def get_release_state(release: Release) -> State:
    return {"Public": release.public}
