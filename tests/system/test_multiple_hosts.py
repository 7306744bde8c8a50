import json
from contextlib import ExitStack

from tests import samples
from tests.live_site import Site, start_backing_services, wait_until


def test_processes_with_separate_data_directories_share_only_the_servers_and_the_storage(tmp_path):
    with start_backing_services(tmp_path) as environment, ExitStack() as stack:
        environment |= {
            "SCATTERGATHER_STORAGE": "tests.remote_storage.RemoteStorage",
            "SCATTERGATHER_STORAGE_OPTIONS": json.dumps({"location": str(tmp_path / "bucket")}),
            "SCATTERGATHER_SECRET_KEY": "0123456789" * 5,
            "SCATTERGATHER_LOG_LEVEL": "info",
        }
        web, first_worker, second_worker = machines = [
            Site(tmp_path / name, **environment) for name in ("web", "a", "b")
        ]
        for machine in machines:
            stack.callback(machine.stop)
        # All three start on an empty database, and must not run migrations concurrently.
        web.start_command("web", "--port", web.port)
        first_worker.start_command("worker", "bulk")
        second_worker.start_command("worker", "scatter", "bulk")
        wait_until(web.is_ready, 180)
        wait_until(lambda: len(web.call_api("GET", "/status")["workers"]) == 2)

        # More than one segment, so that the worker that is not importing analyses a segment.
        sample_records = samples.generate_records(per_topic=7000)
        records = [{"id": record["id"], "title": record["title"]} for record in sample_records]
        assert web.upload("large", records)["counts"]["added"] == 56_000
        wait_until(lambda: "(run_import" in first_worker.log + second_worker.log)
        [segment_worker] = [
            worker for worker in (first_worker, second_worker) if "(run_import" not in worker.log
        ]
        assert "(analyse_segment" in segment_worker.log

        step = web.create_first_step("large")
        assert [cluster["size"] for cluster in step["clusters"]] == [7000] * 8
        assert web.call_api("GET", "/collections/large/documents?query=id:doc-55999")["total"] == 1

        web.call_api("DELETE", "/collections/large")
        wait_until(lambda: not [path for path in (tmp_path / "bucket").rglob("*") if path.is_file()])
