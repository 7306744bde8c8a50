"""Column names used by common database exports, in several languages, in order of preference."""

from scattergather.readers.mapping import FieldMap, normalize_field_name


def parse_name_keys(text: str) -> tuple[str, ...]:
    return tuple(map(normalize_field_name, text.split(",")))


COMMON_NAMES = FieldMap(
    id=parse_name_keys(
        "id, _id.$oid, document id, doc id, record id, article id, paper id, item id, post id, "
        "message id, tweet id, ticket id, uuid, guid, uid, eid, ut (unique wos id), pmid, central id, "
        "lens id, pui, docno, идентификатор"
    ),
    doi=parse_name_keys("doi, doi link, doi url, ids.doi, externalIds.doi, dc.identifier.doi"),
    local_id=parse_name_keys(
        "pubmed id, accession number, identifier, dc.identifier.uri, key, citation key, (internal) id, handle"
    ),
    title=parse_name_keys(
        "title, article title, document title, paper title, primary title, item title, book title, "
        "headline, title.rendered, titel, titre, título, titolo, tytuł, název, otsikko, başlık, "
        "überschrift, заголовок, название, заглавие, τίτλος, عنوان, العنوان, כותרת, शीर्षक, 标题, 標題, "
        "题名, 题目, 篇名, タイトル, 題名, 제목, judul, betreff, display name, original title, ti"
    ),
    text=parse_name_keys(
        "text, abstract, abstract note, abstract text, full text, body, body text, content, contents, "
        "content.rendered, selftext, notes abstract, description.abstract, texte, texto, testo, tekst, "
        "teksti, volltext, inhalt, contenu, contenido, conteúdo, contenuto, inhoud, treść, metin, текст, "
        "аннотация, содержание, نص, النص, 正文, 内容, 內容, 文本, 本文, 摘要, 抄録, 要旨, 본문, 내용, "
        "초록, zusammenfassung, résumé, resumen, resumo, riassunto, samenvatting, streszczenie, "
        "description, beschreibung, descripción, descrição, descrizione, beschrijving, описание, "
        "summary, original abstract, ab"
    ),
    authors=parse_name_keys(
        "authors, author, author(s), author names, author full names, first authors, authorships, "
        "creator, creators, authorships.author.display_name, contributor.author, "
        "author.name, byline, autor, autoren, "
        "autores, autori, autore, auteur, auteurs, verfasser, автор, авторы, 作者, 著者, 저자"
    ),
    date=parse_name_keys(
        "date, publication date, date of publication, published date, date published, pub date, "
        "published, published at, date issued, issued, issued.date-parts, issued.raw, issued.literal, "
        "datum, fecha, data, дата, 日期, 日付, 날짜, year, publication year, published year, pub year, "
        "jahr, erscheinungsjahr, année, año, ano, anno, jaar, rok, год, 年份, 年, created at, created, "
        "create date, date created, created utc, datetime, timestamp, posted, sent"
    ),
    source=parse_name_keys(
        "source title, journal, journal title, journal name, journal/book, publication title, "
        "container-title, primary_location.source.display_name, source, publication, venue, booktitle, "
        "zeitschrift, quelle, revue, revista, fuente, источник, журнал, 来源"
    ),
    subjects=parse_name_keys(
        "subjects, subject, subject terms, subject headings, keywords, keyword, author keywords, "
        "index keywords, keywords plus, mesh terms, mesh headings, descriptors, ieee terms, manual tags, "
        "automatic tags, keywords.display_name, schlagwörter, schlagworte, stichwörter, mots-clés, "
        "palabras clave, palavras-chave, parole chiave, trefwoorden, ключевые слова, 关键词, キーワード"
    ),
    language=parse_name_keys(
        "language, lang, language of original document, sprache, langue, idioma, lingua, taal, язык"
    ),
    url=parse_name_keys(
        "url, link, permalink, plink, uri, web url, pdf link, primary_location.landing_page_url"
    ),
    is_table=True,
)

# Ambiguous names: the column's values must confirm that it is a title or a text.
POSSIBLE_TITLE_NAMES = parse_name_keys(
    "subject, name, heading, question, summary, objet, asunto, nom, nombre, nome, 名前, 名称"
)
POSSIBLE_TEXT_NAMES = parse_name_keys(
    "message, comment, comments, review, response, answer, feedback, post, tweet, article, document, "
    "story, sentence, paragraph, passage, transcript, snippet, notes, note, kommentar, commentaire, "
    "comentario"
)
# A much longer column takes precedence over a column with one of these names.
SUMMARY_NAMES = parse_name_keys("summary, description")
# Substrings of the names of columns that are long but are not document text.
NON_TEXT_NAME_PARTS = (
    "affiliation",
    "address",
    "reference",
    "citation",
    "author",
    "funding",
    "copyright",
    "licen",
)

PROSE_NAMES = frozenset({*COMMON_NAMES.title, *COMMON_NAMES.text})
KNOWN_NAMES = frozenset(COMMON_NAMES.get_known_names() | {*POSSIBLE_TITLE_NAMES, *POSSIBLE_TEXT_NAMES})
