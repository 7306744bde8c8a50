import asyncio

import pytest
from asgiref.sync import async_to_sync, sync_to_async

from scattergather.core.web import downloads
from tests.app.factories import read_content


def test_a_failure_aborts_the_body_instead_of_ending_it():
    def generate_chunks():
        yield b"first"
        raise KeyError("missing row")

    with pytest.raises(KeyError, match="missing row"):
        read_content(
            downloads.build_download_response(generate_chunks(), "export.csv", downloads.CSV_CONTENT_TYPE)
        )


def test_a_disconnect_stops_the_generator():
    closed = []

    def generate_chunks():
        try:
            yield from (b"row" for _ in range(100_000))
        except GeneratorExit:
            closed.append(True)

    async def read_first_chunk():
        body = downloads._SpooledBody(generate_chunks())
        await anext(aiter(body))
        await sync_to_async(body.close)()

    async_to_sync(read_first_chunk)()
    assert closed


def test_a_stalled_download_is_aborted_after_the_timeout(monkeypatch):
    monkeypatch.setattr(downloads, "STALL_TIMEOUT_SECONDS", 0.01)

    async def read_with_pauses():
        async for _ in downloads.build_download_response(
            [bytes(4 * downloads.READ_BYTES)], "export.csv", downloads.CSV_CONTENT_TYPE
        ):
            await asyncio.sleep(0.1)

    with pytest.raises(TimeoutError):
        async_to_sync(read_with_pauses)()
