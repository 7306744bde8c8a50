from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet

from scattergather.accounts.models import User
from scattergather.core.events.services.channels import publish_access_change
from scattergather.errors import ConflictError, ForbiddenError, NotFoundError

ADMINISTRATOR_USERNAME = "admin"
MAX_USERNAME_LENGTH = 150  # Django's limit. SQLite fails on a very long LIKE pattern.


def ensure_administrator() -> User:
    administrator = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    defaults = {"is_superuser": True, "password": make_password(None)}
    return administrator or User.objects.get_or_create(username=ADMINISTRATOR_USERNAME, defaults=defaults)[0]


def list_accounts() -> QuerySet[User]:
    return User.objects.filter(kind=User.Kind.ACCOUNT).order_by("username")


def resolve_username(username: str) -> str:
    """Return the stored spelling of `username`, matched case-insensitively, or else `username`."""
    user = (
        list_accounts().filter(username__iexact=username).first()
        if len(username) <= MAX_USERNAME_LENGTH
        else None
    )
    return user.username if user else username


def get_user_by_name(username: str, include_suspended: bool = False) -> User:
    username = resolve_username(username.strip()) if username.isprintable() else ""
    if username == ADMINISTRATOR_USERNAME:
        ensure_administrator()
    user = list_accounts().filter(username=username).first()
    if user is None or not (user.is_active or include_suspended):
        raise NotFoundError(f"There is no user called {username[:MAX_USERNAME_LENGTH]!r}.")
    return user


def require_account(user: User) -> None:
    if not user.has_account:
        raise ForbiddenError("You need an account to do that. Sign in, or ask for an invitation.")


def require_administrator(user: User) -> None:
    if not user.is_superuser:
        raise ForbiddenError("Only an administrator can do that.")


def get_authorized_account(administrator: User, user_id: int) -> User:
    require_administrator(administrator)
    user = list_accounts().filter(pk=user_id).first()
    if user is None:
        raise NotFoundError(f"Account {user_id} does not exist.")
    return user


def update_account(
    administrator: User, user: User, is_active: bool | None, is_administrator: bool | None
) -> None:
    """Set the active and administrator flags of `user`. None leaves a flag unchanged."""
    if user == administrator:  # Guarantees that one administrator remains.
        raise ConflictError(f"Ask another administrator to change your own account, {user.username}.")
    user.is_active = user.is_active if is_active is None else is_active
    user.is_superuser = user.is_superuser if is_administrator is None else is_administrator
    user.save(update_fields=["is_active", "is_superuser"])
    publish_access_change()
