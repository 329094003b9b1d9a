"""GitHub's OAuth and an OpenID Connect provider in one, which signs in `person` without asking."""

import base64
import hashlib
import secrets
import time
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.fakes.server import Fake

CLIENT, SECRET = "sheriff-client", "the-client's-secret"


class IdentityProvider(Fake):
    def __init__(self):
        super().__init__()
        self.key = rsa.generate_private_key(65537, 2048)
        self.codes, self.tokens = {}, {}
        self.reset()

    def reset(self):
        self.person, self.audience, self.is_down = None, CLIENT, False  # With no person, the user cancels.

    @property
    def environment(self):
        settings = {"CLIENT_ID": CLIENT, "SECRET": SECRET, "URL": self.url}
        return {f"SHERIFF_{kind}_{name}": value for kind in ("GITHUB", "OIDC") for name, value in settings.items()}

    def answer(self, request):
        person = self.tokens.get(request.headers.get("Authorization", "").partition(" ")[2])
        match request.path:
            case _ if self.is_down:
                return 503, {}
            case "/.well-known/openid-configuration":
                return 200, self.discovery()
            case "/login/oauth/authorize":
                return 302, {}, {"Location": self.authorize(request.query)}
            case "/login/oauth/access_token":
                return self.exchange(request.body)
            case "/api/v3/user" if person:
                return 200, person
            case "/userinfo" if person:
                return 200, {"sub": str(person["id"]), "preferred_username": person["login"], "email": person["email"]}
        return 404, {}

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
        if "openid" in asked.get("scope", ""):
            claims = {"iss": self.url, "aud": self.audience, "sub": str(person["id"]), "exp": time.time() + 60}
            answer["id_token"] = jwt.encode(claims, self.key, "RS256")
        return 200, answer
