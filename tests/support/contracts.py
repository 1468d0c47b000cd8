"""Each role's promises. A check gets a connected driver and the bench behind its simulator."""

from contextlib import ExitStack, closing

import pytest
from benches import capture, error_v, sine_bench, take

from toneburst.drivers.instrument import InstrumentError
from toneburst.drivers.registry import connect, driver_class, simulator_for
from toneburst.drivers.simulated.device import SIMULATED
from toneburst.drivers.simulated.ports import TcpPort
from toneburst.models.physics.tonebursts import Burst

DRIVE = (Burst(frequency_hz=1e5, cycles=5, amplitude_v=1),)


def run(role, name, check):
    bench = sine_bench()
    settings = driver_class(role, name).Settings(driver=name, address="to be served")
    with ExitStack() as stack:
        port = None
        if device := simulator_for(role, name)(bench, role, settings):
            port = stack.enter_context(closing(TcpPort(device)))
            settings = settings.model_copy(update={"address": port.address})
        elif check in (says_that_it_is_simulated, a_lost_link_raises, fires_only_when_told):
            return
        if check is a_lost_link_raises:
            settings = settings.model_copy(update={"timeout_s": 0.5})
        driver = stack.enter_context(closing(connect(role, settings)))
        check(driver, bench, port)


def says_that_it_is_simulated(driver, bench, port):
    assert SIMULATED in driver.identity


def a_lost_link_raises(driver, bench, port):
    port.close()
    with pytest.raises(InstrumentError):
        if hasattr(driver, "arm"):
            take(driver, capture())
        elif hasattr(driver, "route"):
            driver.route((1,))
        elif hasattr(driver, "fire"):
            driver.off()
        else:
            driver.temperature_c()


def gives_every_input_of_one_trigger_in_volts(scope, bench, port):
    take(scope, wanted := capture(t0_s=-5e-6))
    for scope_input in (1, 2):
        got = scope.fetch(scope_input)
        assert got.time.covers(wanted.time)
        assert len(got.volts) == wanted.frames
        assert error_v(got, scope_input) < 0.02


def shows_clipping(scope, bench, port):
    take(scope, capture(range_v=1.25))
    assert scope.fetch(1).volts.max() < scope.fetch(1).rails_v[1]
    assert scope.fetch(2).volts.max() >= scope.fetch(2).rails_v[1]


def never_gives_an_old_record(scope, bench, port):
    take(scope, capture())
    bench.faults.add("sync_unplugged")
    with pytest.raises(InstrumentError):
        take(scope, capture(), timeout_s=0.02)


def fires_only_when_told(source, bench, port):
    def firing():
        shot = bench.shot_at(bench.clock.now_s() + 1)
        played = not shot.scene.drive or any(it.peak_to_peak_v for it in shot.scene.drive)
        return bool(bench.period_s and shot.strength and played)

    source.load(DRIVE, 0.01)
    assert not firing()
    source.fire(3)
    assert firing()
    for _ in range(2):  # some have only a toggle
        source.off()
        assert not firing()


def keeps_its_period(source, bench, port):
    source.load(DRIVE, 0.01)
    source.fire(3)
    assert source.period_s == pytest.approx(bench.period_s)
    source.off()


def closes_exactly_the_asked_relays(switch, bench, port):
    for route in [(101, 202), (102, 202), (102, 202), (), (3,)]:
        switch.route(route)
        assert bench.route == route


def reads_celsius(thermometer, bench, port):
    for celsius in (-12.5, 80.0):
        bench.temperature_c = lambda celsius=celsius: celsius
        assert thermometer.temperature_c() == pytest.approx(celsius, abs=0.2)


_OF_ALL = (says_that_it_is_simulated, a_lost_link_raises)
CHECKS = {
    "scope": (
        *_OF_ALL,
        gives_every_input_of_one_trigger_in_volts,
        shows_clipping,
        never_gives_an_old_record,
    ),
    "source": (*_OF_ALL, fires_only_when_told, keeps_its_period),
    "switch": (*_OF_ALL, closes_exactly_the_asked_relays),
    "thermometer": (*_OF_ALL, reads_celsius),
}
