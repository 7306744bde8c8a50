from scattergather.documents.services.collections import create_collection
from tests import samples
from tests.app.factories import import_bytes, start_step

TOPIC_WORDS = {
    "Mustelids": ["otter", "badger", "weasel", "marten", "ferret", "stoat"],
    "Woodwinds": ["oboe", "clarinet", "bassoon", "flute", "piccolo", "saxophone"],
}


def test_imported_subject_headings_name_the_cards(owner):
    records = [
        {"title": f"The {first} and the {second}", "keywords": [heading]}
        for heading, words in TOPIC_WORDS.items()
        for first in words
        for second in words
    ]
    collection = create_collection(owner.user, "Catalogue", "catalogue")
    import_bytes(collection, samples.to_json_lines(records))
    step = start_step(owner.user, collection, groups=2)
    labels = [cluster["label"] for cluster in owner.call_api("GET", f"/steps/{step.pk}")["clusters"]]
    assert {label.partition(":")[0] for label in labels} == set(TOPIC_WORDS)
