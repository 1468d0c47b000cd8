import os
import signal
import threading

import pytest
from rigs import plate_on, plate_values

from helpers import run, run_json, station_of, station_values, write_station
from toneburst.daemon import kinds
from toneburst.daemon.acquisition.limits import SafetySettings
from toneburst.daemon.acquisition.rig import Rig
from toneburst.daemon.acquisition.safety import needs_arming
from toneburst.daemon.acquisition.supervisor import Unsupervised
from toneburst.daemon.acquisition.worker import AcquisitionWorker
from toneburst.daemon.host import InUse, instrument_holder, instrument_lock
from toneburst.daemon.pipeline.messages import Connect, Halted, Measure, RigSetup
from toneburst.daemon.pipeline.session import Session
from toneburst.daemon.station.salvage import salvage_source
from toneburst.drivers.links.addresses import canonical_address
from toneburst.models.errors import BadInput
from toneburst.models.physics.tonebursts import Burst


class Firing:
    """A session whose shutter is open, and stays so: its scope never gets a trigger."""

    def __init__(self, bench_for, folder):
        values = plate_values(
            simulation__faults=["sync_unplugged"], instruments__scope__timeout_s=300
        )
        simulated = bench_for(station_of(values))
        values["instruments"] = simulated.instruments.model_dump(mode="json")
        self.file, self.shutter = write_station(folder, values), simulated.devices["source"]
        station = station_of(values | {"file": str(self.file)})
        self.session = Session(station, simulate=False)
        self.session.connect()
        self.steps = kinds.plan_for(station).next_steps(0, ())[:1]
        self.hub = self.session.hub
        job = Measure(setup=self.session.setup, steps=dict(enumerate(self.steps)))
        self.hub.submit("acquisition", job, 300)
        while not self.shutter.enabled:
            self.hub.poll(0.02)
            assert self.hub.busy("acquisition"), self.hub.take("acquisition")

    def ending(self):
        while self.hub.busy("acquisition"):
            self.hub.poll()
        return self.hub.take("acquisition")[-1].cause

    def close(self):
        self.session.close()


@pytest.fixture
def firing(bench_for, opened, tmp_path):
    return opened(Firing(bench_for, tmp_path))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_the_shutter_closes_when_acquisition_dies_or_freezes(firing, number):
    os.kill(firing.hub.pid("acquisition"), number)
    assert firing.ending() == "lost"
    assert not firing.shutter.enabled


def test_a_fault_while_closing_does_not_send_acquisition_back_to_work(firing):
    shutter, answer = firing.shutter, firing.shutter.answer

    def garble_once(message):
        shutter.answer = answer
        return f"{message}\r?\r> ".encode()

    shutter.answer = garble_once
    assert firing.hub._peers.pop("acquisition").child.end(grace_s=60)
    assert not shutter.enabled


def test_the_shutter_closes_when_the_parent_leaves(firing):
    firing.close()
    assert not firing.shutter.enabled


def test_safe_stops_even_a_frozen_holder_and_it_is_not_restarted(firing, tmp_path):
    holder = firing.hub.pid("acquisition")
    os.kill(holder, signal.SIGSTOP)
    copy = tmp_path / "copy.yaml"
    copy.write_text(firing.file.read_text() + "oops: [\n")
    report = run_json("safe", copy)
    assert not firing.shutter.enabled
    assert (report["source"], report["halted"]) == ("off", sorted([holder, os.getpid()]))
    assert firing.ending() == "halted"
    with pytest.raises(Halted):
        firing.session.measure(firing.steps)
    assert firing.hub.pid("acquisition") is None


def test_safe_needs_no_service_and_says_when_it_cannot_confirm(bench_for, tmp_path):
    simulated = bench_for(plate_on(simulation__faults=["shutter_left_open"]))
    source = simulated.instruments.source.model_dump() | {"timeout_s": 1}
    file = write_station(tmp_path, {"instruments": {"source": source}})
    assert "off, as confirmed by THORLABS" in run("safe", file).stdout
    assert not simulated.devices["source"].enabled
    simulated.devices["source"].enabled = True
    simulated.bench.faults.add("shutter_stuck_open")
    assert "MAY STILL BE ON" in run("safe", file, status=1).stderr


def test_a_signal_in_the_middle_of_closing_waits_for_it(bench_for):
    simulated = bench_for(plate_on())
    shutter, rig = simulated.devices["source"], Rig(simulated.instruments)
    rig.source.fire(1)
    answer = shutter.answer

    def signal_first(message):
        shutter.answer = answer
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        return answer(message)

    shutter.answer = signal_first
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            rig.close()
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert not shutter.enabled


@pytest.mark.parametrize(
    "text",
    [
        "instruments: {source: {driver: sc10, address: /dev/x, baud: fast, colour: red}}",
        "instruments:\n  scope: {\n  source:\n    driver: sc10\n\n# c\n    address: /dev/x\n  a:",
        "trigger:\n  source: AUX\n\tx\ninstruments:\n  source: {driver: sc10, address: /dev/x}",
        "Instruments:\n  Source:\n    Driver: SC10\n    Address: /dev/x\n  scope: {",
    ],
)
def test_the_source_is_found_in_a_broken_file(tmp_path, text):
    (tmp_path / "station.yaml").write_text(text)
    source = salvage_source(tmp_path / "station.yaml")
    assert (source.driver, source.address, source.baud) == ("sc10", "/dev/x", 9600)


def test_the_source_is_found_in_any_file_that_scan_would_run(tmp_path):
    text = write_station(tmp_path, plate_values()).read_text().replace("driver:", "Driver:")
    (tmp_path / "notepad.yaml").write_text(text, encoding="utf-16")
    assert salvage_source(tmp_path / "notepad.yaml") == plate_on().instruments.source


def test_a_file_without_a_source_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="a known `driver`"):
        salvage_source(write_station(tmp_path, {"instruments": None}))


def test_spellings_of_one_address_are_one_instrument(tmp_path):
    (tmp_path / "by-id").symlink_to(tmp_path / "tty")
    # Only ever compared as text; these are addresses set aside for documentation.
    instruments = [
        [f"{tmp_path}/tty", f"{tmp_path}/by-id", f"ASRL{tmp_path}/by-id::INSTR"],
        ["socket://127.0.0.1:4001", "socket://LOCALHOST:4001", "TCPIP0::localhost::4001::SOCKET"],
        ["TCPIP::127.0.0.1::4000::SOCKET"],
        ["TCPIP::127.0.0.1::5025::SOCKET"],
        [
            "TCPIP::192.0.2.1::INSTR",
            "tcpip0::192.0.2.1::inst0::instr",
            "TCPIP::192.0.2.1::4000::SOCKET",
        ],
        ["TCPIP::192.0.2.1::gpib0,5::INSTR"],
        ["socket://192.0.2.1:4000"],
        ["USB::0x0699::0x0401::C01::INSTR", "USB0::1689::1025::C01::0::INSTR"],
        ["GPIB::7", "GPIB0::7::INSTR"],
    ]
    names = [set(map(canonical_address, spellings)) for spellings in instruments]
    assert all(len(it) == 1 for it in names), names
    assert len(set().union(*names)) == len(instruments)
    with instrument_lock(instruments[0][0]):
        assert instrument_holder(instruments[0][1]) == os.getpid()
        with pytest.raises(InUse), instrument_lock(instruments[0][2]):
            pass


def test_only_a_real_laser_outside_an_enclosure_needs_arming():
    laser = plate_on()
    assert needs_arming(laser, "measured")
    assert not needs_arming(laser, "simulated")
    assert not needs_arming(plate_on(safety__interlocked_enclosure=True), "measured")
    pulser = plate_on(instruments__source={"driver": "listen"}).instruments
    fixed = laser.model_copy(update={"instruments": pulser.model_copy(update={"stages": {}})})
    assert not needs_arming(fixed, "measured")
    declared = {"safety": SafetySettings(source_fires_laser=True)}
    assert needs_arming(fixed.model_copy(update=declared), "measured")
    # A stage named "laser" gives away a laser that has no shutter.
    assert needs_arming(laser.model_copy(update={"instruments": pulser}), "measured")


def test_amplitude_and_duty_limits():
    limits = SafetySettings(max_amplitude_v=2, max_duty_percent=1)
    step = kinds.plan_for(plate_on()).next_steps(0, ())[0]

    def check(amplitude_v, period_s, quiet_s=0):
        drive = (Burst(frequency_hz=50e3, cycles=5, amplitude_v=amplitude_v),)
        limits.check_drive(step.model_copy(update={"drive": drive, "quiet_s": quiet_s}), period_s)

    check(2, 0.0101)
    check(2, 0.001, quiet_s=0.0101)
    with pytest.raises(ValueError, match="max_amplitude_v"):
        check(2.1, 1)
    with pytest.raises(ValueError, match="duty of 2%"):
        check(1, 0.005)


@pytest.mark.parametrize("limit", ["max_amplitude_v", "max_duty_percent"])
def test_a_generator_over_a_limit_is_refused_before_it_plays(bench_for, opened, limit):
    station = station_of(station_values("pipe", **{f"safety__{limit}": 1e-3}))
    simulated, worker = bench_for(station), opened(AcquisitionWorker(Unsupervised()))
    setup = RigSetup(
        instruments=simulated.instruments, acquisition=station.acquisition, safety=station.safety
    ).model_dump_json()
    step = kinds.plan_for(station).next_steps(0, ())[0]
    for job in (Connect(setup=setup, steps={"first": step}), Measure(setup=setup, steps={0: step})):
        with pytest.raises(BadInput, match=limit):
            list(worker.work(job))
