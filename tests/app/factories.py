"""Authenticated test clients, and factories for imports and steps."""

import json
from functools import cached_property

from asgiref.sync import async_to_sync
from django.core.files.base import ContentFile
from django.test import Client

from scattergather.accounts.services.credentials import issue_token
from scattergather.accounts.services.rate_limits import RateLimit
from scattergather.core.jobs.models import Job
from scattergather.core.jobs.services import queueing
from scattergather.core.jobs.services.runner import try_run_job
from scattergather.exploration.steps.services import steps
from scattergather.exploration.steps.services.settings import ScatterSettings
from scattergather.imports.services import drafts, imports
from scattergather.readers import ReadOptions
from scattergather.tasks import HANDLERS


class UserClient:
    def __init__(self, user):
        self.user = user

    @cached_property
    def browser(self):
        client = Client()
        client.force_login(self.user)
        return client

    @cached_property
    def api_client(self):
        return Client(headers={"Authorization": f"Bearer {issue_token(self.user)}"})

    def call_api(self, method, path, body=None, status=200, **headers):
        data = "" if body is None else json.dumps(body)
        response = self.api_client.generic(
            method, f"/api/v1{path}", data, "application/json", headers=headers
        )
        assert response.status_code == status, read_content(response)
        return (
            response.json()
            if response.get("Content-Type", "").startswith("application/json") and response.content
            else response
        )


def read_content(response):
    async def join_chunks():
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(join_chunks)() if response.streaming else response.content


def run_jobs():
    """Run pending jobs in this process until none is runnable."""
    while any(
        try_run_job(job.pk, HANDLERS) for job in Job.objects.filter(status=Job.Status.PENDING).order_by("pk")
    ):
        pass


def run_jobs_inline(monkeypatch):
    """Disable the rate limits, and make a request that waits for a job run the job itself."""

    def run_instead_of_waiting(job, timeout):
        run_jobs()
        job.refresh_from_db()
        return not job.is_unfinished

    monkeypatch.setattr(RateLimit, "record_event", lambda *_: None)
    monkeypatch.setattr(queueing, "wait_for_job", run_instead_of_waiting)


def import_bytes(collection, content, name="records.jsonl", **options):
    draft = drafts.create_draft(collection.owner, collection, [(name, ContentFile(content))])
    imports.start_import(draft, ReadOptions(**options))
    run_jobs()
    collection.refresh_from_db()
    draft.refresh_from_db()
    return draft


def finish_step(step):
    run_jobs()
    step.refresh_from_db()
    assert step.status == "done", step.job.error
    return step


def start_step(user, collection, query="", groups=8, **settings):
    return finish_step(steps.start_session(user, collection, ScatterSettings(groups, **settings), query))
