"""GitHub's OAuth and an OpenID Connect provider in one, which signs in `person` without asking."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "sheriff-client", "the-client's-secret"


class IdentityProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.codes, self.tokens = {}, {}
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.person, self.audience, self.is_down = None, CLIENT, False  # With no person, the user cancels.

    @property
    def environment(self):
        settings = {"CLIENT_ID": CLIENT, "SECRET": SECRET, "URL": self.url}
        return {f"SHERIFF_{kind}_{name}": value for kind in ("GITHUB", "OIDC") for name, value in settings.items()}

    def discovery(self):
        paths = {"authorization": "login/oauth/authorize", "token": "login/oauth/access_token", "userinfo": "userinfo"}
        endpoints = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in paths.items()}
        return {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **endpoints}

    def authorize(self, query):
        code = secrets.token_hex()
        self.codes[code] = (self.person, query)
        outcome = {"code": code} if self.person else {"error": "access_denied"}
        return f"{query['redirect_uri']}?{urlencode({'state': query['state'], **outcome})}"

    def exchange(self, form):
        person, asked = self.codes.pop(form["code"], (None, {}))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest()).decode()
        is_proven = asked.get("code_challenge") in (None, proof.rstrip("="))
        if not (person and is_proven and (form["client_id"], form["client_secret"]) == (CLIENT, SECRET)):
            return 400, {"error": "invalid_grant"}
        self.tokens[token := secrets.token_hex()] = person
        answer = {"access_token": token, "token_type": "bearer"}
        if "openid" in asked["scope"]:
            claims = {"iss": self.url, "aud": self.audience, "sub": str(person["id"]), "exp": time.time() + 60}
            answer["id_token"] = jwt.encode(claims, self.key, "RS256")
        return 200, answer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, provider = urlsplit(self.path), self.server
        person = provider.tokens.get(self.headers.get("Authorization", "").partition(" ")[2])
        if provider.is_down:
            self.answer(503, {})
        elif url.path == "/.well-known/openid-configuration":
            self.answer(200, provider.discovery())
        elif url.path == "/login/oauth/authorize":
            self.answer(302, {}, Location=provider.authorize(dict(parse_qsl(url.query, keep_blank_values=True))))
        elif person and url.path == "/api/v3/user":
            self.answer(200, person)
        elif person and url.path == "/userinfo":
            self.answer(
                200, {"sub": str(person["id"]), "preferred_username": person["login"], "email": person["email"]}
            )
        else:
            self.answer(404, {})

    def do_POST(self):
        self.answer(
            *self.server.exchange(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))
        )

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
