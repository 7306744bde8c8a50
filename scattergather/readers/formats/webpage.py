"""Web pages: the main text, without menus and footers."""

import re
import warnings
from collections.abc import Iterator

import lxml.html
from lxml import etree

from scattergather.readers import limits
from scattergather.readers.files import InputFile
from scattergather.readers.formats.interface import Fields, FilePart, build_document_part
from scattergather.readers.formats.plain import infer_title
from scattergather.readers.values import normalize_text

_META_NAMES = {
    "authors": ("citation_author", "dc.creator", "author"),
    "date": ("citation_publication_date", "citation_date", "dc.date", "article:published_time", "date"),
    "source": ("citation_journal_title", "og:site_name"),
    "subjects": ("keywords", "dc.subject"),
    "doi": ("citation_doi",),
    "url": ("og:url",),
    "description": ("description", "og:description"),
}
_HEAD_ELEMENTS = ("title", "meta", "link", "base", "style", "script")
_BLOCK_ELEMENTS = ("p", "div", "li", "tr", "pre", "blockquote", "section", "h1", "h2", "h3", "h4", "h5", "h6")
# Main-text extraction is unreliable for pages with fewer characters.
_MIN_EXTRACTION_LENGTH = 250


def read_parts(file: InputFile) -> Iterator[FilePart]:
    markup = file.read_text(5 * limits.MAX_RECORD_CHARACTERS)
    page = _parse_html(markup)
    meta: dict[str, list[str]] = {}
    for element in page.iter("meta"):
        name = element.get("name") or element.get("property") or ""
        meta.setdefault(name.lower(), []).append(normalize_text(element.get("content", "")))
    fields: Fields = {
        standard_name: next(("; ".join(meta[name]) for name in names if name in meta), "")
        for standard_name, names in _META_NAMES.items()
    }
    fields["authors"] = fields["authors"].split("; ")
    fields["language"] = page.get("lang", "")
    text = extract_visible_text(markup)
    title = normalize_text(page.findtext("head/title") or "")
    if len(text) > _MIN_EXTRACTION_LENGTH and not file.is_layout_only:
        text = _extract_main_text(page) or text
    title = title or infer_title(text)
    yield build_document_part(
        file, "HTML", {**fields, "title": title, "text": text}, [] if text else ["has no text."]
    )


def _extract_main_text(page: lxml.html.HtmlElement) -> str:
    with warnings.catch_warnings(action="ignore"):  # It warns about proxies; nothing is downloaded.
        import trafilatura

    lines = (trafilatura.extract(page, include_comments=False, fast=True) or "").split("\n")
    # trafilatura renders tables with pipes and dashes.
    plain_lines = (re.sub(r"\|(?:-{3,})?", " ", line) if line.startswith("|") else line for line in lines)
    return "\n\n".join(filter(None, map(normalize_text, plain_lines)))


def extract_visible_text(markup: str) -> str:
    page = _parse_html(" ".join(markup.split()))
    etree.strip_elements(page, "head", "script", "style", "template", "noscript", with_tail=False)
    for element in page.iter(*_BLOCK_ELEMENTS, "br", "td", "th"):
        separator = "\n\n" if element.tag in _BLOCK_ELEMENTS else "\n" if element.tag == "br" else " "
        element.tail = separator + (element.tail or "")
        if element.tag in _BLOCK_ELEMENTS:
            element.text = separator + (element.text or "")
    lines = "\n".join(map(normalize_text, page.text_content().split("\n")))
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def _parse_html(markup: str) -> lxml.html.HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, huge_tree=True)
    sanitized = re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", markup)
    try:
        page = lxml.html.document_fromstring(sanitized.encode(errors="replace"), parser)
    except etree.ParserError:  # The page has only comments or whitespace.
        return lxml.html.document_fromstring("<html></html>")
    # On a page with no <body> tag, the parser leaves elements such as <article> in the head.
    if misplaced_elements := [
        element for element in page.iterfind("head/*") if element.tag not in _HEAD_ELEMENTS
    ]:
        body = page.find("body")
        (etree.SubElement(page, "body") if body is None else body)[:0] = misplaced_elements
    return page
