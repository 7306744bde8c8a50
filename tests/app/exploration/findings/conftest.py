import pytest

from scattergather.documents.services.collections import create_collection
from tests import samples
from tests.app.factories import import_bytes, start_step


@pytest.fixture
def survey_step(owner):
    collection = create_collection(owner.user, "Survey", "survey")
    import_bytes(collection, samples.to_json_lines(generate_responses()))
    return start_step(owner.user, collection, groups=4)


def generate_responses():
    """Football is late, northern and rated low. Some dates have only a year, and some lack a region."""
    records = samples.generate_records()
    for index, record in enumerate(records):
        is_football = record["shelf"] == "football"
        year = 2021 if is_football else 2019 + index % 3
        record |= {
            "date": f"{year}" if index % 20 == 0 else f"{year}-{index % 12 + 1:02}-15",
            "region": "North" if is_football else ["North", "South", "South", "East", None][index % 5],
            "rating": 1 + index % 2 if is_football else 3 + index % 3,
            "citations": index * 7 % 120,
        }
        del record["year"]
    return records
