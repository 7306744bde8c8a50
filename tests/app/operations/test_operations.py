import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from scattergather.accounts.models import User
from scattergather.core.jobs.models import Job, Queue
from scattergather.core.jobs.services import queueing
from scattergather.documents.models import Document, Index
from scattergather.documents.services import index_directories
from scattergather.exploration.sessions.models import Scatter
from scattergather.imports.models import Import
from scattergather.imports.services import drafts
from scattergather.operations.services import housekeeping
from tests import samples
from tests.app.factories import UserClient, import_bytes, run_jobs, start_step
from tests.live_site import Site

ROOT = Path(__file__).parents[3]


def test_every_setting_is_documented():
    used_settings = set(
        re.findall(
            r'(?:env\.\w+|_read_variable)\(\s*"(\w+)"', (ROOT / "scattergather/settings.py").read_text()
        )
    )
    documented_settings = set(
        re.findall(r"^\| `(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    )
    assert "REDIS_URL" in used_settings and used_settings <= documented_settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SCATTERGATHER_WORKERS", "many"),
        ("SCATTERGATHER_SECRET_KEY", "secret"),
        ("SCATTERGATHER_ALLOWED_HOSTS", "*"),
        ("SCATTERGATHER_SITE_URL", "http://topics.example.org"),
        ("DATABASE_URL", "mysql://localhost/topics"),
    ],
)
def test_an_invalid_or_unsafe_setting_aborts_startup_with_a_one_line_error(tmp_path, name, value):
    result = Site(tmp_path, **{name: value}).run("serve", check=False)
    assert result.returncode and re.fullmatch(f"{name} must [^\n]+\\.\n", result.stderr)


def test_a_site_with_an_https_url_passes_the_deployment_checks(tmp_path):
    site = Site(tmp_path, SCATTERGATHER_SITE_URL="https://topics.example.org")
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_the_status_page_shows_a_failed_job_and_retries_it(step):
    Job.objects.filter(pk=step.job_id).update(status="failed", error="The disk was full.")
    browser = UserClient(User.objects.create_superuser("admin")).browser
    page = browser.get("/status").text
    assert "The disk was full." in page and "No worker takes the scatter queue" in page
    browser.post(f"/status/jobs/{step.job_id}/retry")
    assert Job.objects.get(pk=step.job_id).status == "pending"


def test_cleanup_removes_only_unreferenced_data(owner, collection, step, settings):
    start_step(owner.user, collection, groups=3).session.delete()
    import_bytes(collection, samples.to_json_lines([{"id": "doc-0", "title": "Changed"}]), replace_by_id=True)
    expired_draft, recent_draft = (
        drafts.create_draft(owner.user, collection, [("a.txt", ContentFile(b"Owls."))]) for _ in "ab"
    )
    Import.objects.exclude(pk=recent_draft.pk).update(created_at=timezone.now() - timedelta(days=15))
    orphan = settings.DATA_DIRECTORY / "indexes" / "of-a-deleted-collection"
    orphan.mkdir()

    queueing.enqueue_job(housekeeping.DELETE_EXPIRED_DATA, 0, Queue.BULK)
    run_jobs()
    index_directories.prune_cache()
    assert list(Scatter.objects.all()) == [step.scatter]
    assert (Index.objects.count(), Document.objects.count(), Import.objects.count()) == (1, 120, 3)
    assert not Import.objects.filter(pk=expired_draft.pk).exists() and not orphan.exists()
    assert owner.call_api("GET", "/collections/shelf/documents?query=changed")["total"] == 1


def test_a_discarded_or_dismissed_failure_leaves_the_status_page(collection):
    administrator = UserClient(User.objects.create(username="root", is_superuser=True))
    first, second = (
        drafts.create_draft(collection.owner, collection, [("a.csv", ContentFile(b"text\nowl"))])
        for _ in range(2)
    )
    for draft in (first, second):
        draft.job = Job.objects.create(kind="run_import", subject=draft.pk, status=Job.Status.FAILED)
        draft.save()
    drafts.discard_import(first)
    assert [job["id"] for job in administrator.call_api("GET", "/status")["failed"]] == [second.job_id]
    administrator.browser.post(f"/status/jobs/{second.job_id}/dismiss")
    assert administrator.call_api("GET", "/status")["failed"] == []
