"""Who may speak to the server. Binding to loopback keeps out neither web pages nor other users."""

import hmac
import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may arrive from another. Other names may be an attacker's, rebound.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    # CodeMirror writes its own style sheet. Nothing else may be inline, and nothing remote.
    "content-security-policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    """Checks the Host, Origin and token of every request, and trades the token for a cookie."""

    def __init__(self, app: ASGIApp, token: str, port: int):
        self._app, self._token = app, token
        self._cookie = f"tutelage-{port}"  # a host's ports share their cookies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        in_address = self._is_token(request.query_params.get("token"))
        refusal = self._refusal(request, in_address)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if in_address and not refusal:
                    cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", cookie)
            await send(message)

        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request, in_address: bool) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not _LOOPBACK.fullmatch(host):
            return "This page answers only at localhost."
        if origin not in (None, f"http://{host}"):
            return "Another page may not use this one."
        if in_address:
            return None
        if not self._is_token(request.cookies.get(self._cookie)):
            return "Open the whole address that `tutelage watch` printed, with its token."
        if origin is None and request.method not in ("GET", "HEAD"):
            return "A command that relies on the cookie must name its Origin."
        return None

    def _is_token(self, offered: str | None) -> bool:
        return hmac.compare_digest((offered or "").encode(errors="replace"), self._token.encode())
