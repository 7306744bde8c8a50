"""Exports whose clients stall while the site serves other requests."""

import http.client
import json
import socket
import subprocess
from contextlib import ExitStack, closing

import pytest

from tests import samples

DOCUMENT_COUNT = 2400  # More than one batch of every export.


def build_records(edition):
    # The padding makes an export larger than the kernel's socket buffers.
    return [
        {**record, "text": f"{record['text']} Edition{edition}", "padding": "-" * 3000}
        for record in samples.generate_records(DOCUMENT_COUNT // 8)
    ]


def replace_documents(site, slug, editions):
    """Each import after the first deletes the rows that the previous one superseded."""
    for edition in editions:
        import_id = site.start_import(slug, build_records(edition))
        assert site.call_api("GET", f"/imports/{import_id}?wait=90")["counts"]["updated"] == DOCUMENT_COUNT


@pytest.fixture
def step_id(site):
    site.upload("exported", build_records("A"))
    site.run("tree", "draft", "Subjects", "--collection", "exported")
    return site.create_first_step("exported")["id"]


def start_download(site, path):
    client = http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)
    client.sock = socket.socket()
    client.sock.settimeout(60)
    client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    client.sock.connect(("127.0.0.1", site.port))
    client.request(
        "GET", path, headers={"Authorization": f"Bearer {site.get_token()}", "Connection": "close"}
    )
    return client.getresponse()


def test_stalled_exports_block_nothing_and_read_one_snapshot(site, step_id):
    command = [*site.program, "tree", "export", "Subjects", "--format", "annif-training"]
    with ExitStack() as stack:
        # A full pipe suspends the command between two batches, inside its snapshot.
        exporter = stack.enter_context(
            subprocess.Popen(command, env=site.environment, stdout=subprocess.PIPE)
        )
        assert exporter.stdout.peek(1)
        responses = []
        for _ in range(14):  # More than the 12 connections of the database pool.
            response = start_download(site, f"/api/v1/steps/{step_id}/export?format=jsonl")
            responses.append(stack.enter_context(closing(response)))
            assert response.status == 200 and response.peek(1)
        replace_documents(site, "exported", "BC")
        texts = [json.loads(line)["text"] for line in responses[-1].read().splitlines()]
        assert len(texts) == DOCUMENT_COUNT and all(text.endswith("EditionA") for text in texts)
        assert exporter.stdout.read().count(b"EditionA") == DOCUMENT_COUNT
    assert exporter.returncode == 0
    assert site.is_ready() and "Traceback" not in site.log
