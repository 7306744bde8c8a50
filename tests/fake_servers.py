"""Fake OAI-PMH and OpenAlex servers on loopback, which paginate, throttle, fail and return empty lists."""

import json
import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

API_KEY = "stand-in-key-7f3a91"


class FakeServer:
    """`failures` maps a 0-based request index to the (status, headers, body) that replaces its response."""

    def __init__(self):
        self.requests, self.failures = [], {}
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_answer(dict(parse_qsl(urlsplit(self.path).query)))

            def do_POST(self):
                self.send_answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

            def send_answer(self, parameters):
                failure = server.failures.pop(len(server.requests), None)
                server.requests.append(parameters)
                status, headers, body = failure or server.handle_request(parameters, self)
                self.send_response(status)
                for name, value in {"Content-Length": len(body.encode()), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def queue_failures(self, *failures, after=0):
        """Return `failures` as the next responses, skipping the first `after` requests."""
        self.failures |= dict(enumerate(failures, len(self.requests) + after))


class FakeRepository(FakeServer):
    """An OAI-PMH repository. Each record has `id`, `title`, `text` and `shelf`, which is its set."""

    def __init__(self, records, page_size=10, has_seconds=True):
        super().__init__()
        self.page_size, self.has_seconds = page_size, has_seconds
        self.records = {record["id"]: {"stamp": "2020-01-01T00:00:00Z", **record} for record in records}
        self.tokens = {}

    def update_record(self, record_id, **fields):
        self.records[record_id] = {
            **self.records.get(record_id, {"id": record_id}),
            "stamp": _format_current_time(),
            **fields,
        }

    def handle_request(self, parameters, _):
        body = getattr(self, f"_{parameters['verb'].lower()}")(parameters)
        return (
            200,
            {},
            render_envelope(body if body.startswith("<error") else _render_element(parameters["verb"], body)),
        )

    def _identify(self, _):
        granularity = "YYYY-MM-DDThh:mm:ssZ" if self.has_seconds else "YYYY-MM-DD"
        return _render_element("deletedRecord", "persistent") + _render_element("granularity", granularity)

    def _listmetadataformats(self, _):
        formats = {"oai_dc": "http://www.openarchives.org/OAI/2.0/oai_dc/", "other": "urn:other"}
        return "".join(
            _render_element(
                "metadataFormat",
                _render_element("metadataPrefix", prefix) + _render_element("metadataNamespace", namespace),
            )
            for prefix, namespace in formats.items()
        )

    def _listsets(self, parameters):
        specs = sorted({record["shelf"] for record in self.records.values()})
        sets = [
            _render_element(
                "set", _render_element("setSpec", spec) + _render_element("setName", spec.title())
            )
            for spec in specs
        ]
        return self._render_page(parameters, sets, 3, "noSetHierarchy")

    def _listrecords(self, parameters):
        if "resumptionToken" in parameters:
            return self._render_page(parameters, [], self.page_size, "")
        since = parameters.get("from", "")
        if since and not re.fullmatch(r"\d{4}-\d\d-\d\d" + r"(T\d\d:\d\d:\d\dZ)?" * self.has_seconds, since):
            return render_error("badArgument")
        if parameters.get("metadataPrefix") != "oai_dc":
            return render_error("cannotDisseminateFormat")
        matching_records = [
            _render_record(record)
            for record in self.records.values()
            if record["stamp"] >= since and parameters.get("set") in (None, record["shelf"])
        ]
        return self._render_page(parameters, matching_records, self.page_size, "noRecordsMatch")

    def _render_page(self, parameters, items, page_size, empty_error_code):
        start = 0
        if token := parameters.get("resumptionToken"):
            if set(parameters) != {"verb", "resumptionToken"}:
                return render_error("badArgument")
            if token not in self.tokens:
                return render_error("badResumptionToken")
            items, start = self.tokens[token]
        if not items:
            return render_error(empty_error_code)
        next_token = (
            f"{len(self.requests)}&at=+{start + page_size}/é" if start + page_size < len(items) else ""
        )
        self.tokens[next_token] = items, start + page_size
        token_element = (
            f'<resumptionToken completeListSize="{len(items)}">{escape(next_token)}</resumptionToken>'
        )
        return "".join(items[start : start + page_size]) + token_element


class FakeOpenAlex(FakeServer):
    """An OpenAlex API that returns the works containing any word of the search."""

    def __init__(self, records):
        super().__init__()
        self.records = list(records)

    def handle_request(self, parameters, request):
        if (authorization := request.headers.get("Authorization")) != f"Bearer {API_KEY}":
            return (
                401,
                {},
                json.dumps({"error": "Unauthorized", "message": f"Invalid key in {authorization}."}),
            )
        since = parameters.get("filter", "").removeprefix("from_publication_date:")
        page_size = int(parameters["per_page"])
        is_exact = "search.title_and_abstract.exact" in parameters
        search = parameters["search.title_and_abstract" + ".exact" * is_exact]
        if (
            urlsplit(request.path).path != "/works"
            or not 0 < page_size <= 100
            or ("*" in search and not is_exact)
        ):
            return 400, {}, json.dumps({"error": "Invalid query parameters error."})
        words = set(re.findall(r"\w+", search.partition(" NOT ")[0])) - {"AND", "OR"}
        works = [_build_work(item) for item in self.records if any(word in item["text"] for word in words)]
        works = [work for work in works if work["publication_date"] >= since]
        works.sort(key=lambda work: work["publication_date"], reverse=True)
        start = 0 if parameters["cursor"] == "*" else int(parameters["cursor"].strip("="))
        results = [
            {name: work[name] for name in parameters["select"].split(",")}
            for work in works[start : start + page_size]
        ]
        meta = {
            "count": len(works),
            "per_page": page_size,
            "next_cursor": f"{start + page_size}==" if results else None,
        }
        return 200, {}, json.dumps({"meta": meta, "results": results, "group_by": []})


def render_envelope(body):
    return (
        '<?xml version="1.0" encoding="UTF-8"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
        f"<responseDate>{_format_current_time()}</responseDate><request>stand-in</request>{body}</OAI-PMH>"
    )


def render_error(code):
    return f'<error code="{code}">As the protocol says.</error>'


def _format_current_time():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _render_element(name, content):
    return f"<{name}>{content}</{name}>"


def _render_record(record):
    header = _render_element("identifier", f"oai:test:{record['id']}") + _render_element(
        "datestamp", record["stamp"]
    )
    header += _render_element("setSpec", record["shelf"])
    if record.get("deleted"):
        return _render_element("record", f'<header status="deleted">{header}</header>')
    fields = _render_element("dc:title", escape(record["title"])) + _render_element(
        "dc:description", escape(record["text"])
    )
    metadata = (
        '<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/">{record.get("markup", fields)}</oai_dc:dc>'
    )
    return _render_element(
        "record", _render_element("header", header) + _render_element("metadata", metadata)
    )


def _build_work(record):
    positions = {}
    for position, word in enumerate(record["text"].split()):
        positions.setdefault(word, []).append(position)
    return {
        "id": f"https://openalex.org/W{record['id']}",
        "doi": None,
        "title": record["title"],
        "abstract_inverted_index": None if record.get("closed") else positions,
        "authorships": [{"author_position": "first", "author": {"id": "A1", "display_name": "First Author"}}],
        "publication_date": record.get("date", f"{record.get('year')}-06-01"),
        "primary_location": {
            "landing_page_url": None,
            "source": {"display_name": "The Journal of Long Names"},
        },
        "biblio": {"volume": "12", "issue": "3", "first_page": "45", "last_page": "67"},
        "language": "en",
        "type": "article",
    }
