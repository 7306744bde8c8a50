from pyroaring import BitMap

from scattergather.exploration.annotations.services import changes
from scattergather.exploration.annotations.services.access import get_authorized_reader
from tests.app.route_tables import Access, Route


def _get_owner_reader(scenario):
    return get_authorized_reader(scenario.owner, scenario.collection.slug)


ARGUMENTS = {
    "tag_id": lambda scenario: (
        changes.set_tag(_get_owner_reader(scenario), "Shared", True, BitMap([0])).tag_id
    ),
    "note_id": lambda scenario: (
        changes.add_note(_get_owner_reader(scenario), "Shared", True, BitMap([0])).written_id
    ),
    "change": lambda scenario: changes.set_read_marks(_get_owner_reader(scenario), BitMap([0])).pk,
}
FIRST_DOCUMENT = {"ids": ["doc-0"]}
ROUTES = [
    Route("marks", "GET", Access.SESSION_VIEWER),
    Route("mark", "POST", Access.SESSION_VIEWER, {"do": "tag", "name": "Mine"}),
    Route("documents", "GET", Access.PATRON),
    Route("documents-export", "GET", Access.PATRON),
    Route("documents-filters", "GET", Access.PATRON),
    Route("documents-facet", "GET", Access.PATRON, {"field": "shelf"}),
    Route("documents-marks", "GET", Access.PATRON),
    Route("documents-mark", "POST", Access.PATRON, {"do": "tag", "name": "Mine"}),
    Route("tags", "GET", Access.PATRON),
    Route("undo-mark", "POST", Access.AUTHOR, lambda scenario: {"change": scenario["change"]}),
    Route("change-tag", "POST", Access.EXPLORER, {"name": "New"}),
    Route("export-tag", "GET", Access.VIEWER),
    Route("api:list_tags", "GET", Access.PATRON),
    Route("api:tag_documents", "POST", Access.EXPLORER, {"name": "Ours", "shared": True, **FIRST_DOCUMENT}),
    Route("api:rename_tag", "PATCH", Access.EXPLORER, {"name": "New"}),
    Route("api:delete_tag", "DELETE", Access.EXPLORER),
    Route("api:list_tagged_documents", "GET", Access.VIEWER),
    Route("api:export_tag", "GET", Access.VIEWER),
    Route("api:list_notes", "GET", Access.PATRON),
    Route("api:add_note", "POST", Access.EXPLORER, {"text": "Ours", "shared": True, **FIRST_DOCUMENT}),
    Route("api:rewrite_note", "PUT", Access.AUTHOR, {"text": "New"}),
    Route("api:erase_note", "DELETE", Access.AUTHOR),
    Route("api:mark_as_read", "POST", Access.PATRON, FIRST_DOCUMENT),
    Route("api:get_marks", "GET", Access.PATRON),
    Route("api:undo_mark", "POST", Access.AUTHOR, lambda scenario: {"change": scenario["change"]}),
]
