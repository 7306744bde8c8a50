"""The state that each of this package's forms and routes overwrites."""

from scattergather.accounts.models import User
from scattergather.core.web.preconditions import State
from scattergather.documents.models import Collection, Policy
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.membership.services.members import get_policy


def get_member_state(collection: Collection, user: User) -> State:
    return describe_role(get_collection_role(collection, user))


def describe_role(role: Role | None) -> State:
    return {"Role": role.name.capitalize() if role else "Not a member"}


def get_policy_state(collection: Collection) -> State:
    return describe_policy(get_policy(collection))


def describe_policy(policy: Policy) -> State:
    return {
        "Open to everyone": policy.is_open,
        "Sessions may be shared with non-members": policy.shares_outside,
    }
