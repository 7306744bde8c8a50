"""A repeated change is stored once, and undo reports its actual effect."""

import pytest
from pyroaring import BitMap

from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import get_authorized_reader
from scattergather.exploration.annotations.services.marks import VisibleMarks


@pytest.mark.parametrize(
    ("path", "body"), [("tags", {"name": "keep"}), ("notes", {"text": "Once"}), ("read-marks", {})]
)
def test_one_undo_reverts_a_repeated_request(owner, collection, path, body):
    url = "/collections/shelf"
    first, second = (owner.call_api("POST", f"{url}/{path}", {"ids": ["doc-0"], **body}) for _ in range(2))
    assert first == second
    owner.call_api("POST", f"{url}/marks/undo", {})
    assert owner.call_api("GET", f"{url}/documents/0/marks") == {"tags": [], "notes": [], "read": False}


def test_messages_count_only_the_documents_that_changed(owner, collection):
    reader = get_authorized_reader(owner.user, "shelf")
    first = changes.set_tag(reader, "keep", False, BitMap([0, 1]))
    second = changes.set_tag(reader, "keep", False, BitMap([0, 1, 2]))
    assert second.summary == "Tagged 1 document “keep” (2 needed no change)"

    assert changes.describe_undo(reader, changes.undo_change(reader, first.pk)).startswith("Nothing changed")
    assert (
        changes.describe_undo(reader, changes.undo_change(reader))
        == "Undone: removed “keep” from 3 documents"
    )
    assert not VisibleMarks(reader).tags
