"""Runs the app on a thread of its own."""

import ipaddress
import socket
import threading

import uvicorn
from starlette.types import ASGIApp

from ...models.errors import ToneburstError

_USUAL_PORT = 8470


class WebServer:
    """Listens from the start, so its address is known before it answers."""

    def __init__(self, host: str, port: int | None) -> None:
        self._socket = _listen(host, [_USUAL_PORT, 0] if port is None else [port])
        bound, port = self._socket.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        if address.is_unspecified:
            bound = "127.0.0.1" if address.version == 4 else "::1"
        self.url = f"http://{bound if address.version == 4 else f'[{bound}]'}:{port}"
        self.closing = threading.Event()
        self._running: tuple[uvicorn.Server, threading.Thread] | None = None

    def start(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([self._socket],), daemon=True)
        thread.start()
        self._running = server, thread

    def close(self) -> None:
        self.closing.set()
        if self._running:
            server, thread = self._running
            server.should_exit = True
            thread.join(10)
        self._socket.close()


def _listen(host: str, ports: list[int]) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            reason = error.strerror
        else:
            # Connections inherit it. Without it, each small reply waits 40 ms for an ACK.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise ToneburstError(f"cannot listen on {host}: {reason}; change service.host or service.port")
