"""PDF files. Image-only pages are recognized with Tesseract, if it is installed."""

import re
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from os import environ

import pypdfium2
import pypdfium2.raw

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.hyphenation import join_pages
from scattergather.readers.formats.interface import FilePart, build_document_part
from scattergather.readers.formats.plain import infer_title
from scattergather.readers.records import PASSWORD_MESSAGE, UnreadableError

_PDFIUM_LOCK = threading.Lock()  # The library is not thread-safe.
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_CONTROL_CHARACTERS = re.compile("[\0\x01\x03-\x08\x0b-\x1f]")  # U+0002 marks a hyphen.
# A scanned page may still have a stamp or a page number as text.
_MIN_PAGE_CHARACTERS = 20
_DOTS_PER_POINT = 250 / 72
_MAX_IMAGE_SIDE_PIXELS = 4000
_OCR_TIMEOUT_SECONDS = 120


def read_parts(file: InputFile) -> Iterator[FilePart]:
    with _PDFIUM_LOCK, closing(_open_pdf(file)) as document:
        metadata = document.get_metadata_dict()
        pages, unread_count = _extract_page_texts(document, file.is_layout_only)
    text = join_pages(pages)
    fields = {
        "title": infer_title(text, metadata["Title"]),
        "text": text,
        "authors": metadata["Author"],
        "subjects": metadata["Keywords"],
        "date": metadata["CreationDate"].removeprefix("D:")[:8],
        "pages": len(pages),
    }
    remedy = (
        "Run it through an OCR program" if shutil.which("tesseract") else "Install Tesseract to read scans"
    )
    problem = f"has no text on {unread_count} of its {len(pages)} pages" if text else "has no text"
    yield build_document_part(
        file,
        "PDF",
        fields,
        [f"{problem}. {remedy}, then import it again."] if unread_count or not text else [],
    )


def _open_pdf(file: InputFile) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(file.read_bytes())
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise UnreadableError(PASSWORD_MESSAGE) from None
        raise UnreadableError("The PDF is damaged or cut short, and cannot be opened.") from None


def _extract_page_texts(document: pypdfium2.PdfDocument, is_layout_only: bool) -> tuple[list[str], int]:
    """Return the text of each page, and the number of scanned pages that were not recognized."""
    pages: list[str] = []
    scanned_count = unread_count = character_count = 0
    for number in range(min(len(document), 1) if is_layout_only else len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text_page:
            text = text_page.get_text_range().replace("\r\n", "\n")
            if len(text.strip()) < _MIN_PAGE_CHARACTERS and not is_layout_only and _has_image(page):
                scanned_count += 1
                ocr_text = _run_ocr(page) if scanned_count <= limits.MAX_OCR_PAGES else None
                unread_count += ocr_text is None
                text = max(text, ocr_text or "", key=len)
        pages.append(_CONTROL_CHARACTERS.sub(" ", text).translate(_LIGATURES).strip())
        character_count += len(text)
        if character_count > limits.MAX_RECORD_CHARACTERS:
            raise UnreadableError(limits.format_record_length_error())
    return pages, unread_count


def _has_image(page: pypdfium2.PdfPage) -> bool:
    return any(True for _ in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))


def _run_ocr(page: pypdfium2.PdfPage) -> str | None:
    if not (program := shutil.which("tesseract")):
        return None
    scale = min(_DOTS_PER_POINT, _MAX_IMAGE_SIDE_PIXELS / max(*page.get_size(), 1))
    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
        image = b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
    try:
        return _run_command([program, "stdin", "stdout", "-l", _select_ocr_languages(program)], image)
    except OSError, subprocess.SubprocessError:
        return None


@cache
def _select_ocr_languages(program: str) -> str:
    """Return the installed Tesseract languages, or "eng" if more than 4 would make OCR slow."""
    installed = [name for name in _run_command([program, "--list-langs"]).splitlines()[1:] if name != "osd"]
    return "+".join(installed) if len(installed) <= 4 else "eng"


def _run_command(command: list[str], image: bytes = b"") -> str:
    environment = {**environ, "OMP_THREAD_LIMIT": "1"}
    process = subprocess.run(
        command, input=image, capture_output=True, check=True, timeout=_OCR_TIMEOUT_SECONDS, env=environment
    )
    return process.stdout.decode(errors="replace")
