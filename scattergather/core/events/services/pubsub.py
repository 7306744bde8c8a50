"""Notifying channel watchers through Redis. They also poll, so a lost message only adds latency."""

import logging
import threading
import time
from functools import cache
from typing import Any

from django.conf import settings

REDIS_CHANNEL = "scattergather:live"

logger = logging.getLogger(__name__)

change_event = threading.Event()
redis_connected = threading.Event()


@cache
def _get_redis_client() -> Any:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    # Short timeouts, so that a request does not block while Redis is down.
    return redis.Redis.from_url(
        settings.REDIS_URL, socket_connect_timeout=0.5, socket_timeout=0.5, retry=Retry(NoBackoff(), 1)
    )


def notify_watchers() -> None:
    change_event.set()
    if settings.REDIS_URL:
        from redis import RedisError

        try:
            _get_redis_client().publish(REDIS_CHANNEL, "")
        except RedisError as error:
            logger.warning("Redis is unreachable, so live pages rely on polling: %s", error)


def subscribe_to_redis() -> None:
    """Set `change_event` on each Redis message. Never returns, so it needs its own thread."""
    from redis import RedisError

    while True:
        try:
            with _get_redis_client().pubsub() as subscription:
                subscription.subscribe(REDIS_CHANNEL)
                while True:
                    if subscription.get_message(timeout=30):
                        redis_connected.set()
                        change_event.set()
        except RedisError:
            redis_connected.clear()
            change_event.set()
            time.sleep(1)
