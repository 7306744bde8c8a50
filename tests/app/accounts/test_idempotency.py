from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone

from scattergather.accounts.idempotency.middleware import IdempotencyMiddleware
from scattergather.accounts.idempotency.models import IdempotencyRecord
from scattergather.accounts.models import User
from scattergather.core.jobs.services.liveness import HEARTBEAT_TIMEOUT
from tests.app.factories import run_jobs


class SimulatedCrashError(BaseException):
    pass


def test_a_file_with_the_same_name_and_size_is_another_request(owner, collection):
    def upload_file(text):
        file = SimpleUploadedFile("new.csv", f"id,text\nnew-1,{text}\n".encode())
        path = "/api/v1/collections/shelf/imports"
        return owner.api_client.post(path, {"files": file}, headers={"Idempotency-Key": "k"})

    assert upload_file("apples").json()["id"] == upload_file("apples").json()["id"]
    assert upload_file("grapes").status_code == 422
    run_jobs()
    collection.refresh_from_db()
    assert collection.get_documents().get(source_id="new-1").text == "apples"


def create_user():
    User.objects.create(username=f"created-{User.objects.count()}")


def create_user_and_roll_back():
    with transaction.atomic():
        create_user()
        transaction.set_rollback(True)


def create_user_after_rollback():
    create_user_and_roll_back()
    with transaction.atomic():
        create_user()


@pytest.mark.parametrize("failure", ["crash", "status 500"])
@pytest.mark.parametrize(
    ("write", "expected_status"),
    [
        (User.objects.count, 200),
        (create_user_and_roll_back, 200),
        (create_user, 409),
        (create_user_after_rollback, 409),
    ],
)
def test_a_failed_request_is_repeated_only_if_it_committed_nothing(
    owner, rf, failure, write, expected_status
):
    def send_request(view):
        request = rf.post("/action", headers={"Idempotency-Key": "k"})
        request.user = owner.user
        return IdempotencyMiddleware(view)(request)

    def failing_view(request):
        write()
        if failure == "crash":
            raise SimulatedCrashError
        return HttpResponse(status=500)

    def succeeding_view(request):
        create_user()
        return HttpResponse()

    with suppress(SimulatedCrashError):
        send_request(failing_view)
    IdempotencyRecord.objects.update(touched_at=timezone.now() - 2 * HEARTBEAT_TIMEOUT)
    assert [send_request(succeeding_view).status_code for _ in range(2)] == [expected_status] * 2
    assert User.objects.filter(username__startswith="created").count() == 1
