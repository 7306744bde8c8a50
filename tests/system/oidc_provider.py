"""A fake OpenID Connect provider: the authorization code flow with PKCE, for the user in `identity`."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET = "scattergather", "known to both"


class OidcRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            parameters, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.grants[code] = parameters, provider.identity
            self.send_json(
                302,
                Location=(
                    f"{parameters['redirect_uri']}?{urlencode({'code': code, 'state': parameters['state']})}"
                ),
            )
        elif url.path == "/userinfo":
            self.send_json(200, provider.tokens[self.headers["Authorization"].removeprefix("Bearer ")])
        elif url.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            self.send_json(200, {"keys": [{**key, "kid": "1"}]})
        elif url.path == "/.well-known/openid-configuration":
            paths = {"issuer": "", "authorization_endpoint": "/authorize", "token_endpoint": "/token"}
            paths |= {"userinfo_endpoint": "/userinfo", "jwks_uri": "/keys"}
            self.send_json(200, {name: provider.url + path for name, path in paths.items()})
        else:
            self.send_json(404)

    def do_POST(self):
        provider, form = (
            self.server,
            dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())),
        )
        parameters, identity = provider.grants.pop(form["code"])
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
        credentials = form["client_id"], form["client_secret"], form["redirect_uri"], challenge.rstrip("=")
        if credentials != (
            CLIENT_ID,
            CLIENT_SECRET,
            parameters["redirect_uri"],
            parameters["code_challenge"],
        ):
            return self.send_json(400, {"error": "invalid_grant"})
        now, token = int(time.time()), secrets.token_hex()
        # As in Microsoft Entra ID, optional claims are only in the ID token.
        provider.tokens[token] = {name: value for name, value in identity.items() if name != "xms_edov"}
        claims = {"iss": provider.url, "aud": CLIENT_ID, "iat": now, "exp": now + 300, **identity}
        private_key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key, as_dict=True)
        id_token = jwt.encode(claims, jwt.PyJWK(private_key), "RS256", {"kid": "1"})
        return self.send_json(200, {"access_token": token, "token_type": "Bearer", "id_token": id_token})

    def send_json(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def run_oidc_provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), OidcRequestHandler) as provider:
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        provider.key, provider.grants, provider.tokens = rsa.generate_private_key(65537, 2048), {}, {}
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        yield provider
        provider.shutdown()
