"""The page's files and its requests.

They are plain requests, since Safari refuses a WebSocket to a certificate that it has warned of. The files hold nothing
private. All else needs the token that a log-in gives, in a header: there are no cookies for another site to borrow.
A viewer asks for an update only when it has shown the last, so a slow one gets fewer pictures and never a backlog.
"""

import asyncio
import time
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Struct

from edge.daemon.handle import Change, Command, DaemonHandle
from edge.daemon.recordings import Recordings
from edge.errors import SkintrackError, UnavailableError
from edge.web.access import AccessControl, Tokens
from edge.web.controls import BusyError, Controls, UnconfirmedError
from edge.web.feed import Feed

SESSION_S = 12 * 3600  # without a request, after which the password is asked for again
TICKET_S = 60  # within which the browser must begin a download, or take it up again
_MAX_BODY = 2048  # bytes
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, Safari's posts have no origin
    "Server": "skintrack",
    "X-Content-Type-Options": "nosniff",
}


class _Login(Struct):
    password: str


class _Order(Struct):
    command: Command


class _Named(Struct):
    name: str


class Site:
    """The routes and the guard before them, as the aiohttp `application`.

    Parameters:
        tls_only: whether to redirect whatever comes in the clear.
    """

    def __init__(self, handle: DaemonHandle, access: AccessControl, tls_only: bool) -> None:
        self._handle, self._access, self._tls_only = handle, access, tls_only
        self._feed, self._controls = Feed(handle), Controls(handle)
        self._sessions: Tokens[bool] = Tokens(SESSION_S)
        self._tickets: Tokens[tuple[str, Path]] = Tokens(TICKET_S)  # each for one session and one file
        static = Path(__file__).with_name("static")
        self._files = {f"/{path.name}": (_TYPES[path.suffix], path.read_bytes()) for path in static.glob("[!.]*")}
        self._files["/"] = self._files.pop("/index.html")
        public = [
            *(web.get(path, self._file) for path in self._files),
            web.post("/login", self._log_in),
            web.get("/download/{ticket}", self._download),
        ]
        private = [
            web.get("/update", self._update),
            web.get("/recordings", self._list),
            web.post("/command", self._command),
            web.post("/change", self._change),
            web.post("/ticket", self._ticket),
            web.post("/logout", self._log_out),
        ]
        self._public = {route.handler for route in public}
        self.application = web.Application(middlewares=[self._guard, _explain], client_max_size=_MAX_BODY)
        self.application.add_routes([*public, *private])
        self.application.on_response_prepare.append(_add_headers)

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not self._access.knows(host):
            advice = "Open this page by the device's address, or add this name to `names` under [web]."
            return web.Response(status=HTTPStatus.MISDIRECTED_REQUEST, text=advice)
        if self._tls_only and not request.secure:
            return web.Response(status=HTTPStatus.TEMPORARY_REDIRECT, headers={"Location": f"https://{host}/"})
        if refusal := request.match_info.http_exception:
            raise refusal
        if request.method == "POST" and not self._access.is_own(request.headers.get("Origin", ""), host):
            raise web.HTTPForbidden
        if request.match_info.handler not in self._public:
            # Even with no password there is a token, so that another site cannot so much as have a picture encoded.
            self._require_session(_token(request))
        return await handler(request)

    def _require_session(self, token: str) -> None:
        if not self._sessions.use(token, time.monotonic()):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Bearer"})

    async def _file(self, request: web.Request) -> web.Response:
        kind, body = self._files[request.path]
        return web.Response(body=body, content_type=kind, charset="utf-8")

    async def _log_in(self, request: web.Request) -> web.Response:
        attempt = msgspec.json.decode(await request.read(), type=_Login).password
        if refusal := self._access.admit(attempt, request.remote or "", time.monotonic()):
            return _json(refusal._asdict(), HTTPStatus.UNAUTHORIZED)
        return _json({"token": self._sessions.issue(True, time.monotonic()), "guarded": self._access.guarded})

    async def _log_out(self, request: web.Request) -> web.Response:
        self._sessions.revoke(_token(request))
        return _json({})

    async def _update(self, request: web.Request) -> web.Response:
        return web.Response(body=await self._feed.next(), content_type="application/json")

    async def _command(self, request: web.Request) -> web.Response:
        order = msgspec.json.decode(await request.read(), type=_Order)
        await self._controls.command(order.command, "confirmed" in request.query)
        return _json({})

    async def _change(self, request: web.Request) -> web.Response:
        change: Change = msgspec.json.decode(await request.read(), type=Change)
        await self._controls.change(change, "confirmed" in request.query)
        return _json({})

    async def _list(self, request: web.Request) -> web.Response:
        return _json(await asyncio.to_thread(self._recordings().listing))

    async def _ticket(self, request: web.Request) -> web.Response:
        """A browser's own download cannot send a header, and a recording is too large for a script to hold."""
        name = msgspec.json.decode(await request.read(), type=_Named).name
        self._controls.require_disarmed()
        path = await asyncio.to_thread(self._recordings().find, name)
        return _json({"url": f"download/{self._tickets.issue((_token(request), path), time.monotonic())}"})

    async def _download(self, request: web.Request) -> web.FileResponse:
        if not (ticket := self._tickets.use(request.match_info["ticket"], time.monotonic())):
            raise web.HTTPNotFound
        session, path = ticket
        self._require_session(session)
        disposition = f"attachment; filename*=UTF-8''{quote(path.name, safe='')}"
        return web.FileResponse(path, headers={"Content-Disposition": disposition})

    def _recordings(self) -> Recordings:
        if not self._handle.recordings:
            raise UnavailableError("this skintrack stores nothing")
        return self._handle.recordings


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except UnconfirmedError as error:
        return _json({"confirm": str(error), "mode": error.mode}, HTTPStatus.CONFLICT)
    except BusyError as error:
        return _json({"error": str(error)}, HTTPStatus.CONFLICT)
    except UnavailableError as error:
        return _json({"error": str(error)}, HTTPStatus.SERVICE_UNAVAILABLE)
    except (SkintrackError, UnicodeError, msgspec.DecodeError) as error:
        return _json({"error": str(error)}, HTTPStatus.BAD_REQUEST)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _token(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _json(content: object, status: HTTPStatus = HTTPStatus.OK) -> web.Response:
    return web.Response(status=status, body=msgspec.json.encode(content), content_type="application/json")
