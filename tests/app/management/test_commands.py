import json

import pytest
from django.core.management import call_command

from scattergather.documents.models import Collection
from scattergather.management import base
from tests import samples
from tests.live_site import Site


@pytest.fixture
def run_command(capsys, monkeypatch):
    monkeypatch.setattr(base, "prepare_database", lambda: None)  # The test database is ready.

    def run_and_capture(*arguments):
        call_command(*map(str, arguments))
        return capsys.readouterr().out

    return run_and_capture


@pytest.fixture
def records_path(tmp_path):
    return samples.write_json_lines(tmp_path / "shelf.jsonl", samples.generate_records())


def test_preview_and_cluster_write_nothing_to_the_data_directory(tmp_path, records_path):
    site = Site(tmp_path / "site")
    preview = json.loads(site.run("preview", records_path, "--json").stdout)
    assert (len(preview["documents"]), preview["rejected"], preview["warnings"]) == (120, [], [])
    assert preview["documents"][0]["metadata"]["shelf"] == "astronomy"

    clusters = json.loads(site.run("cluster", records_path, "--clusters", 8, "--json").stdout)["clusters"]
    assert [(cluster["size"], len(cluster["ids"])) for cluster in clusters] == [(15, 15)] * 8
    assert not (tmp_path / "site" / "data").exists()


@pytest.mark.parametrize("arguments", [["cluster", "missing.csv"], ["cluster", "x", "--clusters", "few"]])
def test_a_failure_prints_one_line_and_exits_with_a_nonzero_status(tmp_path, arguments):
    result = Site(tmp_path).run(*arguments, check=False)
    assert result.returncode and not result.stdout and len(result.stderr.splitlines()) == 1


def test_ingest_creates_and_updates_a_collection_of_the_administrator(run_command, records_path, tmp_path):
    counts = [
        json.loads(run_command("ingest", records_path, "--collection", "s", "--json")) for _ in range(2)
    ]
    assert [(run_counts["added"], run_counts["unchanged"]) for run_counts in counts] == [(120, 0), (0, 120)]
    assert Collection.objects.get().owner.username == "admin"
    run_command("ingest", records_path, "--collection", "s", "--report", tmp_path / "report.csv")
    assert len((tmp_path / "report.csv").read_text().splitlines()) == 121


def test_a_failed_ingest_leaves_no_empty_collection(run_command, tmp_path, capsys):
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    with pytest.raises(SystemExit):
        run_command("ingest", tmp_path / "photo.png", "--collection", "s")
    assert "photo.png" in capsys.readouterr().err
    assert not Collection.objects.exists()


def test_a_token_from_the_command_authenticates_api_requests(run_command, client):
    token = run_command("token", "admin").strip()
    assert client.get("/api/v1/collections", headers={"Authorization": f"Bearer {token}"}).json() == []


def test_a_link_signs_in_once(run_command, client):
    link = run_command("link", "admin").strip().removeprefix("http://127.0.0.1:8000")
    assert client.get(link, follow=True).context["user"].username == "admin"
    client.logout()
    assert client.get(link).status_code == 403


@pytest.mark.parametrize("method", ["polished", "pddp", "kmeans", "agglomerative"])
def test_cluster_supports_every_method(run_command, records_path, method):
    result = json.loads(
        run_command("cluster", records_path, "--clusters=4", "--method", method, "--entropy=shelf", "--json")
    )
    assert len(result["clusters"]) == 4 and result["entropy"] < 0.5


def test_cluster_joins_nests_classifies_updates_and_finds_neighbours(run_command, records_path, tmp_path):
    def get_cluster_sizes(*flags):
        return [
            entry["size"]
            for entry in json.loads(run_command("cluster", records_path, *flags, "--json"))["clusters"]
        ]

    assert get_cluster_sizes() == get_cluster_sizes("--clusters=8", "--join", 5, 3) == [30] * 4
    nested = json.loads(
        run_command("cluster", records_path, "--clusters=4", "--depth=2", "--smallest=12", "--json")
    )
    assert [[child["size"] for child in root["clusters"]] for root in nested["clusters"]] == [[15, 15]] * 4
    new_records = [
        {**record, "id": "new-" + record["id"]} for record in samples.generate_records(per_topic=5, seed=2)
    ]
    for flag in ("--classify", "--update"):
        assert (
            sum(
                get_cluster_sizes(
                    "--clusters=4", flag, samples.write_json_lines(tmp_path / "new.jsonl", new_records)
                )
            )
            == 160
        )
    nearest = json.loads(run_command("cluster", records_path, "--nearest", "yeast and flour", "--json"))[
        "nearest"
    ]
    assert {int(entry["id"][4:]) // 15 for entry in nearest} == {2}
    assert "(30)" in run_command("cluster", records_path, "--clusters", 4)
