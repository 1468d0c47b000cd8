"""Clients that nobody here wrote, and fixed transcripts, against the stage simulators."""

import pytest
import serial
from rigs import plate_on, true_position_mm

from toneburst.drivers.simulated.ports import TcpPort

STEPS_PER_MM = 1000 / 0.49609375


@pytest.mark.filterwarnings("ignore:It is not known whether this device support SCPI")
def test_pymeasure_drives_the_esp300(bench_for, opened):
    from pymeasure.adapters import SerialAdapter
    from pymeasure.instruments.newport import ESP300

    simulated = bench_for(plate_on("esp300"))
    port = serial.Serial(simulated.instruments.stages["laser"].address, 19200, timeout=10)
    esp = ESP300(opened(SerialAdapter(port, write_termination="\r", read_termination="\r\n")))

    esp.x.position = 5
    assert [it.message for it in esp.errors] == ["MOTOR NOT ENABLED"]
    for axis, target_mm in ((esp.x, 12.5), (esp.y, -80)):
        axis.enable()
        axis.home()
        axis.wait_for_stop()
        axis.position = target_mm
        axis.wait_for_stop()
        assert (axis.position, axis.enabled, axis.units) == (target_mm, True, "millimeter")
    assert true_position_mm(simulated, "laser") == (12.5, -80)
    esp.x.right_limit = 20
    esp.x.position = 21
    esp.write("1XX")
    assert [it.message for it in esp.errors] == [
        "POSITIVE SOFTWARE LIMIT DETECTED",
        "COMMAND DOES NOT EXIST",
    ]
    esp.x.zero()
    assert esp.x.position == 0
    esp.x.disable()
    assert not esp.x.enabled


@pytest.mark.parametrize("quirks", [[], ["zaber_checksums", "zaber_alerts"]])
def test_zaber_motion_drives_the_zaber(bench_for, opened, quirks):
    from zaber_motion import CommandFailedException, MovementFailedException
    from zaber_motion.ascii import Connection

    simulated = bench_for(plate_on("zaber", simulation__quirks=quirks))
    port = int(opened(TcpPort(simulated.devices["laser"])).address.rpartition(":")[2])
    with Connection.open_tcp("127.0.0.1", port) as connection:
        connection.default_request_timeout = 10_000
        # Not identified, which would fetch Zaber's device database from the internet.
        device = connection.get_device(1)
        x, y = device.get_axis(1), device.get_axis(2)
        assert x.warnings.get_flags() == {"WR"}
        for axis, target_mm in ((x, 260), (y, 100)):
            axis.home()
            axis.move_absolute(round(target_mm * STEPS_PER_MM))
        y.move_relative(round(50 * STEPS_PER_MM))
        assert y.get_position() == pytest.approx(150 * STEPS_PER_MM, abs=1)
        assert true_position_mm(simulated, "laser") == pytest.approx((10, -100), abs=1e-3)
        with pytest.raises(CommandFailedException, match="BADDATA"):
            x.move_absolute(-5)
        simulated.bench.faults.add("stage_stall")
        with pytest.raises(MovementFailedException, match="FS"):
            x.move_absolute(0)


def test_zaber_serial_reads_the_checksums(bench_for, opened):
    from zaber.serial import AsciiDevice, AsciiSerial

    simulated = bench_for(plate_on("zaber", simulation__quirks=["zaber_checksums"]))
    port = opened(AsciiSerial(simulated.instruments.stages["laser"].address, timeout=10))
    device = AsciiDevice(port, 1)
    device.home()
    reply = device.axis(2).move_abs(1000)
    assert (reply.reply_flag, reply.device_status, bool(reply.checksum)) == ("OK", "BUSY", True)
    assert device.send("get pos").data == "0 1000"
    assert simulated.devices["laser"].receive(bytearray(b"/\n")) == b"@01 0 OK IDLE -- 0:8D\r\n"


@pytest.fixture
def grbl(bench_for):
    """Sends bytes to a homed GRBL, and returns its reply."""
    simulated = bench_for(plate_on("grbl"))
    device = simulated.devices["laser"]

    def send(text):
        return device.receive(bytearray(text.encode())).decode()

    assert (send("G0 X-5\n"), send("$H\n"), send("?")) == ("error:9\r\n", "", "")
    assert device.idle() == b"ok\r\n"
    return simulated, device, send


def test_grbl_says_idle_and_then_moves(grbl):
    simulated, device, send = grbl
    simulated.bench.faults.add("grbl_idle_before_move")
    assert send("G53 G0 X-100\r\n") == "ok\r\nok\r\n", "CR and LF each end a line"
    assert send("?").startswith("<Idle|MPos:-1.000,-1.000")
    assert send("?").startswith("<Run|")
    assert (send("G4 P0.01\n"), device.idle()) == ("", b"ok\r\n")
    assert send("?").startswith("<Idle|MPos:-100.000,-1.000")


def test_opening_grbl_loses_the_position_but_not_the_place(grbl):
    simulated, device, send = grbl
    before_mm = true_position_mm(simulated, "laser")
    simulated.bench.faults.add("grbl_reset_on_open")
    device.connected()
    assert send("$I\n") == ""
    assert b"Grbl 1.1h" in device.idle()
    assert send("?").startswith("<Alarm|MPos:0.000,0.000,0.000")
    assert true_position_mm(simulated, "laser") == before_mm


def test_grbl_is_deaf_after_a_limit_until_it_is_reset(grbl):
    _, _, send = grbl
    assert send("G53 G0 X5\n").startswith("ALARM:2")
    assert send("?$X\n") == ""
    assert "to unlock" in send("\x18")
