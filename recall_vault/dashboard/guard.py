"""Who may read the vault: this machine's user, from this page, and nobody else."""

import secrets
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ADDRESS = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """The token travels in the URL. A cookie would also go to every other port of this machine."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(24)
        self._ticket = ""

    @property
    def url(self) -> str:
        return f"http://{ADDRESS}:{self.port}/?token={self.token}"

    def url_for_one_visit(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        self._ticket = secrets.token_urlsafe(24)
        return f"http://{ADDRESS}:{self.port}/?ticket={self._ticket}"

    def has_token(self, request: HTTPConnection) -> bool:
        return _is_same(request.query_params.get("token", ""), self.token)

    def intercept(self, request: HTTPConnection) -> Response | None:
        """The answer to a request that goes no further."""
        host = request.headers.get("host", "").lower()
        if host.removesuffix(f":{self.port}") not in (ADDRESS, "localhost"):
            return _refusal(403, f"The dashboard answers only as {ADDRESS}:{self.port}.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "The dashboard answers only its own page.")
        if self._ticket and _is_same(request.query_params.get("ticket", ""), self._ticket):
            self._ticket = ""
            return RedirectResponse(f"/?{urlencode({'token': self.token})}", 303)
        path = request.scope["path"]
        if path != "/" and not path.startswith("/static/") and not self.has_token(request):
            return _refusal(401, "The token is missing or old. Open the URL that `recall-vault ui` printed.")
        return None

    def guarding(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    MutableHeaders(scope=message).update(_HEADERS)
                await send(message)

            await (self.intercept(HTTPConnection(scope)) or app)(scope, receive, send_with_headers)

        return guarded


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
