"""The grammar that SCPI instruments share: long and short forms, joined commands, status."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from .bench import Bench
from .device import Device

Reply = str | bytes | None
# By header: the parser of a setting, and its first value.
Knobs = dict[str, tuple[Callable[[str], Any], Any]]

UNDEFINED_HEADER, WRONG_TYPE, ILLEGAL_VALUE = 113, 104, 224
_POWER_ON, _COMMAND_ERROR, _EXECUTION_ERROR = 128, 32, 16


class Refusal(Exception):
    def __init__(self, code: int, text: str) -> None:
        self.code, self.text = code, text


class ScpiDevice(Device):
    link = "visa"

    def __init__(self, bench: Bench, identity: str) -> None:
        super().__init__(bench)
        self.status = _POWER_ON
        self.errors: list[Refusal] = []
        self._handlers: list[tuple[re.Pattern[str], str, Callable[..., Reply]]] = []
        self._resolved: dict[str, tuple[str, Callable[..., Reply]]] = {}
        self.on("*IDN?", lambda _: identity)
        self.on("*ESR?", lambda _: self.read_status())
        self.on("*CLS", lambda _: self.clear_status())
        self.on("*WAI", lambda _: None)
        self.on("*OPC?", lambda _: "1")
        self.on("SYSTem:ERRor[:NEXT]?", self._next_error)
        self.values: dict[str, Any] = {}
        self._knobs: Knobs = {}
        self.add_knobs({"*ESE": (whole(0, 255), 0)})

    def add_knobs(self, knobs: Knobs, spellings: dict[str, str] | None = None) -> None:
        """Gives each a command and a query, under its header or the one in `spellings`."""
        self._knobs |= knobs
        for name, (_, first) in knobs.items():
            self.values[name] = first
            header = (spellings or {}).get(name, name)
            self.on(header, partial(self.set, name))
            self.on(f"{header}?", partial(self._get, name))

    def set(self, name: str, argument: str) -> None:
        self.values[name] = self._knobs[name][0](argument)

    def spell(self, value: object) -> str:
        return str(value)

    def on(self, header: str, handler: Callable[..., Reply]) -> None:
        """`header` is as in a manual, with `#` for a number and `[:optional]` parts.

        The handler gets each such number, then the argument text.
        """
        pattern = re.sub(r"([A-Z_]+)([a-z]+)", r"\1(?:\2)?", re.sub(r"([*?])", r"\\\1", header))
        pattern = pattern.replace("[", "(?:").replace("]", ")?").replace("#", r"(\d*)")
        self._handlers.insert(0, (re.compile(pattern, re.IGNORECASE), header, handler))
        self._resolved.clear()

    def answer(self, message: str) -> bytes:
        replies, path = [], ""
        for command in filter(None, map(str.strip, message.split(";"))):
            header, _, argument = command.partition(" ")
            if not header.startswith("*"):
                header = header[1:] if header.startswith(":") else path + header
                path = header[: header.rfind(":") + 1]
            try:
                name, handler = self._resolve(header)
                reply = handler(argument.strip())
            except Refusal as refusal:
                self.status |= _COMMAND_ERROR if refusal.code < 200 else _EXECUTION_ERROR
                self.errors = [*self.errors[:63], refusal]
                continue
            if reply is not None:
                replies.append(self.heading(name))
                replies.append(reply.encode("latin-1") if isinstance(reply, str) else reply)
                replies.append(b";")
        return b"".join([*replies[:-1], b"\n"]) if replies else b""

    def heading(self, name: str) -> bytes:
        """What goes before the reply to the query `name`."""
        return b""

    def read_status(self) -> str:
        status, self.status = self.status, 0
        return str(status)

    def clear_status(self) -> None:
        self.status = 0
        self.errors.clear()

    def _get(self, name: str, _: str) -> str:
        return self.spell(self.values[name])

    def _next_error(self, _: str) -> str:
        error = self.errors.pop(0) if self.errors else None
        return f'-{error.code},"{error.text}"' if error else '0,"No error"'

    def _resolve(self, header: str) -> tuple[str, Callable[..., Reply]]:
        if header not in self._resolved:
            for pattern, name, handler in self._handlers:
                if found := pattern.fullmatch(header):
                    numbers = [int(digits or 1) for digits in found.groups()]
                    name = name.replace("#", "{}").format(*numbers)
                    self._resolved[header] = name, partial(handler, *numbers)
                    break
            else:
                raise Refusal(UNDEFINED_HEADER, f"Undefined header; {header}")
        return self._resolved[header]


def number(argument: str) -> float:
    with suppress(ValueError):
        if abs(value := float(argument)) < 1e38:
            return value
    raise Refusal(WRONG_TYPE, f"Data type error; {argument}")


def switch(argument: str) -> bool:
    word = argument.upper()
    return word == "ON" if word in ("ON", "OFF") else number(argument) != 0


def short_form(keyword: str) -> str:
    return re.sub("[a-z]", "", keyword)


def choice(*keywords: str) -> Callable[[str], str]:
    def parse(argument: str) -> str:
        for keyword in keywords:
            if argument.upper() in (keyword.upper(), short_form(keyword)):
                return keyword
        raise Refusal(ILLEGAL_VALUE, f"Illegal parameter value; {argument}")

    return parse


def within(low: float, high: float) -> Callable[[str], float]:
    """Instruments coerce a number into range without complaint."""
    return lambda argument: float(min(max(number(argument), low), high))


def whole(low: int, high: int) -> Callable[[str], int]:
    return lambda argument: round(within(low, high)(argument))


def block(data: bytes) -> bytes:
    size = str(len(data))
    return f"#{len(size)}{size}".encode() + data
