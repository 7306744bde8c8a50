import pytest
from django.utils import timezone

from scattergather.accounts.models import RateCounter
from scattergather.accounts.services.rate_limits import RateLimit, delete_expired_counters
from scattergather.errors import RateLimitError


def test_instances_share_one_counter_per_client_until_it_expires(django_assert_num_queries):
    for _ in range(2):
        for _ in range(3):
            RateLimit(3, "actions").record_event("client")
        with django_assert_num_queries(1), pytest.raises(RateLimitError):
            RateLimit(3, "actions").record_event("client")
        RateLimit(3, "actions").record_event("another client")
        RateLimit(3, "requests").record_event("client")
        delete_expired_counters()
        assert RateCounter.objects.update(expires_at=timezone.now()) == 3
    delete_expired_counters()
    assert not RateCounter.objects.exists()
