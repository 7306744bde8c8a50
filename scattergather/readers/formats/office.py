"""Dispatch of ZIP packages and OLE compound files to their readers. Other office formats are rejected."""

import io
import zipfile
from collections.abc import Iterator

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import FilePart
from scattergather.readers.formats.sheet_sizes import check_ods_size, check_xlsx_size
from scattergather.readers.records import PASSWORD_MESSAGE, UnreadableError

_UNSUPPORTED_FORMAT_MESSAGE = "This kind of office file is not read. Save it as DOCX, XLSX, PPTX or PDF."
_OPENDOCUMENT_FORMATS = {b"opendocument.text": "ODT", b"opendocument.presentation": "ODP"}


def read_parts(file: InputFile) -> Iterator[FilePart]:
    content = file.read_bytes()
    if not content.startswith(b"PK"):
        yield from _read_compound_file(file, content)
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_unpacked_size(archive, 2 * limits.MAX_IN_MEMORY_FILE_BYTES)
        directories = {name.partition("/")[0] for name in archive.namelist()}
        media_type = _read_media_type(archive)
        if "word" in directories:
            from scattergather.readers.formats.docx import read_docx_part

            yield read_docx_part(file, archive)
        elif "xl" in directories or b"opendocument.spreadsheet" in media_type:
            from scattergather.readers.formats.workbook import read_sheets

            _check_cell_count(archive)
            yield from read_sheets(file, content, "XLSX" if "xl" in directories else "ODS")
        elif "ppt" in directories:
            from scattergather.readers.formats.pptx import read_pptx_part

            yield read_pptx_part(file, archive, content)
        elif media_type == b"application/epub+zip":
            from scattergather.readers.formats.epub import read_epub_part

            yield read_epub_part(file, archive)
        elif format := next((name for key, name in _OPENDOCUMENT_FORMATS.items() if key in media_type), ""):
            from scattergather.readers.formats.opendocument import read_opendocument_part

            yield read_opendocument_part(file, archive, format)
        else:
            raise UnreadableError(_UNSUPPORTED_FORMAT_MESSAGE)


def _read_media_type(archive: zipfile.ZipFile) -> bytes:
    if "mimetype" not in archive.namelist():
        return b""
    with archive.open("mimetype") as member:
        return member.read(100).strip()


def is_workbook(content: bytes) -> bool:
    """Return whether `content` is an XLSX or ODS file, even a truncated one."""
    return content.startswith(b"PK\x03\x04") and (
        b"xl/workbook.xml" in content or b"opendocument.spreadsheet" in content[:200]
    )


def check_workbook_size(content: bytes, max_unpacked_bytes: int, max_cells: int) -> None:
    """Raise UnreadableError if the XLSX or ODS file in `content` exceeds either limit."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_unpacked_size(archive, max_unpacked_bytes)
        _check_cell_count(archive, max_cells)


def _check_unpacked_size(archive: zipfile.ZipFile, max_bytes: int) -> None:
    if sum(member.file_size for member in archive.infolist()) > max_bytes:
        raise UnreadableError(f"It unpacks to more than {limits.format_byte_size(max_bytes)}.")


def _check_cell_count(archive: zipfile.ZipFile, max_cells: int | None = None) -> None:
    is_xlsx = any(name.startswith("xl/") for name in archive.namelist())
    (check_xlsx_size if is_xlsx else check_ods_size)(archive, max_cells)


def _read_compound_file(file: InputFile, content: bytes) -> Iterator[FilePart]:
    """Read an OLE compound file: MSG, XLS, or an encrypted or unsupported file, by its stream names."""
    from scattergather.readers.formats import outlook

    if outlook.is_message(content) or file.suffix == ".msg":
        yield outlook.read_message_part(file, content)
        return
    if "EncryptedPackage".encode("utf-16-le") in content:
        raise UnreadableError(PASSWORD_MESSAGE)
    if "Workbook\0".encode("utf-16-le") not in content or "WordDocument".encode("utf-16-le") in content:
        raise UnreadableError(_UNSUPPORTED_FORMAT_MESSAGE)
    from scattergather.readers.formats.workbook import read_sheets

    yield from read_sheets(file, content, "XLS")
