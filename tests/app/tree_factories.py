"""A small topic tree over the sample collection, and an API client for editing it."""

from dataclasses import replace

from pyroaring import BitMap

from scattergather.accounts.models import User
from scattergather.documents.models import Membership
from scattergather.topics.services import trees
from scattergather.topics.services.outlines import parse_outline
from scattergather.topics.snapshots import Snapshot
from tests.app.factories import UserClient, run_jobs

OUTLINE = "Sky\n Comets\n Galaxies\nFood\n Bread\n Soup\nFootball\n Goalkeepers\n Transfers"
SKY, COMETS, GALAXIES, FOOD, BREAD, SOUP, FOOTBALL, GOALKEEPERS, TRANSFERS = range(1, 10)
LEAVES = (COMETS, GALAXIES, BREAD, SOUP, GOALKEEPERS, TRANSFERS)


def create_sample_tree(collection, name="Subjects"):
    """Create a tree with 15 consecutive documents in each leaf. The last 30 documents are unassigned."""
    topics = parse_outline(OUTLINE, "en")
    for index, leaf in enumerate(LEAVES):
        topics[leaf] = replace(topics[leaf], automatic=BitMap(range(15 * index, 15 * index + 15)))
    return trees.create_tree(collection, collection.owner, Snapshot(name, topics))


def create_member(collection, name, role):
    user = User.objects.create_user(name)
    Membership.objects.create(collection=collection, user=user, role=role)
    return UserClient(user)


class TreeClient:
    """An API client for one user and one tree."""

    def __init__(self, person, tree_id):
        self.person, self.path = person, f"/trees/{tree_id}"

    def get(self, path, **options):
        return self.person.call_api("GET", self.path + path, **options)

    def post(self, path, body=None, **options):
        return self.person.call_api("POST", self.path + path, body, **options)

    def apply_edit(self, action, status=200, seen=None, **fields):
        return self.post("/edits", {"edit": {"action": action, **fields}, "seen": seen}, status=status)

    def get_topics(self):
        return {topic["id"]: topic for topic in self.get("/topics")["topics"]}

    def get_documents(self, topic, query=""):
        return {
            document["number"]: document
            for document in self.get(f"/topics/{topic}/documents?limit=200{query}")["documents"]
        }

    def wait_for_task(self, task):
        run_jobs()
        return self.get(f"/errands/{task['id']}")
