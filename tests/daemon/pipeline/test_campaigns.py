import pytest

from helpers import small_plate, station_of, station_values
from toneburst.daemon.pipeline.campaigns import plan_of, series_name
from toneburst.daemon.station.campaign import Campaign
from toneburst.models.errors import BadInput

STATION = station_of(small_plate(3))


def paths(**choices):
    plan = plan_of(STATION, Campaign(name="part", **choices))
    steps = plan.next_steps(0, ())
    assert not plan.next_steps(len(steps), ())
    return sorted(step.targets[0].path for step in steps)


def test_paths_and_regions_narrow_a_plan():
    assert paths(paths=["E1-*", "E5-R5"]) == ["E1-R1", "E1-R2", "E1-R3", "E5-R5"]
    centre = {"x_mm": [-5, 5], "y_mm": [-5, 5]}
    assert paths(region=centre) == ["E1-R3", "E2-R2", "E3-R1", "E4-R6", "E5-R5", "E6-R4"]
    assert paths(region=centre, paths=["E1-*"]) == ["E1-R3"]


def test_only_a_narrowed_campaign_has_a_series_of_its_own():
    careful = Campaign(name="careful", shots=64)
    assert {step.shots for step in plan_of(STATION, careful).next_steps(0, ())} == {64}
    assert series_name(STATION, careful) == "plate"
    assert series_name(STATION, Campaign(name="part", paths=["E1-*"])) == "plate/part"


@pytest.mark.parametrize(
    "choice",
    [
        {"paths": ["E1-R1", "E9-*"]},
        {"frequencies_hz": [1e3]},
        {"region": {"x_mm": [200, 210], "y_mm": [0, 1]}},
    ],
)
def test_a_choice_that_matches_nothing_is_refused(choice):
    with pytest.raises(BadInput, match=f"campaign part, `{next(iter(choice))}`.*matches nothing"):
        paths(**choice)


def test_frequencies_narrow_a_pipe():
    pipe = station_of(station_values("pipe", excitation__other_frequencies_hz=[100e3]))
    steps = plan_of(pipe, None).next_steps(0, ())
    chosen_hz = steps[-1].targets[0].frequency_hz
    narrowed = plan_of(pipe, Campaign(name="one", frequencies_hz=[chosen_hz])).next_steps(0, ())
    assert narrowed == [step for step in steps if step.targets[0].frequency_hz == chosen_hz]
    assert len(narrowed) < len(steps)
