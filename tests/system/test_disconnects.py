import socket
import time

from tests import samples
from tests.live_site import Site


def send_request(site, path):
    connection = socket.create_connection(("127.0.0.1", site.port))
    headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {site.get_token()}"
    connection.sendall(f"GET /api/v1{path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


def test_closed_connections_and_shutdown_log_no_error(tmp_path):
    with Site(tmp_path) as site:
        site.upload("shelf", samples.generate_records())
        site.create_first_step("shelf")
        for delay_milliseconds in range(0, 40, 2):
            for path in ("/sessions/1/events", "/steps/1/profiles", "/steps/1/export?format=csv"):
                with send_request(site, path):
                    time.sleep(delay_milliseconds / 1000)
        open_stream = send_request(site, "/sessions/1/events")
        assert open_stream.recv(12) == b"HTTP/1.1 200"
    open_stream.close()
    assert site.process.returncode == 0
    assert "Traceback" not in site.log and "ERROR" not in site.log
