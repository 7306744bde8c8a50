"""Documents to import after a tree was created from the first six topics of the sample collection."""

from tests import samples

KNOWN_TOPIC_DOCUMENT_COUNT, NEW_SUBJECT_DOCUMENT_COUNT = 24, 20


def generate_arrivals():
    """Return 4 records per known topic, 20 on databases, 3 that mix two subjects, and 1 outlier."""
    known_records = [
        record for record in samples.generate_records(4, seed=2) if record["shelf"] != "computer"
    ]
    new_records = [
        record
        for record in samples.generate_records(NEW_SUBJECT_DOCUMENT_COUNT, seed=3)
        if record["topic"] == "database"
    ]
    pairs = [(known_records[index], known_records[index + 8]) for index in (0, 5, 10)]
    mixed_records = [
        {"title": f"Mixed {first['topic']}", "text": f"{first['text']} {second['text']}"}
        for first, second in pairs
    ]
    outlier = {"title": "Violin", "text": "A sonata for the violin and the cello."}
    return [
        {**record, "id": f"new-{index}"}
        for index, record in enumerate([*known_records, *new_records, *mixed_records, outlier])
    ]
