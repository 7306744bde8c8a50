"""Invitations, passwords, tokens and the administration of accounts."""

import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.utils import timezone

from scattergather.accounts.idempotency.models import IdempotencyRecord
from scattergather.accounts.models import ApiToken, User
from scattergather.accounts.services.credentials import issue_link
from scattergather.documents.models import Invitation
from scattergather.documents.services.access import Role, get_collection_role
from scattergather.documents.services.collections import create_collection
from scattergather.membership.services import members
from tests.app.factories import UserClient

PASSWORD = "a long and unusual phrase"
NEW_PASSWORD = {"new_password1": "quite another phrase", "new_password2": "quite another phrase"}


@pytest.fixture
def empty_collection(owner):
    return create_collection(owner.user, "Shelf", "shelf")


@pytest.fixture
def administrator():
    return UserClient(User.objects.create_superuser("admin"))


def sign_up(url, username):
    form = {"name": "Di Vine", "username": username, "password1": PASSWORD, "password2": PASSWORD}
    return Client().post(url, form)


def sign_in(username, password, ip_address="192.0.2.1"):
    return (
        Client(REMOTE_ADDR=ip_address)
        .post("/sign-in", {"username": username, "password": password})
        .status_code
    )


def reset_password(url):
    browser = Client()
    page = browser.get(url)
    return page.status_code == 302 and browser.post(page.url, NEW_PASSWORD).status_code == 302


def test_an_invitation_creates_one_member_and_needs_no_mail_server(owner, empty_collection, mailoutbox):
    invitation = owner.call_api(
        "POST", "/collections/shelf/invitations", {"role": "curator", "email": "di@example.org"}
    )
    assert not invitation["mailed"] and not mailoutbox
    assert (
        sign_up(invitation["url"], "OWNER").status_code
        == sign_up(invitation["url"], "admin").status_code
        == 200
    )
    assert sign_up(invitation["url"], "di").url == "/collections/shelf"
    invitee = User.objects.get(username="di")
    assert (get_collection_role(empty_collection, invitee), str(invitee), invitee.email) == (
        Role.CURATOR,
        "Di Vine",
        "di@example.org",
    )
    assert sign_up(invitation["url"], "another").status_code == 404
    assert sign_in("DI", PASSWORD) == 302


def test_an_invitation_is_mailed_when_mail_is_set_up(owner, empty_collection, settings, mailoutbox):
    settings.EMAIL_URL = "memorymail://"
    invitation = owner.call_api(
        "POST", "/collections/shelf/invitations", {"role": "viewer", "email": "di@example.org"}
    )
    assert (
        invitation["mailed"]
        and mailoutbox[0].to == ["di@example.org"]
        and invitation["url"] in mailoutbox[0].body
    )
    owner.call_api(
        "POST", "/collections/shelf/invitations", {"role": "viewer", "email": "a@b.org\nBcc: c@d.org"}, 400
    )


def test_an_invitation_is_invalid_when_revoked_expired_or_its_sender_is_no_longer_an_owner(
    owner, outsider, empty_collection
):
    members.set_role(empty_collection, outsider.user, Role.OWNER)
    withdrawn, expired, orphaned = (
        sender.call_api("POST", "/collections/shelf/invitations", {"role": "owner"})
        for sender in (owner, owner, outsider)
    )
    owner.call_api("DELETE", f"/invitations/{withdrawn['id']}", status=204)
    Invitation.objects.filter(pk=expired["id"]).update(expires_at=timezone.now())
    members.set_role(empty_collection, outsider.user, Role.CURATOR)
    assert [
        outsider.browser.post(invitation["url"]).status_code for invitation in (withdrawn, expired, orphaned)
    ] == [404] * 3


def test_accepting_an_invitation_never_lowers_a_role(owner, outsider, empty_collection):
    members.set_role(empty_collection, outsider.user, Role.CURATOR)
    outsider.browser.post(owner.call_api("POST", "/collections/shelf/invitations", {"role": "viewer"})["url"])
    assert (
        get_collection_role(empty_collection, outsider.user) == Role.CURATOR
        and not Invitation.objects.exists()
    )


def test_a_collection_always_keeps_an_owner(owner, outsider, empty_collection):
    owner.call_api("DELETE", "/collections/shelf/members/owner", status=409)
    owner.call_api("PUT", "/collections/shelf/members/Outsider", {"role": "owner"})
    owner.call_api("PUT", "/collections/shelf/members/owner", {"role": "viewer"})
    member_list = outsider.call_api("GET", "/collections/shelf/members")
    assert [(member["username"], member["role"]) for member in member_list] == [
        ("outsider", "owner"),
        ("owner", "viewer"),
    ]
    owner.call_api("DELETE", "/collections/shelf/members/owner", status=204)
    assert owner.call_api("GET", "/collections") == []


def test_five_failed_sign_ins_lock_out_the_username_and_ip_address_temporarily():
    User.objects.create_user("di", password=PASSWORD)
    assert [sign_in(name, "wrong") for name in ("di", "Di", "DI", "dI", "di")] == [200] * 4 + [429]
    assert (sign_in("di", PASSWORD), sign_in("di", PASSWORD, "192.0.2.2")) == (429, 302)
    assert "wrong" not in str(list(AccessAttempt.objects.values()))
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in("di", PASSWORD) == 302


def test_a_reset_link_works_once_and_does_not_reveal_which_accounts_exist(settings, mailoutbox):
    settings.EMAIL_URL = "memorymail://"
    person = UserClient(User.objects.create_user("di", "di@example.org", PASSWORD))
    assert person.browser.get("/").status_code == 200
    pages = [Client().post("/forgotten", {"email": email}) for email in ("DI@example.org", "no@example.org")]
    assert pages[0].content == pages[1].content and len(mailoutbox) == 1
    link = re.search(r"http\S+", mailoutbox[0].body)[0]
    assert reset_password(link) and not reset_password(link)
    assert (sign_in("di", PASSWORD), sign_in("di", NEW_PASSWORD["new_password1"])) == (200, 302)
    assert person.browser.get("/").status_code == 302


def test_changing_a_password_needs_the_old_one_unless_a_link_signed_the_user_in():
    person = UserClient(User.objects.create_user("di", password=PASSWORD))
    assert person.browser.post("/account/password", NEW_PASSWORD).status_code == 200
    assert (
        person.browser.post("/account/password", {"old_password": PASSWORD, **NEW_PASSWORD}).status_code
        == 302
    )
    link_client = Client()
    link_client.get(f"/sign-in/{issue_link(person.user)}")
    assert link_client.post("/account/password", NEW_PASSWORD).status_code == 302


def test_an_administrator_resets_passwords_and_suspends_accounts(administrator, owner):
    assert reset_password(administrator.call_api("POST", f"/accounts/{owner.user.pk}/reset")["url"])
    assert owner.call_api("GET", "/account")["username"] == "owner"
    administrator.browser.post("/accounts", {"user": owner.user.pk, "action": "suspend"})
    owner.call_api("GET", "/account", status=401)
    assert sign_in("owner", NEW_PASSWORD["new_password1"]) == 200
    administrator.call_api("PATCH", f"/accounts/{administrator.user.pk}", {"administrator": False}, 409)


def test_a_token_is_shown_once_is_stored_only_as_a_hash_and_can_be_revoked(owner):
    def create_token():
        return owner.browser.post("/account", {"token": "Nightly"}, headers={"Idempotency-Key": "k"})

    secret = re.search(r'value="(sg_[^"]+)', create_token().content.decode())[1]
    assert create_token().status_code == 409
    assert secret not in str([*ApiToken.objects.values(), bytes(IdempotencyRecord.objects.get().body)])
    api_client = Client(headers={"Authorization": f"Bearer {secret}"})
    (token,) = api_client.get("/api/v1/account/tokens").json()
    assert token["name"] == "Nightly" and token["used_at"]
    owner.browser.post(f"/account/tokens/{token['id']}/revoke")
    assert api_client.get("/api/v1/account").status_code == 401


def test_issued_secrets_are_not_stored_for_idempotent_replay(administrator, owner, step):
    for person, path, body in (
        (owner, "/account/tokens", {"name": "x"}),
        (owner, "/collections/shelf/invitations", {"role": "viewer"}),
        (owner, f"/sessions/{step.session_id}/links", {}),
        (administrator, "/invitations", {}),
        (administrator, f"/accounts/{owner.user.pk}/reset", {}),
    ):
        response_body = person.call_api("POST", path, body, **{"Idempotency-Key": path})
        secret = response_body.get("token") or response_body["url"].rpartition("/")[2]
        assert not any(
            secret.encode() in bytes(stored_request.body)
            for stored_request in IdempotencyRecord.objects.all()
        )
        person.call_api("POST", path, body, 409, **{"Idempotency-Key": path})


def test_an_oversized_username_is_rejected_like_any_invalid_one(owner, empty_collection):
    form = {"username": "a" * 10**5, "password": "guess", "name": "Bo", "role": "viewer"}
    invitation = owner.call_api("POST", "/collections/shelf/invitations", {"role": "viewer"})["url"]
    assert [Client().post(path, form).status_code for path in ("/sign-in", invitation)] == [200, 200]
    assert owner.browser.post("/collections/shelf/members/role", form).status_code == 404
