"""Sending a file of any size in constant memory, without holding a database connection for a slow client."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Generator, Iterable
from typing import IO

from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from scattergather.core.database import release_connection
from scattergather.core.export_formats import ExportFormat

CSV_CONTENT_TYPE = "text/csv; charset=utf-8"
MAX_CONCURRENT_WRITERS = 4  # Each may hold one of the pool's 12 connections.
STALL_TIMEOUT_SECONDS = 600.0
READ_BYTES = 1 << 20

_writer_semaphore = asyncio.Semaphore(MAX_CONCURRENT_WRITERS)


def build_download_response(
    chunks: Iterable[bytes], filename: str, content_type: str
) -> StreamingHttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=filename) or ""
    return StreamingHttpResponse(
        _SpooledBody(chunks), content_type=content_type, headers={"Content-Disposition": disposition}
    )


def download_export(
    chunks: Iterable[bytes], stem: str, export_format: ExportFormat[...]
) -> StreamingHttpResponse:
    """Return `chunks` as an attachment with the extension and content type of `export_format`."""
    filename = f"{stem}{export_format.stem_suffix}.{export_format.extension}"
    return build_download_response(chunks, filename, export_format.content_type)


class _SpooledBody:
    """Writes `chunks` to a temporary file at full speed, and sends that file at the client's speed.

    An exception from `chunks` aborts the response, so a client cannot take a partial body for a whole one.
    """

    def __init__(self, chunks: Iterable[bytes]) -> None:
        # The system's temporary directory may be in memory.
        settings.DATA_DIRECTORY.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=settings.DATA_DIRECTORY)  # noqa: SIM115
        self._file_sizes = _write_chunks(chunks, self._file)
        self._file_size = 0
        self._progress = asyncio.Event()
        self._writer: asyncio.Task[None] | None = None

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._writer = writer = asyncio.create_task(self._write_file())
        writer.add_done_callback(lambda _: self._progress.set())
        offset = 0
        while True:
            self._progress.clear()
            if offset < self._file_size:
                if self._file.closed:
                    raise TimeoutError(f"The client read nothing for {STALL_TIMEOUT_SECONDS} seconds.")
                block = await asyncio.to_thread(os.pread, self._file.fileno(), READ_BYTES, offset)
                offset += len(block)
                timer = writer.get_loop().call_later(STALL_TIMEOUT_SECONDS, self._file.close)
                try:
                    yield block
                finally:
                    timer.cancel()
            elif writer.done():
                self._file.close()
                writer.result()
                return
            else:
                await self._progress.wait()

    async def _write_file(self) -> None:
        async with _writer_semaphore:
            while (size := await sync_to_async(lambda: next(self._file_sizes, None))()) is not None:
                self._file_size = size
                self._progress.set()

    def close(self) -> None:
        """Django calls this in the request's thread when the response ends or the client disconnects."""
        if self._writer and not self._writer.done():
            self._writer.get_loop().call_soon_threadsafe(self._writer.cancel)
        self._file_sizes.close()
        self._file.close()


def _write_chunks(chunks: Iterable[bytes], file: IO[bytes]) -> Generator[int]:
    """Write each chunk to `file` and yield the file's size."""
    try:
        for chunk in chunks:
            file.write(chunk)
            file.flush()
            yield file.tell()
    finally:
        if isinstance(chunks, Generator):
            chunks.close()
        release_connection()
