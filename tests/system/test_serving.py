"""`serve`, with real worker processes."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil

from tests import samples
from tests.live_site import wait_until


def test_a_new_site_denies_anonymous_access(site):
    status, headers, body = site.request("GET", "/collections/shelf")
    assert (status, b"<h1>Sign in</h1>" in body) == (200, True)
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert site.request("GET", "/api/v1/collections")[0] == 401
    assert site.request("GET", "/healthz", headers={"Host": "elsewhere.example"})[0] == 400
    [web] = site.list_child_processes("web")
    assert {connection.laddr.ip for connection in web.net_connections() if connection.status == "LISTEN"} == {
        "127.0.0.1"
    }
    assert site.request("POST", "/api/v1/sessions", b"", {"Content-Length": str(10**9)})[0] == 413
    assert "/sign-in/" in site.log


def test_only_an_authenticated_account_can_upload_files(site):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    status, _, body = site.request("POST", "/imports", b"", {**headers, "Content-Length": str(10**7)})
    assert (status, json.loads(body)["detail"]) == (413, "Sign in to upload files.")

    with httpx2.Client(trust_env=False) as browser:
        browser.get(site.create_sign_in_link())
        files = {"files": ("large.txt", b"owl " * 10**6)}
        assert browser.post(f"{site.url}/nowhere", files=files).status_code == 404


def test_the_log_holds_no_secret_of_a_rejected_request(site):
    link = site.call_api("POST", "/invitations", {})["url"].removeprefix(site.url)
    assert site.request("POST", link, b"")[0] == 403
    assert "/invitations/" in site.log and link not in site.log


def test_concurrent_duplicate_requests_create_one_step(site):
    first = site.create_first_step("shelf")
    headers = {"Authorization": f"Bearer {site.get_token()}", "Idempotency-Key": "once"}

    def send_gather(_):
        return site.request("POST", f"/api/v1/steps/{first['id']}/gather", b'{"clusters": [0, 1]}', headers)

    with ThreadPoolExecutor(6) as pool:
        [step_id] = {json.loads(body)["id"] for _, _, body in pool.map(send_gather, range(6))}
    assert site.wait_for_step(step_id)["size"] == 30
    assert len(site.call_api("GET", f"/sessions/{first['session']}")["steps"]) == 2


def test_a_worker_killed_during_an_import_is_replaced_and_nothing_is_added_twice(site):
    site.call_api("POST", "/collections", {"name": "Large", "slug": "large"})
    import_id = site.start_import("large", samples.generate_records(per_topic=2500))
    wait_until(lambda: site.call_api("GET", f"/imports/{import_id}")["activity"].endswith("000 records read"))
    site.list_child_processes("bulk")[0].kill()
    assert site.call_api("GET", "/collections/large")["size"] == 0

    counts = site.call_api("GET", f"/imports/{import_id}?wait=90")["counts"]
    assert (counts["added"], sum(counts.values())) == (20_000, 20_000)
    assert site.call_api("GET", "/collections/large/documents?query=id:doc-7")["total"] == 1


def test_a_worker_killed_during_a_scatter_is_replaced_and_the_step_completes(site):
    [worker] = site.list_child_processes("scatter")
    initial_cpu_seconds = sum(worker.cpu_times()[:2])
    slow_request = {"collection": "large", "groups": 100, "options": {"method": "agglomerative"}}
    step_id = site.call_api("POST", "/sessions", slow_request)["step"]
    wait_until(lambda: sum(worker.cpu_times()[:2]) > initial_cpu_seconds + 0.06)
    worker.kill()
    assert site.call_api("GET", f"/steps/{step_id}")["status"] == "pending"

    finished = site.wait_for_step(step_id)
    assert (finished["status"], sum(cluster["size"] for cluster in finished["clusters"])) == ("done", 20_000)


def test_stopping_serve_stops_every_process(site):
    children = site.list_child_processes()
    assert len(children) == 3
    # SIGINT on the embedded setup; otherwise SIGKILL, which allows no cleanup.
    is_graceful = not site.environment["REDIS_URL"]
    site.process.send_signal(signal.SIGINT if is_graceful else signal.SIGKILL)
    assert site.process.wait(20) == (0 if is_graceful else -signal.SIGKILL)
    wait_until(lambda: not any(map(_is_alive, children)), 10)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
