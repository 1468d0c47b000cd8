from itertools import combinations

import numpy as np
import pytest
from composite import array_station
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from helpers import station_of, station_values
from toneburst.daemon import kinds
from toneburst.daemon.kinds.array.shots import fewest_shots
from toneburst.daemon.records import Target
from toneburst.drivers.simulated.bench import Scene


def steps_of(**changes):
    return kinds.plan_for(station_of(station_values("array", **changes))).next_steps(0, [])


@pytest.mark.parametrize(
    ("changes", "shots"),
    [
        ({}, 9),
        ({"acquisition__trigger__source": "CH4"}, 12),
        ({"array__scope_inputs": [1, 2]}, 18),
        ({"array__scope_inputs": [3]}, 36),
        ({f"array__transducers__T{n}__send": None for n in range(7, 13)}, 12),
    ],
)
def test_every_scope_input_is_used(changes, shots):
    steps = steps_of(**changes)
    assert len(steps) == 3 * shots
    measured = [(it.path, it.frequency_hz) for step in steps for it in step.targets]
    paths = [f"T{a}-T{b}" for a in range(1, 7) for b in range(7, 13)]
    assert sorted(measured) == sorted((it, hz) for it in paths for hz in (40e3, 60e3, 80e3))


def test_a_step_closes_one_sender_and_its_receivers():
    at = {it.at_mm: it for it in array_station().array.transducers.values()}
    for step in steps_of():
        senders = {at[it.tx_mm].send for it in step.targets}
        receivers = {at[it.rx_mm].receive[it.scope_input] for it in step.targets}
        assert len(senders) == 1
        assert set(step.route) == senders | receivers
        assert {it.frequency_hz for it in step.targets} == {step.drive[0].frequency_hz}


@given(
    st.sets(st.sampled_from(list(combinations("ABCDEFG", 2))), min_size=1),
    st.fixed_dictionaries(dict.fromkeys("ABCDEFG", st.sets(st.integers(1, 4), min_size=1))),
)
def test_any_wiring_measures_each_path_once(pairs, inputs):
    shots = fewest_shots(sorted(pairs), lambda _, receiver: sorted(inputs[receiver]))
    assert sorted(pair for _, heard in shots for pair in heard.values()) == sorted(pairs)
    for sender, heard in shots:
        for scope_input, pair in heard.items():
            (receiver,) = set(pair) - {sender}
            assert scope_input in inputs[receiver]


def test_the_plate_answers_the_relays_that_are_closed():
    station = array_station()
    plate, time, drive = kinds.specimen_for(station), station.acquisition.time, steps_of()[0].drive

    def heard(*relays, scope_input=1):
        return plate.trace(Scene((), relays, drive), scope_input, time)

    forward = heard(101, 209)
    assert abs(forward).max() > 0.1
    np.testing.assert_allclose(heard(109, 201), forward, atol=1e-4)
    np.testing.assert_array_equal(heard(101, 309, scope_input=2), forward)
    assert abs(heard(101, 210) - forward).max() > 0.1
    for open_somewhere in heard(101), heard(209), heard(101, 309):
        assert not open_somewhere.any()
    assert abs(heard(101, 201)).max() > 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"array__transducers__T2__send": 201}, "relay 201 is named twice"),
        ({"array__transducers__T2__at_mm": [450, 470]}, "same `at_mm`"),
        ({"array__transducers__T2__at_mm": [-20, 470]}, "off the plate"),
        ({"array__paths__0__to": ["T13"]}, "T13 is not in"),
        ({"array__paths": [{"between": ["T1"], "to": ["T1"]}]}, "two different"),
        ({"array__scope_inputs": [4], "acquisition__trigger__source": "CH4"}, "path T1-T7 needs"),
        ({"composite__size_mm": [500, 5000]}, "wavelengths across"),
        ({"instruments__switch": None}, "needs a `switch`"),
        ({"simulation__composite__dead": ["t3"]}, "t3 is not in"),
        ({"array__regions": {"only": [100, 100]}}, "none or several"),
    ],
)
def test_a_station_that_cannot_work_is_refused(changes, message):
    with pytest.raises(ValidationError, match=message):
        station_of(station_values("array", **changes))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (Target(path="E1-R1", frequency_hz=4e4), "such as T1-T7"),
        (Target(path="T1-T7"), "frequency_hz"),
        (Target(path="T1-T7", frequency_hz=4e4, tx_mm=(50, 470)), "correct `array.transducers`"),
    ],
)
def test_a_recording_of_another_array_is_refused(target, message):
    with pytest.raises(ValueError, match=message):
        array_station().complete(target)
