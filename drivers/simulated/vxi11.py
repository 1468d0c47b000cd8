"""Serves a simulated device over VXI-11's core channel, on a port of its own with no portmapper."""

import socket
import struct
import time

from .device import Device
from .ports import TcpPort

_CREATE_LINK, _WRITE, _READ, _CLEAR, _DESTROY_LINK = 10, 11, 12, 15, 23
_NOT_SUPPORTED, _TIMED_OUT = 8, 15
_GOT_COUNT, _GOT_CHARACTER, _GOT_END = 1, 2, 4
_END_FLAG, _CHARACTER_FLAG = 8, 128
_LAST_FRAGMENT = 1 << 31
_LARGEST_MESSAGE = 1 << 20


class Vxi11Port(TcpPort):
    def __init__(self, device: Device, port: int = 0) -> None:
        super().__init__(device, port)
        self.address = f"TCPIP::127.0.0.1,{self.number}::inst0::INSTR"

    def converse(self, client: socket.socket) -> None:
        link = _Link(self.device)
        with client.makefile("rb") as incoming:
            call = b""
            while len(mark := incoming.read(4)) == 4 and not self.device.hanging_up:
                call += incoming.read(int.from_bytes(mark) & ~_LAST_FRAGMENT)
                if int.from_bytes(mark) & _LAST_FRAGMENT:
                    # A frozen instrument still serves what it had begun to send.
                    if not self.device.frozen or link.output:
                        reply = link.reply_to(call)
                        client.sendall(_words(_LAST_FRAGMENT | len(reply)) + reply)
                    call = b""


class _Link:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._input, self.output = bytearray(), bytearray()

    def reply_to(self, call: bytes) -> bytes:
        call_id, *_, procedure = struct.unpack_from(">6I", call)
        start = 24
        for _ in ("credentials", "verifier"):
            start += 8 + (int.from_bytes(call[start + 4 : start + 8]) + 3) // 4 * 4
        return _words(call_id, 1, 0, 0, 0, 0) + self._perform(procedure, call[start:])

    def _perform(self, procedure: int, arguments: bytes) -> bytes:
        if procedure == _CREATE_LINK:
            return _words(0, 1, 0, _LARGEST_MESSAGE)
        if procedure == _WRITE:
            *_, flags, size = struct.unpack_from(">5I", arguments)
            self._input += arguments[20 : 20 + size]
            self.output += self._device.receive(self._input)
            if flags & _END_FLAG and self._input:
                self._input += self._device.terminator
                self.output += self._device.receive(self._input)
            return _words(0, size)
        if procedure == _READ:
            return self._read(*struct.unpack_from(">6I", arguments)[1:])
        if procedure == _CLEAR:
            self._input.clear()
            self.output.clear()
        return _words(0 if procedure in (_CLEAR, _DESTROY_LINK) else _NOT_SUPPORTED)

    def _read(self, count: int, timeout_ms: int, _: int, flags: int, character: int) -> bytes:
        if not self.output:
            time.sleep(timeout_ms / 1000)
            return _words(_TIMED_OUT, 0, 0)
        end = self.output.find(character, 0, count) + 1 if flags & _CHARACTER_FLAG else 0
        data = bytes(self.output[: end or count])
        del self.output[: len(data)]
        reason = (
            _GOT_COUNT * (len(data) == count)
            | _GOT_CHARACTER * (end > 0)
            | _GOT_END * (not self.output and not self._device.frozen)
        )
        return _words(0, reason, len(data)) + data + bytes(-len(data) % 4)


def _words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)
