import lxml.html
from django.test import Client

from scattergather.documents.services.access import Role, get_collection_role
from scattergather.membership.services import members
from tests.app.tree_factories import create_member


def test_adding_a_member_again_keeps_their_role(owner, collection):
    curator = create_member(collection, "colleague", Role.CURATOR)
    form = {"username": "colleague", "role": "explorer", "add": "1"}
    response = owner.browser.post("/collections/shelf/members/role", form)
    assert response.status_code == 409 and "already curator" in response.text
    assert get_collection_role(collection, curator.user) == Role.CURATOR


def test_no_tab_of_an_open_collection_leads_a_patron_to_sign_in(collection):
    members.change_policy(collection, True, None)
    browser = Client()
    tabs = lxml.html.fromstring(browser.get("/collections/shelf").text).xpath("//nav[@class='tabs']/a/@href")
    assert {browser.get(url).status_code for url in tabs} == {200}
