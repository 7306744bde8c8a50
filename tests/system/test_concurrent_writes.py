"""A precondition's check and its write are atomic, on SQLite and on PostgreSQL."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

WRITER_COUNT = 6


def test_exactly_one_of_several_writers_with_the_same_etag_succeeds(site):
    headers = {"Authorization": f"Bearer {site.get_token()}", "Content-Type": "application/json"}

    def write_name(method, path, etag, name):
        body = json.dumps({"name": name}).encode()
        return site.request(method, f"/api/v1{path}", body, headers | {"If-Match": etag})[0]

    step = site.create_first_step("shelf")
    tree = site.call_api("POST", "/collections/shelf/trees", {"name": "Contended"})
    tagging = site.call_api("POST", "/collections/shelf/tags", {"name": "Contended", "ids": ["doc-0"]})
    for method, path in [
        ("PATCH", "/collections/shelf"),
        ("PATCH", f"/collections/shelf/tags/{tagging['tag']}"),
        ("PATCH", f"/trees/{tree['id']}"),
        ("PATCH", f"/steps/{step['id']}/branch"),
        ("PUT", f"/steps/{step['id']}/clusters/0/name"),
    ]:
        etag = site.request("GET", f"/api/v1{path}", headers=headers)[1]["ETag"]
        names = [f"Writer {index}" for index in range(WRITER_COUNT)]
        with ThreadPoolExecutor(WRITER_COUNT) as pool:
            statuses = dict(zip(names, pool.map(partial(write_name, method, path, etag), names), strict=True))
        [winner] = [name for name, status in statuses.items() if status != 412]
        assert site.call_api("GET", path)["name"] == winner
