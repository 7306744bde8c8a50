"""The Celery application. A message holds only a job's id; everything else is in the job's row."""

from celery import Celery
from django.conf import settings

RUN_JOB = "scattergather.run_job"
REDIS_TIMEOUT_SECONDS = 1

app = Celery("scattergather", fixups=[])
app.conf.update(
    accept_content=["json"],
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_ignore_result=True,
    # A request must not block while the broker is down; `sweep_jobs` resends its job later.
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    # A busy worker must leave the next message to an idle one.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
)
if settings.REDIS_URL:
    app.conf.broker_url = settings.REDIS_URL
    # A worker that reconnects can stop consuming permanently, so it exits and is restarted instead.
    app.conf.broker_connection_retry = False
    app.conf.broker_transport_options = {
        "global_keyprefix": "scattergather:",
        "max_retries": 1,
        "interval_start": 0,
        # A paused or unreachable Redis returns no error, so only a timeout ends the call.
        "socket_connect_timeout": REDIS_TIMEOUT_SECONDS,
        "socket_timeout": REDIS_TIMEOUT_SECONDS,
    }
else:
    app.conf.broker_transport = "scattergather.core.jobs.broker:Transport"
    app.conf.broker_url = "localhost"
    app.conf.broker_transport_options = {"path": str(settings.DATA_DIRECTORY / "broker.sqlite3")}
