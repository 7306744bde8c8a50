from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.timesince import timeuntil

register = template.Library()


@register.filter
def format_time_until(timestamp: datetime) -> str:
    """Return the time until `timestamp`, which may be slightly past: the scheduler runs once a minute."""
    if timestamp - timezone.now() < timedelta(minutes=1):
        return "in a minute or two"
    return f"in {timeuntil(timestamp + timedelta(minutes=1), depth=1)}"
