import csv
import io
import json
from collections import Counter

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from scattergather.errors import UserError
from scattergather.topics.services.outlines import parse_outline
from scattergather.topics.services.sheets import parse_sheet
from tests import samples
from tests.app.factories import import_bytes
from tests.app.tree_factories import TreeClient

SCHEME = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:s a skos:ConceptScheme; skos:prefLabel "Things"@en .
:sky a skos:Concept; skos:prefLabel "Astronomy"@en, "Himmel"@de .
:cold a skos:Concept; skos:prefLabel "Glaciers"@en .
:comets a skos:Concept; skos:prefLabel "Comets"@en; skos:broader :sky, :cold ."""


def draft_tree(owner, name="Subjects", **body):
    task = owner.call_api("POST", "/collections/shelf/drafts", {"name": name, **body})
    tree_client = TreeClient(owner, task["tree"])
    assert tree_client.wait_for_task(task)["status"] == "done"
    return tree_client


def parse_label_pairs(text):
    topics = parse_sheet(text, "en", print) or parse_outline(text, "en")
    return [
        (topic.labels["en"], topic.parent and topics[topic.parent].labels["en"]) for topic in topics.values()
    ]


def test_a_draft_has_the_requested_breadth_and_depth(owner, collection):
    topics = draft_tree(owner, breadth=4, depth=2, smallest=10).get_topics().values()
    child_counts = Counter(topic["parent"] for topic in topics)
    assert child_counts.pop(None) == 4 and set(child_counts.values()) == {2}
    assert sorted(topic["own_size"] for topic in topics if topic["parent"]) == [15] * 8
    assert len({topic["label"] for topic in topics}) == 12 and {topic["status"] for topic in topics} == {
        "proposed"
    }

    by_shelf = draft_tree(owner, "By shelf", first_level="shelf", smallest=16).get_topics().values()
    assert [topic["label"] for topic in by_shelf] == ["astronomy", "computer", "football", "kitchen"]
    for invalid_fields, status in [
        ({"name": "SUBJECTS"}, 409),
        ({"breadth": 1}, 400),
        ({"first_level": "nope"}, 400),
    ]:
        owner.call_api("POST", "/collections/shelf/drafts", {"name": "Other", **invalid_fields}, status)
    assert len(owner.call_api("GET", "/collections/shelf/trees")) == 2


def test_a_minority_language_topic_is_labeled_with_its_language(owner, collection):
    french = "Le fromage et les vins de la région sont dans une cave pour les {} invités qui ne sont pas là."
    import_bytes(
        collection,
        samples.to_json_lines(
            [{"id": f"f{index}", "text": french.format(index)} for index in range(4)]
            + [
                {
                    "id": f"g{index}",
                    "text": f"Nous avons du fromage {index}, et des vins qui sont dans la cave.",
                }
                for index in range(4)
            ]
        ),
    )
    topics = draft_tree(owner, breadth=9, depth=1, smallest=4).get_topics().values()
    assert [topic["size"] for topic in topics if topic["label"] == "Documents in French"] == [8]


def test_a_tree_is_drafted_from_a_step_and_its_clusters_are_added_as_topics(owner, collection, step):
    gathered = owner.call_api("POST", f"/steps/{step.pk}/gather", {"clusters": [0]})
    tree_client = draft_tree(owner, step=gathered["id"], depth=1, breadth=2)
    assert tree_client.get("/topics")["unfiled"] == 90
    added_ids = tree_client.post("/cards", {"step": step.pk, "clusters": [1, 2]})["added"]
    assert [tree_client.get_topics()[topic]["size"] for topic in added_ids] == [30, 30]


def test_a_multivalued_field_with_subdivisions_creates_a_tree(owner, collection):
    records = [{"id": "x", "text": "Crepes and comets", "subjects": ["Cookery -- France", "Astronomy"]}]
    import_bytes(collection, samples.to_json_lines(records))
    tree_client = draft_tree(owner, from_field="subjects")
    actual_topics = [
        (topic["label"], topic["parent"], topic["own_size"]) for topic in tree_client.get_topics().values()
    ]
    assert actual_topics == [("Astronomy", None, 1), ("Cookery", None, 0), ("France", 2, 1)]


def test_skos_keeps_its_uris_languages_and_extra_parents(owner, collection):
    tree = owner.call_api("POST", "/collections/shelf/trees", {"scheme": SCHEME})
    topics = {
        topic["uri"].rpartition("/")[2]: topic
        for topic in TreeClient(owner, tree["id"]).get_topics().values()
    }
    assert tree["name"] == "Things" and topics["sky"]["labels"] == {"en": "Astronomy", "de": "Himmel"}
    assert {topics["comets"]["parent"], *topics["comets"]["extra_parents"]} == {
        topics["sky"]["id"],
        topics["cold"]["id"],
    }


def test_documents_are_suggested_from_labels_and_notes(owner, collection):
    scheme = "Comets\nGalaxies\nBaking\nSoups (hot)\nPottery"
    tree_client = TreeClient(
        owner, owner.call_api("POST", "/collections/shelf/trees", {"scheme": scheme})["id"]
    )
    tree_client.apply_edit("describe", topic=3, scope_notes={"en": "Dough, yeast and flour."})
    tree_client.apply_edit("unfile", documents=[0])
    preview = tree_client.wait_for_task(tree_client.post("/suggestions"))
    assert tree_client.get("/topics")["unfiled"] == 120
    assert [part["topic"] for part in preview["parts"] if part["naming_it"] == 0] == [3]  # No "baking".
    tree_client.apply_edit("file_suggested", errand=preview["id"])
    documents_by_topic = [set(tree_client.get_documents(topic)) for topic in range(1, 6)]
    assert documents_by_topic == [
        set(range(1, 15)),
        set(range(15, 30)),
        set(range(30, 45)),
        set(range(45, 60)),
        set(),
    ]


def test_the_command_drafts_and_files_every_document_with_words(collection, capsys):
    import_bytes(collection, samples.to_json_lines([{"id": "blank", "text": "of the"}]))
    call_command("tree", "draft", "Subjects", "--collection", "shelf", "--json")
    assert json.loads(capsys.readouterr().out)["unfiled"] == 1
    call_command("tree", "export", "subjects", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert sorted(row["id"] for row in rows) == sorted(record["id"] for record in samples.generate_records())
    with pytest.raises(SystemExit):
        call_command("tree", "export", "Other", "--format", "turtle")
    assert capsys.readouterr().err == "There is no tree called 'Other'.\n"


@pytest.mark.parametrize(
    "text",
    [
        "Arts\n  Music\n    Jazz\n  Dance\nScience",
        "\ufeffArts\r\n\r\n\tMusic\r\n\t\tJazz \r\n\tDance\r\n---\r\nScience\r\n",
        "  - Arts\n     * Music\n         • Jazz\n     * Dance\n  - Science",
        "# Arts\n## Music\n- Jazz\n## Dance\n# Science",
        "1 Arts\n1.1 Music\n1.1.1 Jazz\n1.2 Dance\n2 Science",
        "1. Arts\n   1. Music\n      1) Jazz\n   2. Dance\n2. Science",
        "1.\tArts\n1.1\tMusic\n1.1.1\tJazz\n1.2\tDance\n2.\tScience",
        "Arts\n. Music\n. . Jazz\n. Dance\nScience",
        "* Arts\n** Music\n*** Jazz\n** Dance\n* Science",
        "Arts,,\n,Music,\n,,Jazz\n,Dance,\nScience,,",
        "Our subjects;;\r\nLevel 1;Level 2;Level 3\r\nArts;Music;Jazz\r\nArts;Dance;\r\n;;\r\nScience;;",
        "```csv\nLevel 3,Level 1,Level 2\nJazz,Arts,Music\n,,Dance\n,Science,\n```",
        "Term\tBroader term\nArts\nMusic\tarts\nJazz\tMusic\nDance\tArts\nScience",
    ],
)
def test_outlines_are_parsed_in_every_supported_notation(text):
    assert parse_label_pairs(text) == [
        ("Arts", None),
        ("Music", "Arts"),
        ("Jazz", "Music"),
        ("Dance", "Arts"),
        ("Science", None),
    ]


def test_a_number_can_begin_a_name():
    assert parse_label_pairs("Novels\n 1984 and after") == [("Novels", None), ("1984 and after", "Novels")]


def test_a_comma_can_be_part_of_a_name():
    assert parse_label_pairs("Music, folk\nArt, modern") == [("Music, folk", None), ("Art, modern", None)]


def test_a_table_imports_notations_notes_and_synonyms(owner, collection):
    table = "Code,Label,Parent,Scope note,Synonyms,Colour\n7,Arts,,,,red\n78,Music,7,Any sound.,Song; Tunes,"
    tree = owner.call_api("POST", "/collections/shelf/trees", {"scheme": table})
    music = TreeClient(owner, tree["id"]).get_topics()[2]
    assert tree["warnings"] == ["These columns were not read: Colour."]
    assert (music["parent"], music["notation"], music["scope_notes"]) == (1, "78", {"en": "Any sound."})
    assert music["alt_labels"] == {"en": ["Song", "Tunes"]}
    with pytest.raises(UserError, match="Line 2 has the parent “Art”"):
        parse_label_pairs("Label,Parent\nMusic,Art")
    with pytest.raises(UserError, match="no topics"):
        parse_label_pairs("Label,Parent")


@given(st.text('ab1.-#,;" \t\n\0', max_size=60))
def test_any_text_parses_to_topics_or_is_rejected(text):
    try:
        topics = parse_sheet(text, "en", print) or parse_outline(text, "en")
    except UserError:
        return
    assert all(topic.labels["en"].strip() and (topic.parent or 0) < topic.id for topic in topics.values())
