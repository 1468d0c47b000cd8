"""Through the simulated instruments, the store and the baseline."""

import math

import pytest
from composite import array_station

from helpers import station_of, station_values
from toneburst.daemon.acquisition.rig import Rig
from toneburst.daemon.kinds.array.demo import stations
from toneburst.daemon.monitoring.alarms import list_alarms
from toneburst.daemon.pipeline.coordinator import Coordinator
from toneburst.daemon.reports.picture import write_picture
from toneburst.drivers.instrument import InstrumentError


def test_an_array_tells_heat_and_a_failed_transducer_from_damage(tmp_path):
    def demo(**truth):
        changes = {f"simulation__composite__{key}": value for key, value in truth.items()}
        return stations(station_of(station_values("array", acquisition__shots=4, **changes)))

    def scan(station):
        done = coordinator.scan(station, simulate=True)
        standing = {(it.category, it.key) for it in list_alarms(coordinator.store)}
        return done, standing

    healthy, damaged = demo()
    with Coordinator(tmp_path) as coordinator:
        assert {scan(it)[0].findings.condition for it in healthy} == {"healthy"}
        failed, equipment = scan(demo(damages=[], dead=["T3"], debonded=["T8"])[1])
        verdicts = coordinator.store.worst_verdicts(failed.id)
        sound = [it for it in verdicts if it.label == "pristine"]
        found, _ = scan(damaged)
        picture = write_picture(coordinator.store, found.id)

    assert failed.findings.condition == "inconclusive"
    assert len(sound) == 25, "ten degrees away, every path without a failed end is still sound"
    assert equipment == {("equipment", "sensor:T3"), ("equipment", "sensor:T8")}
    (indication,) = found.findings.indications
    assert (found.findings.condition, found.alarm) == ("damaged", True)
    assert found.findings.reasons[0].startswith("damage at")
    assert not any("waveforms" in it for it in found.findings.reasons)
    assert indication.note == "in region_4"
    assert math.dist((indication.x_mm, indication.y_mm), (335, 275)) < 10
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_relay_that_an_earlier_connection_left_stuck_is_found(bench_for, opened):
    simulated = bench_for(array_station())
    simulated.bench.route = (106,)
    simulated.bench.faults.add("relay_stuck_closed")
    with pytest.raises(InstrumentError, match="one that sticks"):
        opened(Rig(simulated.instruments)).switch.route((101, 207))
