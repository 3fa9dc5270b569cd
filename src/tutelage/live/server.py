"""The web server. It runs in a thread of its own, and never touches the agent."""

import asyncio
import html
import secrets
import socket
import tempfile
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from tutelage.errors import TutelageError
from tutelage.live import messages
from tutelage.live.guard import Guard
from tutelage.live.messages import Inbox, UnavailableError

_PAGE = Path(__file__).parent / "page"
# Not `mimetypes`, which asks a Windows registry that often calls JavaScript plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".txt": "text/plain"}
_LARGEST_REQUEST = 256_000  # bytes
# The page pulls, so a client that stalls holds only its last reply. This bounds their number.
_MOST_CONNECTIONS = 128


class Server:
    """Serves the page on loopback while it is entered. Port 0 is any free one.

    Attributes:
        address: Where the page is, with the token that opens it.
        inbox: The page's messages, which a `Studio` answers.
    """

    def __init__(self, port: int = 0):
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError:
            raise TutelageError(
                f"Port {port} is in use or not allowed. Choose another, or leave the choice open."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host, port = self._socket.getsockname()
        token = secrets.token_hex(24)
        self.address = f"http://{host}:{port}/?token={token}"
        self.inbox = Inbox()
        self._files = {
            path.relative_to(_PAGE).as_posix(): path
            for path in _PAGE.rglob("*")
            if path.suffix in _TYPES
        }
        routes = [
            Route("/api/{kind}", self._relay, methods=["POST"]),
            Route("/{name:path}", self._file),
        ]
        config = uvicorn.Config(
            Guard(Starlette(routes=routes, max_body_size=_LARGEST_REQUEST), token, port),
            loop="asyncio",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="critical",
            access_log=False,
            proxy_headers=False,
            limit_concurrency=_MOST_CONNECTIONS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._thread.join(timeout=0.5)  # a stalled client could keep it for ever
        self._cleanup.close()

    def open_browser(self) -> None:
        """Open the page by way of a private file, as other users can read a command line."""
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tutelage-"))
        file = Path(folder, "open.html")
        file.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(self.address)}">')
        threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()

    async def _file(self, request: Request) -> Response:
        path = self._files.get(request.path_params["name"] or "index.html")
        return FileResponse(path, media_type=_TYPES[path.suffix]) if path else Response(None, 404)

    async def _relay(self, request: Request) -> Response:
        kind = messages.KINDS.get(request.path_params["kind"])
        if kind is None:
            return Response(None, 404)
        try:
            message = messages.read(kind, await request.json())
        except (ValueError, RecursionError) as error:
            return JSONResponse({"error": str(error)}, 400)
        try:
            reply = await asyncio.wrap_future(self.inbox.post(message))
        except UnavailableError as error:
            return JSONResponse({"error": str(error)}, 503)
        return Response(reply, media_type="application/json")
