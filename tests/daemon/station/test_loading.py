import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
    for _, _, instrument in load_station(template(kind)).instruments.each():
        assert "127.0.0.1" in instrument.address or not instrument.address


def test_the_plate_has_the_papers_layout():
    paths = load_station(template("plate")).paths
    assert len(paths) == 450
    assert paths["E1-R15"] == ((-140, -160), (140, 160))
    assert paths["E30-R16"] == ((-160, 140), (160, -140))


def test_yaml_reads_20e6_as_text_but_it_counts_as_a_number(tmp_path):
    assert load_edited(tmp_path, "20.0e+6", "20e6").acquisition.sample_rate_hz == 20e6


def test_a_no_break_space_is_named_as_the_cause(tmp_path):
    with pytest.raises(BadInput, match="no-break spaces"):
        load_edited(tmp_path, "kind: plate", "kind:\N{NO-BREAK SPACE}plate")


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


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("1.8", "1,8").replace("0.49609375", "0,49609375").encode(),
        lambda text: text.replace("20.0e+6", "20 000 000").encode(),
        lambda text: re.sub(r"(?m)^ *\w+:", lambda key: key[0].title(), text).encode(),
        lambda text: text.replace("kind: plate", "kind: Plate").replace("sc10", "SC10").encode(),
        lambda text: text.replace("shots: 8", "shots: 008").replace("t: 1", "t: '1'").encode(),
    ],
)
def test_a_file_from_notepad_is_the_same_station(tmp_path, resave):
    clean = load_edited(tmp_path, "", "")
    (tmp_path / "station.yaml").write_bytes(resave(PLATE))
    assert load_station(tmp_path / "station.yaml") == clean


@pytest.mark.parametrize("name", ["no", "010", "1.10", "12:30", "2026-13-45", "=A1"])
def test_a_name_stays_as_typed(tmp_path, name):
    assert load_edited(tmp_path, "name: plate", f"name: {name}").name == name


def test_a_model_may_be_named_with_backslashes(tmp_path):
    station = load_edited(tmp_path, "# model: my", r"model: models\my")
    assert station.analysis.model == tmp_path / "models" / "my-plate.safetensors"


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("name: plate", ALIASES, "aliases of aliases"),
        ("name: plate", "name: &me [*me]", "aliases of aliases"),
        ("name: plate", "name: " + "- " * 5000, "line 3"),
        ("name: plate", "name:\n " + "- " * 5000, "nested too deeply"),
        ("name: plate", "#" * 1_000_001, "over 1 MB"),
        ("name: plate", "x: !!python/name:os.getcwd ''", "line 3.*plain values"),
        ("samples: 6000", "samples: 6,000", "could be 6000 or 6.000"),
        ("depth_mm: 0.05", "depth_mm: 0,05", "decimal points"),
        ("[500, 500]", "[500,5, 500]", "decimal points"),
    ],
    ids=lambda it: it[:20],
)
def test_what_is_huge_or_ambiguous_is_refused(tmp_path, old, new, complaint):
    with pytest.raises(BadInput, match=complaint):
        load_edited(tmp_path, old, new)


WORDS = st.sampled_from(
    [
        "",
        "-1",
        "0",
        "1e999",
        "1,5",
        ".inf",
        "~",
        "[]",
        "{}",
        "[[1]]",
        "{1: 2}",
        "*a",
        "x",
        "true",
        "!!int x",
        "'",
        "~x/y",
        '"\\0"',
    ]
)


@settings(max_examples=100)
@given(st.sampled_from(TEMPLATES), st.integers(0, 10**6), WORDS | st.text(max_size=5))
def test_any_edit_gives_a_station_or_a_message(tmp_path_factory, kind, at, typed):
    text = re.sub(" *#.*", "", template(kind).read_text())
    words = list(re.finditer(r"[\w.+-]+", text))
    start, end = words[at % len(words)].span()
    file = tmp_path_factory.getbasetemp() / "edited.yaml"
    file.write_text(text[:start] + typed + text[end:])
    try:
        assert load_station(file).kind == kind
    except BadInput as error:
        assert str(error).startswith(str(file))
