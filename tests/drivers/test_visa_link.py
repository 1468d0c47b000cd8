import atexit
import gc
import socket
import sys
import threading
from contextlib import suppress

import pytest
from benches import sine_bench

from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.links.visa import VisaLink, VisaSettings
from toneburst.drivers.simulated.device import LINK_FAULTS
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.drivers.simulated.scpi import ScpiDevice
from toneburst.drivers.simulated.vxi11 import Vxi11Port
from toneburst.models.errors import BadInput

AWKWARD = bytes(range(256)) * 4 + b"\n;#\n"


def block(data):
    return b"#8%08d" % len(data) + data


@pytest.fixture
def device():
    device = ScpiDevice(sine_bench(), "MAKER,MODEL,SIMULATED,1")
    device.on("ECHO?", lambda text: text)
    device.on("DATA?", lambda _: device.data)
    device.data = block(AWKWARD)
    return device


@pytest.fixture(params=[TcpPort, Vxi11Port])
def address(request, opened, device):
    return opened(request.param(device)).address


@pytest.fixture
def link_to(opened):
    return lambda address, **more: opened(
        VisaLink(VisaSettings(driver="", address=address, **more))
    )


@pytest.mark.parametrize(
    ("reply", "data"),
    [
        (b"#18aaaa\n;bb", b"aaaa\n;bb"),
        (b"#14aa\n;;#14;\nbb", b"aa\n;;\nbb"),
        (b"#0a\n;b", b"a\n;b"),
        (b"#A0000000002\n\n", b"\n\n"),
        (b";".join([block(AWKWARD)] * 750), AWKWARD * 750),
        (block(AWKWARD * 3000), AWKWARD * 3000),
    ],
    ids=["one", "per frame", "indefinite", "hexadecimal", "750 frames", "3 MB"],
)
def test_blocks_are_read_whole_and_leave_the_link_in_step(link_to, address, device, reply, data):
    link, device.data = link_to(address), reply
    assert link.query_blocks("DATA?", len(data)) == data
    assert link.query("ECHO? next") == "next"


@pytest.mark.parametrize("reply", [b"#14aaaa", b"#19aaaaaaaaa", b"#18aaaaaaaa;#11b", b"1,2,3"])
def test_a_block_of_the_wrong_size_is_refused(link_to, address, device, reply):
    link, device.data = link_to(address), reply
    with pytest.raises(InstrumentError):
        link.query_blocks("DATA?", 8)
    assert link.query("ECHO? next") == "next"


@pytest.mark.parametrize("fault", LINK_FAULTS)
def test_no_reply_from_before_a_failure_answers_a_later_query(link_to, address, device, fault):
    link = link_to(address, timeout_s=0.5)
    device.bench.faults.add(fault, times=1)
    with pytest.raises(InstrumentError):
        link.query_blocks("DATA?", len(AWKWARD))
    link.close()
    assert link_to(address).query("ECHO? next") == "next"


def test_an_identity_left_from_the_last_connection_is_not_taken_for_the_new_one(
    link_to, address, device
):
    device.bench.faults.add("late_reply_after_reconnect", times=1)
    with pytest.raises(InstrumentError):
        link_to(address, timeout_s=0.1)
    assert link_to(address).query("ECHO? next") == "next"


def test_an_identity_left_by_another_client_is_not_taken_either(link_to, address, device):
    device.bench.faults.add("late_reply_after_reconnect", times=1)
    assert device.receive(bytearray(b"*IDN?\n")) == b""
    assert link_to(address).query("ECHO? next") == "next"


def test_a_query_cut_short_by_a_signal_does_not_answer_the_next(link_to, address, monkeypatch):
    link = link_to(address)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(link, "_read_line", sys.exit)
        link.query("ECHO? first")
    assert link.query("ECHO? second") == "second"


def test_another_instrument_at_the_address_is_noticed(link_to, address, device):
    link = link_to(address)
    link.close()
    device.on("*IDN?", lambda _: "MAKER,OTHER,SIMULATED,1")
    with pytest.raises(InstrumentError, match="is now 'MAKER,OTHER"):
        link.query("ECHO? 1")


class Unruly(TcpPort):
    """Gets in step, and then neither reads nor ends its reply."""

    def converse(self, client):
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.sendall(self.device.receive(bytearray(client.recv(99))))
        with suppress(OSError):
            while not threading.Event().wait(0.002):
                client.sendall(b"1")


@pytest.mark.parametrize(
    "exchange", [lambda it: it.query("ECHO? 1"), lambda it: it.write("x" * 20_000_000)]
)
def test_a_trickle_and_a_blocked_write_both_meet_a_deadline(link_to, opened, device, exchange):
    link = link_to(opened(Unruly(device)).address, timeout_s=0.5)
    with pytest.raises(InstrumentError, match="no whole reply in time"):
        exchange(link)


def test_a_dropped_link_fails_without_waiting_for_the_timeout(link_to, address, device):
    link = link_to(address, timeout_s=20)
    device.bench.faults.add("link_dropped", times=1)
    with pytest.raises(InstrumentError, match=r"has ended|VI_ERROR_IO"):
        link.query("ECHO? 1")


def test_a_missing_back_end_is_named(link_to, address):
    with pytest.raises(InstrumentError, match="nonesuch"):
        link_to(address, backend="@nonesuch")


def test_the_wire_log_holds_both_directions(link_to, address, monkeypatch, tmp_path):
    monkeypatch.setenv("TONEBURST_WIRE_LOG", str(log := tmp_path / "wire.log"))
    link = link_to(address)
    link.query("ECHO? 7")
    link.query_blocks("DATA?", len(AWKWARD))
    lines = [line.partition(f"{address} ")[2] for line in log.read_text().splitlines()]
    assert lines[3:5] == [r"> 'ECHO? 7\n'", r"< '7\n'"]
    assert lines[-1].endswith("1029 bytes in all")
    monkeypatch.setenv("TONEBURST_WIRE_LOG", str(tmp_path / "none" / "wire.log"))
    with pytest.raises(BadInput, match="TONEBURST_WIRE_LOG"):
        link_to(address)


def test_closed_connections_leave_nothing_behind(address, link_to):
    library = link_to(address)._resource.visalib

    def entries():
        return sum(len(it) for it in vars(library).values() if isinstance(it, dict))

    before = entries()
    for _ in range(5):
        link_to(address).close()
    assert entries() == before


def test_connecting_again_adds_no_exit_hook(address, link_to, monkeypatch):
    link_to(address).close()
    gc.collect()
    hooks = []
    monkeypatch.setattr(atexit, "register", hooks.append)
    link_to(address)
    assert not hooks
