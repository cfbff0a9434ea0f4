"""The dashboard's routes: the page, and its data under `/api/`."""

import json
import mimetypes
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from recall_vault.dashboard import markup
from recall_vault.dashboard.guard import Access
from recall_vault.dashboard.live import Live
from recall_vault.errors import VaultError
from recall_vault.vault.api import Vault
from recall_vault.vault.core import Result
from recall_vault.vault.ids import UnknownMemory

_STATIC = Path(__file__).with_name("static")


def create(vault: Vault, access: Access, live: Live, *, is_demo: bool) -> ASGIApp:
    # Windows takes these from its registry, where a script is often plain text, which browsers refuse to run.
    for kind, suffix in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
        mimetypes.add_type(kind, suffix)

    def page(request: Request) -> Response:
        """It holds nothing of the vault, and without the token it says where to get one."""
        return HTMLResponse((_STATIC / "index.html").read_bytes(), 200 if access.has_token(request) else 401)

    def graph(query: QueryParams) -> Result:
        options = {name: query.get(name, "") for name in ("project", "tag", "type", "since")}
        return vault.graph(**options) | {"demo": is_demo}

    def search(query: QueryParams) -> Result:
        return vault.explained_search(
            query.get("q", ""),
            project=query.get("project"),
            tags=query.get("tag"),
            type=query.get("type"),
            known_at=query.get("at"),
            include_superseded=bool(query.get("all")),
            include_archived=bool(query.get("all")),
        )

    def memory(query: QueryParams) -> Result:
        details = vault.memory(query.get("key", ""))
        return details | {"body": markup.tree(details.pop("text"), details.pop("wikilinks"), details.get("title", ""))}

    async def events(request: Request) -> Response:
        async def stream() -> AsyncIterator[str]:
            async for _ in live.changes():
                yield "retry: 1000\ndata: changed\n\n"

        return StreamingResponse(stream(), media_type="text/event-stream")

    routes = [
        Route("/", page),
        Mount("/static", StaticFiles(directory=_STATIC)),
        Route("/api/events", events),
        _data("graph", graph),
        _data("search", search),
        _data("memory", memory),
        _data("curves", lambda _: vault.curves()),
        _data("conversations", lambda _: vault.conversations()),
        _data("conversation", lambda query: vault.conversation(query.get("id", ""))),
    ]
    return access.guarding(Starlette(routes=routes))


def _data(name: str, answer: Callable[[QueryParams], Result]) -> Route:
    def endpoint(request: Request) -> Response:
        try:
            status, result = 200, answer(request.query_params)
        except VaultError as error:
            status, result = 404 if isinstance(error, UnknownMemory) else 400, {"error": str(error)}
        # Escaped to ASCII, since a file's name need not be valid Unicode.
        return Response(json.dumps(result, separators=(",", ":")), status, media_type="application/json")

    return Route(f"/api/{name}", endpoint)
