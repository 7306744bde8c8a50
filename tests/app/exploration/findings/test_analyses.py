import io

import lxml.html
import pytest
from python_calamine import CalamineWorkbook

from tests.app.factories import read_content, run_jobs
from tests.app.tree_factories import create_sample_tree


def find_football_index(owner, step):
    clusters = owner.call_api("GET", f"/steps/{step.pk}")["clusters"]
    return next(cluster["index"] for cluster in clusters if "football" in " ".join(cluster["terms"]).lower())


def iterate_counts(value):
    if isinstance(value, dict) and "query" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iterate_counts(item)


def assert_counts_open_their_documents(owner, step, result):
    counts = list(iterate_counts(result))
    assert counts
    for count in counts[:: len(counts) // 12 + 1]:
        page = owner.call_api("GET", f"/sessions/{step.session_id}/documents?{count['query']}&limit=1")
        assert page["total"] == count["documents"], count


def test_trends_of_terms_and_clusters(owner, survey_step):
    path = f"/steps/{survey_step.pk}/trends"
    trends = owner.call_api("GET", f"{path}?periods=year")
    assert [period["label"] for period in trends["periods"]] == ["2019", "2020", "2021"]
    assert trends["rising"][0]["term"] in ("football", "stadium", "referee")
    assert trends["rising"][0]["shares"] == [0, 0, 0.5]
    clusters = owner.call_api("GET", f"{path}/clusters?periods=year")["clusters"]
    assert [entry["index"] for entry in clusters if entry["direction"] > 0] == [
        find_football_index(owner, survey_step)
    ]
    # A date with only a year lies in no quarter, so neither the counts nor their lists include it.
    chosen = owner.call_api("GET", f"{path}?periods=quarter&term=comets&term=unicorn")
    assert ([entry["term"] for entry in chosen["chosen"]], chosen["undated"]) == (["comets"], 6)
    assert_counts_open_their_documents(owner, survey_step, chosen)
    assert "Periods are" in owner.call_api("GET", f"{path}?periods=soon", status=400)["detail"]


def test_splitting_by_date_takes_periods(owner, survey_step):
    path = f"/steps/{survey_step.pk}/scatter"
    step = owner.call_api("POST", path, {"split_by": "date", "periods": "..2020, 2021.."})
    run_jobs()
    clusters = owner.call_api("GET", f"/steps/{step['id']}")["clusters"]
    assert {cluster["label"]: cluster["size"] for cluster in clusters} == {"2019–2020": 60, "2021": 60}
    owner.call_api("POST", path, {"split_by": "date", "periods": "soon"}, status=400)


def test_a_comparison_has_both_shares_examples_fields_and_means(owner, survey_step):
    path, first = f"/steps/{survey_step.pk}/compare", {"cluster": find_football_index(owner, survey_step)}
    result = owner.call_api("POST", path, {"first": first})
    assert (result["first"]["size"], result["second"]["size"]) == (30, 90)
    term = result["first_terms"][0]
    assert term["first"]["share"] > 0.9 and term["second"]["share"] == 0
    assert term["term"] in term["example"]["text"].lower()
    assert ("region", "North") in [(entry["field"], entry["value"]) for entry in result["values"]]
    assert [(entry["field"], entry["first"]["mean"]) for entry in result["means"]] == [("rating", 1.5)]
    assert_counts_open_their_documents(owner, survey_step, result)
    subset = owner.call_api("POST", path, {"first": first, "second": {}})
    assert subset["overlap"]["documents"] == 30 and subset["first_terms"][0]["second"]["total"] == 120
    for body in {"first": {}}, {"first": first, "second": first}, {"first": {"query": "unicorn"}}:
        owner.call_api("POST", path, body, status=400)


def test_sets_of_another_session_or_collection_are_not_found(owner, survey_step, step, tree):
    for spec in {"step": step.pk}, {"tree": tree.pk, "topic": 1}:
        owner.call_api("POST", f"/steps/{survey_step.pk}/compare", {"first": spec}, status=404)


@pytest.mark.parametrize("field", ["region", "citations", "date"])
def test_a_crosstab_adds_up_and_every_number_opens_its_documents(owner, survey_step, field):
    table = owner.call_api("GET", f"/steps/{survey_step.pk}/crosstab?field={field}")
    assert [sum(cell["count"]["documents"] for cell in row["cells"]) for row in table["rows"]] == [30] * 4
    assert_counts_open_their_documents(owner, survey_step, table)
    page = lxml.html.fromstring(
        owner.browser.get(f"/steps/{survey_step.pk}/analyses/table?field={field}").text
    )
    link = page.xpath("//table//tbody//a")[-2]
    listed = owner.browser.get(link.get("href"), follow=True).context
    total = (listed.get("panel") or listed)["documents"].total_count
    assert link.get("title").startswith(f"{total} of")


def test_unusual_cells_and_means_are_marked(owner, survey_step):
    index, path = find_football_index(owner, survey_step), f"/steps/{survey_step.pk}/crosstab"
    table = owner.call_api("GET", f"{path}?field=region")
    cells = zip(table["columns"], table["rows"][index]["cells"], strict=True)
    assert [column["label"] for column, cell in cells if cell["direction"] > 0] == ["North"]
    assert table["columns"][-1]["label"] == "Not given"
    mean = owner.call_api("GET", f"{path}?field=rating")["rows"][index]["mean"]
    assert (mean["mean"], mean["size"], mean["direction"]) == (1.5, 30, -1)
    owner.call_api("GET", f"{path}?field=unicorn", status=400)


def test_topics_can_be_the_rows(owner, step, collection):
    table = owner.call_api(
        "GET", f"/steps/{step.pk}/crosstab?field=shelf&tree={create_sample_tree(collection).pk}"
    )
    assert len(table["rows"]) > 1 and all(row["index"] is None for row in table["rows"])
    assert_counts_open_their_documents(owner, step, table)


def test_reading_lists_cover_subgroups_and_lists_sort_by_number(owner, survey_step):
    path = f"/steps/{survey_step.pk}"
    entries = owner.call_api("GET", f"{path}/reading?count=4")["entries"]
    assert sorted(entry["document"]["number"] // 30 for entry in entries) == [0, 1, 2, 3]
    values = [
        int(entry["value"]) for entry in owner.call_api("GET", f"{path}/reading?field=citations")["entries"]
    ]
    assert values[0] == 119 and values == sorted(values, reverse=True)
    for order, expected in ("highest", [119, 118]), ("lowest", [0, 1]):
        documents = owner.call_api("GET", f"{path}/documents?order={order}:citations&limit=2")["documents"]
        assert [int(document["metadata"]["citations"]) for document in documents] == expected
    owner.call_api("GET", f"{path}/documents?order=highest:region", status=400)
    quotations = owner.call_api("GET", f"{path}/clusters/0/examples")["quotations"]
    assert quotations and all(quotation["text"].startswith("It is about") for quotation in quotations)


def test_a_workbook_has_sheets_of_counts_and_crosstabs(owner, survey_step):
    content = read_content(owner.browser.get(f"/steps/{survey_step.pk}/export?format=xlsx"))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in workbook.sheet_names
    }
    assert workbook.sheet_names[:2] == ["Documents", "Counts"]
    assert [row[3:5] for row in sheets["Counts"][1:5]] == [[30, 0.25]] * 4
    header, *rows = sheets["By region"]
    assert rows[find_football_index(owner, survey_step)][header.index("North")] == 30
    assert 1.5 in [row[2] for row in sheets["By rating"]]


def test_the_default_page_is_self_contained(owner, survey_step):
    html = read_content(owner.call_api("GET", f"/steps/{survey_step.pk}/export?format=html")).decode()
    page = lxml.html.fromstring(html)
    headings = [heading.text_content().strip() for heading in page.iter("h2")]
    assert {"In brief", "What is changing", "The groups by rating", "Appendix: how this was made"} <= {
        *headings
    }
    assert page.xpath("//svg") and page.xpath("//blockquote")
    assert not page.xpath("//script | //link | //form | //*[@src or @href]") and "url(" not in html
    assert html.count("It is about") <= 12


@pytest.mark.parametrize("query", ["unicorn", "id:doc-0"], ids=["no documents", "one document"])
def test_tiny_steps_have_every_page(owner, collection, query):
    step_id = owner.call_api("POST", "/sessions", {"collection": "shelf", "query": query})["step"]
    run_jobs()
    for name in "groups", "trends", "compare", "table", "reading":
        assert owner.browser.get(f"/steps/{step_id}/analyses/{name}").status_code == 200
    assert b"Appendix" in read_content(owner.call_api("GET", f"/steps/{step_id}/export?format=html"))
    assert owner.call_api("GET", f"/steps/{step_id}/trends")["rising"] == []


def test_a_steered_step_is_analysed_from_its_stored_clusters(owner, survey_step):
    step_id = owner.call_api("POST", f"/steps/{survey_step.pk}/merge", {"clusters": [0, 1]})["id"]
    run_jobs()
    step_id = owner.call_api("POST", f"/steps/{step_id}/move", {"ids": ["doc-0", "doc-119"], "cluster": 1})[
        "id"
    ]
    run_jobs()
    sizes = [cluster["size"] for cluster in owner.call_api("GET", f"/steps/{step_id}")["clusters"]]
    rows = owner.call_api("GET", f"/steps/{step_id}/crosstab?field=region")["rows"]
    assert [row["total"]["documents"] for row in rows] == sizes
    html = read_content(owner.call_api("GET", f"/steps/{step_id}/export?format=html")).decode()
    assert "Merge groups 1 and 2" in html and "All documents · 120 documents" in html


def test_a_chart_marks_only_periods_without_documents(owner, survey_step):
    path = f"/steps/{survey_step.pk}/analyses/trends"
    assert "no-data" not in owner.browser.get(path, {"periods": "year"}).text
    page = owner.browser.get(path, {"periods": "2019..2020, 2021..2022, 2023..2024"}).text
    assert 'class="no-data"><title>2023' in page
