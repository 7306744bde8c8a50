import pytest

from scattergather.documents.services.collections import create_collection
from tests import samples
from tests.app.factories import import_bytes, start_step


@pytest.mark.parametrize("year_count", [0, 1, 2])
def test_date_controls_are_shown_only_if_they_distinguish_documents(owner, year_count):
    records = [
        {"text": record["text"]} | ({"year": 1987 + index % year_count} if year_count else {})
        for index, record in enumerate(samples.generate_records())
    ]
    collection = create_collection(owner.user, "Dated")
    import_bytes(collection, samples.to_json_lines(records))
    step = start_step(owner.user, collection)
    page, filters, profiles = (
        owner.browser.get(f"/steps/{step.pk}{path}").text for path in ("", "/filters", "/profiles")
    )
    assert ('data-view="timeline"' in page) == (year_count > 0)
    assert ('name="since"' in filters) == (year_count > 0)
    assert ("Documents by year" in filters) == (year_count > 1)
    assert ("mostly 198" in profiles) == (year_count > 1)
