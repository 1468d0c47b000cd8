import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from toneburst.daemon.monitoring.blind_stretches import (
    as_measures,
    from_measures,
    joined,
    stated_size,
    stretches_of,
)


@given(seed=st.integers(0, 1000), share=st.floats(0, 1), least_gap=st.integers(0, 5))
def test_no_blind_place_is_lost_on_the_way_to_the_figures(seed, share, least_gap):
    places, blind = np.arange(300.0), np.random.default_rng(seed).random(300) < share
    stretches = joined(stretches_of(places, blind), least_gap)
    stated = from_measures(as_measures(stretches, "m"), "m")
    assert all(any(start <= it <= end for start, end in stated) for it in places[blind])


def test_a_stretch_reaches_its_neighbours_and_no_further():
    blind = np.array([1, 0, 0, 0, 1, 1, 0, 0], bool)
    assert joined(stretches_of(np.arange(8.0), blind)) == [(0, 1), (3, 6)]


def test_the_stated_size_rises_only_if_the_quiet_places_need_it():
    assert stated_size(np.array([1, 1, 9, 9, np.inf]), wanted=5) == 5
    assert stated_size(np.array([8, 8, 9, 9, np.inf]), wanted=5) == 1.4 * 8
