"""Who may ask what. One gate stands before every route, so a new route cannot forget it."""

import ipaddress
import secrets
import socket
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..service.settings import ServiceSettings

_LARGEST_BODY = 1 << 20
_DATA = ("/api", "/metrics", "/health")
_CHALLENGE = {"WWW-Authenticate": "Bearer"}
_NO_TOKEN = "this needs the token; `toneburst dashboard --data DIR` prints a link that has it"
_ON_EVERY_REPLY = {
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


async def needs_token(
    request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]
) -> None:
    """A dependency that also marks the route in the OpenAPI description."""
    if not request.state.has_token:
        raise HTTPException(401, _NO_TOKEN, _CHALLENGE)


class Gate:
    def __init__(self, app: ASGIApp, settings: ServiceSettings, token: str) -> None:
        self._app, self._authorization = app, f"Bearer {token}".encode()
        self._exposed = bool(settings.host_names) or not _is_loopback(settings.host)
        names = [*settings.host_names, settings.host, socket.gethostname()] if self._exposed else []
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ON_EVERY_REPLY)
            await send(message)

        headers = Headers(scope=scope)
        offered = headers.get("authorization", "").encode("latin-1")
        has_token = secrets.compare_digest(offered, self._authorization)
        scope.setdefault("state", {})["has_token"] = has_token
        app = self._app
        if refusal := self._refusal(scope, headers, has_token):
            status, why = refusal
            app = JSONResponse({"detail": why}, status, _CHALLENGE if status == 401 else None)
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope, headers: Headers, has_token: bool) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if not self._is_ours(host):
            return 403, "this is not a name of the service; add it to service.host_names"
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return 403, "pages from other sites may not use the service"
        reads = scope["method"] in ("GET", "HEAD")
        if not has_token and (not reads or (self._exposed and scope["path"].startswith(_DATA))):
            return 401, _NO_TOKEN
        if int(headers.get("content-length", 0)) > _LARGEST_BODY:
            return 413, "the request is too large"
        return None

    def _is_ours(self, host: str) -> bool:
        """A name that someone else controls can be pointed at us; a bare address cannot."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._names or _is_loopback(name):
                return True
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return self._exposed


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
