"""Puts a simulated device on a loopback TCP port or a pseudo-terminal."""

import os
import select
import socket
import threading
import tty
from contextlib import suppress

from .device import Device


class TcpPort:
    """Port 0 takes any free one."""

    def __init__(self, device: Device, port: int = 0) -> None:
        self.device = device
        self._server = socket.create_server(("127.0.0.1", port))
        self._clients: set[socket.socket] = set()
        self.number = self._server.getsockname()[1]
        self.address = (
            f"TCPIP::127.0.0.1::{self.number}::SOCKET"
            if device.link == "visa"
            else f"socket://127.0.0.1:{self.number}"
        )
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        for connection in [self._server, *self._clients]:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def converse(self, client: socket.socket) -> None:
        pending, device = bytearray(), self.device
        while not device.hanging_up:
            wait_s = device.quiet_for_s()
            if wait_s is not None and not _readable([client.fileno()], wait_s):
                client.sendall(device.idle())
            elif data := client.recv(1 << 16):
                pending += data
                client.sendall(device.receive(pending))
            else:
                return

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._server.accept()
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._clients.add(client)
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with self.device.bench.lock:
            self.device.connected()
        with client, suppress(OSError):
            self.converse(client)
        self._clients.discard(client)


class TerminalPort:
    """Looks like a serial port to the client."""

    def __init__(self, device: Device) -> None:
        self._device = device
        # Holding the client's end open too keeps the line up between clients.
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.address = os.ttyname(self._slave)
        self._closing, self._close = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._close.close()
        self._thread.join()

    def _serve(self) -> None:
        pending = bytearray()
        device, closing = self._device, self._closing.fileno()
        with self._closing:
            while closing not in (
                ready := _readable([self._master, closing], device.quiet_for_s())
            ):
                if ready:
                    pending += os.read(self._master, 4096)
                os.write(self._master, device.receive(pending) if ready else device.idle())
        os.close(self._master)
        os.close(self._slave)


def _readable(descriptors: list[int], wait_s: float | None) -> list[int]:
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(None if wait_s is None else 1e3 * wait_s)]
