"""Rate limits. The counters are database rows, so all web processes share them."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac

from scattergather.accounts.models import RateCounter
from scattergather.errors import RateLimitError


class RateLimit:
    def __init__(self, max_count: int, event_name: str, minutes: int = 1) -> None:
        self.max_count, self.event_name, self.minutes = max_count, event_name, minutes

    def record_event(self, client: object) -> None:
        """Count one event for `client`, or raise RateLimitError. A rejected event causes no write."""
        now = timezone.now()
        expires_at = now + timedelta(minutes=self.minutes)
        # Hashed, because `client` may be a network or email address.
        key = salted_hmac(f"rate:{self.event_name}", repr(client), algorithm="sha256").hexdigest()
        counter, is_new = RateCounter.objects.get_or_create(
            key=key, defaults={"event_count": 1, "expires_at": expires_at}
        )
        if is_new:
            return
        row = RateCounter.objects.filter(key=key)
        is_expired = counter.expires_at <= now
        if is_expired and row.filter(expires_at__lte=now).update(event_count=1, expires_at=expires_at):
            return
        may_have_capacity = is_expired or counter.event_count < self.max_count
        if may_have_capacity and row.filter(event_count__lt=self.max_count).update(
            event_count=F("event_count") + 1
        ):
            return
        window = "a minute" if self.minutes == 1 else f"{self.minutes} minutes"
        raise RateLimitError(
            f"That is more than {self.max_count:,} {self.event_name} in {window}. Wait, then try again."
        )


def delete_expired_counters() -> None:
    RateCounter.objects.filter(expires_at__lt=timezone.now()).delete()
