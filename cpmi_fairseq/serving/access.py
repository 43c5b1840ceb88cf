"""Who may call the server: by the name they call it, where they call from, and their token."""

import base64
import hmac
import ipaddress
import os
import re

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.serving.failures import failure

TOKEN_VARIABLE = "CPMI_SERVE_TOKEN"
HEALTH_PATH = "/health"

_PORT = re.compile(r":\d*$")


class Access:
    """The rules for a server that listens on `host`. A token is asked for whenever there is one."""

    def __init__(self, host: str, token: str = "") -> None:
        self._is_local, self._token = _is_loopback(host), os.fsencode(token.strip())
        if not self._is_local and not self._token:
            raise CpmiError(f"listening on {host!r} needs a token; set {TOKEN_VARIABLE}")

    def refusal(self, path: str, headers: Headers) -> Response | None:
        # A web page can point its own name at loopback. Elsewhere the token keeps it out.
        if self._is_local and not _is_loopback(_PORT.sub("", headers.get("host", "")).strip("[]")):
            return failure(403, "the Host header must be localhost or a loopback address")
        # We serve no page, so any page that calls is another site's.
        if "origin" in headers or headers.get("sec-fetch-site", "none") != "none":
            return failure(403, "requests from web pages are refused")
        is_asked = self._token and path != HEALTH_PATH
        if is_asked and not hmac.compare_digest(_token_in(headers), self._token):
            return failure(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})
        return None

    def guarding(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            refusal = self.refusal(scope["path"], Headers(scope=scope))
            await (refusal or app)(scope, receive, send)

        return guarded


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _token_in(headers: Headers) -> bytes:
    """A bearer token, or a password: NeMo and promptfoo can be given a URL, but no header."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
