from django.contrib.auth.models import AbstractUser
from django.db import models

MAX_USER_NAME_LENGTH = 60


class User(AbstractUser):
    """An account, a guest or a patron."""

    class Kind(models.TextChoices):
        ACCOUNT = "account"
        GUEST = "guest"  # Entered a name after opening a share link.
        PATRON = "patron"  # Explores an open collection without signing in.

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ACCOUNT)
    name = models.CharField(max_length=MAX_USER_NAME_LENGTH, blank=True)
    address = models.CharField(max_length=64, blank=True, help_text="A keyed hash of a visitor's IP address.")

    class Meta:
        indexes = [models.Index(fields=["kind", "date_joined"])]

    def __str__(self) -> str:
        return self.format_display_name(self.kind, self.name, self.username)

    @classmethod
    def format_display_name(cls, kind: str, name: str, username: str) -> str:
        """Return the display name. A guest's is suffixed, because `name` is unverified."""
        if kind == cls.Kind.ACCOUNT:
            return name or username
        return f"{name} (guest)" if kind == cls.Kind.GUEST else "Visitor"

    @property
    def has_account(self) -> bool:
        return self.kind == self.Kind.ACCOUNT


class RateCounter(models.Model):
    """The events counted against one rate limit for one client, in the window that ends at `expires_at`."""

    key = models.CharField(max_length=64, primary_key=True, help_text="A keyed hash of limit and client.")
    event_count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField()


class Secret(models.Model):
    """A random secret that authenticates a user. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class SignInLink(Secret):
    pass


class ApiToken(Secret):
    name = models.CharField(max_length=200, blank=True)
    used_at = models.DateTimeField(null=True)
