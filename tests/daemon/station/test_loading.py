import pytest

from toneburst.daemon.kinds import TEMPLATES
from toneburst.daemon.station.loading import load_station, template
from toneburst.models.errors import BadInput

PLATE = template("plate").read_text()


def load_edited(tmp_path, old, new):
    assert old in PLATE
    (tmp_path / "station.yaml").write_text(PLATE.replace(old, new, 1))
    return load_station(tmp_path / "station.yaml")


@pytest.mark.parametrize("kind", TEMPLATES)
def test_shipped_stations_stay_on_loopback(kind):
    for _, _, settings in load_station(template(kind)).instruments.each():
        assert "127.0.0.1" in settings.address or not settings.address


def test_the_plate_has_the_papers_layout():
    paths = load_station(template("plate")).paths
    assert len(paths) == 450
    assert paths["E1-R15"] == ((-140, -160), (140, 160))
    assert paths["E30-R16"] == ((-160, 140), (160, -140))


def test_yaml_reads_20e6_as_text_but_it_counts_as_a_number(tmp_path):
    assert load_edited(tmp_path, "20.0e+6", "20e6").acquisition.sample_rate_hz == 20e6


def test_a_model_is_found_beside_the_station_file(tmp_path):
    station = load_edited(tmp_path, "# model: my", "model: my")
    assert station.analysis.model == tmp_path / "my-plate.safetensors"


def test_analysis_is_not_told_the_simulated_truth():
    assert "damages" not in load_station(template("plate")).for_analysis()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("shots: 8", "shot: 8", "did you mean `shots`"),
        ("shots: 8", "shots: many", "`acquisition.shots`.*not 'many'"),
        ("shots: 8", "samples: 8", "`samples` is given twice"),
        ("laser_rate_hz: 10", "laser_rate_hz: -1", "`instruments.source.laser_rate_hz`"),
        ("kind: plate", "kind: slab", "one of: .*plate"),
        ("  thickness_mm", "\tthickness_mm", "indent with spaces"),
        ("[825.0e+3, 1045.0e+3]", "[2e6, 1e6]", "lower value first"),
        ("6320", "3200", "swapped"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, complaint):
    line = PLATE[: PLATE.index(old)].count("\n") + 1
    with pytest.raises(BadInput, match=f"station.yaml, line {line}: .*{complaint}"):
        load_edited(tmp_path, old, new)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("driver: sc10", "driver: sc11", "one of: .*sc10"),
        ("[500, 500]", "[200, 500]", "off the plate"),
        ("127.0.0.1:4003", "127.0.0.1:4002", "two instruments have the address"),
        (PLATE, "", "not a station file"),
    ],
    ids=["driver", "layout", "address", "empty"],
)
def test_settings_that_do_not_fit_together_are_refused(tmp_path, old, new, complaint):
    with pytest.raises(BadInput, match=complaint):
        load_edited(tmp_path, old, new)
