from contextlib import closing

import numpy as np
import pytest

from toneburst.daemon.kinds.generic.station import GenericStation
from toneburst.daemon.records import (
    Conclusion,
    Findings,
    Indication,
    Map,
    Provenance,
    Quality,
    Step,
    Target,
    Verdict,
    Waveform,
)
from toneburst.daemon.store.writer import Store
from toneburst.models.signal.timebase import TimeBase

PATHS = ["=1+1", "'-x", 'Süd, "A"; ../1', "time (ms)"]


def add_scan(
    store, source="simulated", stopped_because=None, name=None, station="rig", **monitoring
):
    """With awkward names, two lengths, a clipped waveform, and one path taken twice."""
    random = np.random.default_rng(len(store.scans()))
    waveforms = [
        Waveform(
            target=Target(
                path=path, channel="ring", frequency_hz=5e4, tx_mm=(0, -1.234), rx_mm=(9, 2)
            ),
            time=TimeBase(sample_rate_hz=3e6, samples=40 if at == 2 else 64, t0_s=-1e-5 / 3),
            quality=Quality(fault="clipped" if at == 1 else None, shots_used=4),
            volts=random.normal(size=40 if at == 2 else 64),
            temperature_c=21.125,
        )
        for at, path in enumerate([*PATHS, PATHS[3]])
    ]
    settings = GenericStation(
        name=station, monitoring=monitoring, acquisition={"sample_rate_hz": 3e6, "samples": 64}
    )
    origin = Provenance(
        source=source,
        station=settings.for_the_record(),
        instruments={},
        model_sha256=None,
        software_version="0",
        name=name,
    )
    steps = [Step(targets=(it.target,), time=it.time, shots=4) for it in waveforms]
    scan_id = store.begin_scan(store.series(station, source), origin, steps, stopped_because)
    for number, waveform in enumerate(waveforms):
        store.add_waveforms(scan_id, number, [waveform])
    conclusion = Conclusion(
        findings=Findings(
            condition="damaged", indications=(Indication(x_mm=-3, y_mm=4, note="@here"),)
        ),
        verdicts=tuple(Verdict.of(it, "damaged", measures={"energy_db": -2}) for it in waveforms),
        maps={"depth": Map(x_mm=(0, 2), y_mm=(5, 6), values=np.arange(6.0).reshape(2, 3))},
    )
    store.close_scan(scan_id, conclusion, alarm=True)


@pytest.fixture
def store(tmp_path):
    """Still open for writing, as under a running service."""
    with closing(Store(tmp_path / "data")) as store:
        add_scan(store, name="+a")
        add_scan(store, stopped_because="-stopped by hand", name="+a")
        for label in ("damaged", "pristine"):
            store.add_operator_verdict(1, Verdict(path=PATHS[0], label=label))
        yield store


@pytest.fixture
def another_scan(store):
    return lambda **how: add_scan(store, **how)
