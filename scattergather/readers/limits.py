"""Size and depth limits for input files."""

MB = 1 << 20
GB = 1 << 30

MAX_FILE_BYTES = 20 * GB
# For formats that are parsed in memory: JSON, BibTeX, Zotero RDF, PDF, EPUB and office files.
MAX_IN_MEMORY_FILE_BYTES = 1 * GB
MAX_MESSAGE_BYTES = 200 * MB
MAX_RECORD_CHARACTERS = 20_000_000
MAX_DOCUMENT_MARKUP_BYTES = 200 * MB  # Of one DOCX, PPTX, ODT, EPUB or RTF file.
MAX_RTF_CHARACTERS = 60_000_000  # Without pictures. Its parser is pure Python.
MAX_JSON_DEPTH = 250  # Close to orjson's serialization limit.
MAX_SHEET_CELLS = 100_000_000
MAX_SPARSE_SHEET_CELLS = 20_000_000
MAX_SHEET_SPARSITY = 50  # Cells per filled cell, above MAX_SPARSE_SHEET_CELLS.
MAX_OCR_PAGES = 500

MAX_ARCHIVE_DEPTH = 5
MAX_ARCHIVE_MEMBERS = 1_000_000
MAX_UNPACKED_BYTES = 50 * GB
# Typical compression ratios: text 4, verbose XML 40, a decompression bomb 1,000.
MAX_COMPRESSION_RATIO = 200
RATIO_EXEMPT_BYTES = 256 * MB


def format_byte_size(size: int) -> str:
    return f"{size / GB:.3g} GB" if size >= GB else f"{size / MB:.0f} MB"


def format_record_length_error() -> str:
    return f"The record is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters."


def format_markup_size_error() -> str:
    return f"Its markup is larger than the limit of {format_byte_size(MAX_DOCUMENT_MARKUP_BYTES)}."


def format_nesting_error() -> str:
    return f"The record is nested more deeply than the limit of {MAX_JSON_DEPTH} levels."
