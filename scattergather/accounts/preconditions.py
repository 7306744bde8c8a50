"""The state that each of this package's forms and routes overwrites. See core/web/preconditions.py."""

from scattergather.accounts.models import User
from scattergather.core.web.preconditions import State


def get_profile_state(user: User) -> State:
    return {"Name": user.name, "Email": user.email}


def get_account_state(user: User) -> State:
    return {"Suspended": not user.is_active, "Administrator": user.is_superuser}
