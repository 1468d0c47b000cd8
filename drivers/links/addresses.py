"""One name for an instrument, however its address is spelt."""

import ipaddress
import os
import re
import socket

_VISA_NETWORK = re.compile(r"tcpip\d*::(\[.*\]|[^:,]+)(,\d+)?(?:::(.*?))??(?:::instr|::socket)?")
_SERIAL_NETWORK = re.compile(r"(?:socket|rfc2217)://(\[.*\]|[^:]+)():(\d+)\b.*")
_SERIAL_PORT = re.compile(r"(?:ASRL|spy://|alt://)?(/.*?)(?:::INSTR|\?.*)?", re.IGNORECASE)
# The doors to one and the same instrument: VXI-11, HiSLIP and the usual raw sockets.
_MAIN_DOORS = ("inst0", "hislip0", "4000", "5025")


def canonical_address(address: str) -> str:
    address = address.strip()
    if found := _SERIAL_PORT.fullmatch(address):
        return os.path.realpath(found[1])
    address = address.lower()
    if found := _VISA_NETWORK.fullmatch(address) or _SERIAL_NETWORK.fullmatch(address):
        host, door = _host(found[1].strip("[]")), found[3] or "inst0"
        # One computer can serve many instruments, as the simulators do.
        if host != "localhost" and address.startswith("tcpip") and door in _MAIN_DOORS:
            return host
        return f"{host}{found[2] or ''} {door.lstrip('0')}"
    interface, *parts = address.removesuffix("::instr").split("::")
    numbers = [str(int(it, 16)) if re.fullmatch("0x[0-9a-f]+", it) else it for it in parts]
    if interface.startswith("usb"):  # the serial number settles it
        return " ".join(["usb", *numbers[:3]])
    return " ".join([interface.replace("gpib0", "gpib"), *numbers])


def _host(name: str) -> str:
    try:
        number = ipaddress.ip_address(name if ":" in name else socket.gethostbyname(name))
    except (OSError, ValueError):
        return name
    return "localhost" if str(number) in ("127.0.0.1", "::1") else str(number)
