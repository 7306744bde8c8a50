"""An SMTP server on loopback that requires STARTTLS and a password."""

import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.live_site import find_free_port


class MessageRecorder:
    def __init__(self):
        self.messages = []

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def check_credentials(server, session, envelope, mechanism, credentials):
    return AuthResult(success=tuple(credentials) == (b"site", b"p@ss word"), handled=False)


@contextmanager
def run_mail_server(directory):
    """Yield the environment variables that make a site use the server, and the list of received messages."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(directory / "authority.pem")
    recorder, port = MessageRecorder(), find_free_port()
    options = {"tls_context": context, "require_starttls": True, "auth_required": True, "ready_timeout": 60}
    controller = Controller(recorder, "127.0.0.1", port, authenticator=check_credentials, **options)
    controller.start()
    try:
        url = f"smtp+tls://site:p%40ss%20word@127.0.0.1:{port}"
        yield {"EMAIL_URL": url, "SSL_CERT_FILE": str(directory / "authority.pem")}, recorder.messages
    finally:
        controller.stop()
