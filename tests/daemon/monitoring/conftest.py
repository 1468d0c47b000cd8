import numpy as np
import pytest
from echoes import BAND_HZ, TIME, echoes
from monitored import Series

from helpers import station_of
from toneburst.daemon.records import Quality, Step, Target, Waveform
from toneburst.daemon.store.writer import Store


class Rod(Series):
    """Paths of plain echoes, whose first six scans are the baseline."""

    def __init__(self, store, paths=("A",), first=6, temperature_c=None, **monitoring):
        values = {
            "name": "rod",
            "kind": "generic",
            "acquisition": {"sample_rate_hz": TIME.sample_rate_hz, "samples": TIME.samples},
            "monitoring": {"baseline_scans": 6} | monitoring,
        }
        super().__init__(store, station_of(values))
        self._paths, self._rng = paths, np.random.default_rng(0)
        self.first = [
            self.next(stretch=2e-4 * n, temperature_c=temperature_c) for n in range(first)
        ]

    def next(self, origin=None, **conditions):
        return self.scan(self.measured(**conditions), **origin or {})

    def measured(self, faults=None, target=None, drive=(), temperature_c=None, **truth):
        measured = []
        for path in self._paths:
            aimed = Target(**{"path": path, "band_hz": BAND_HZ} | (target or {}))
            waveform = Waveform(
                target=aimed,
                time=TIME,
                quality=Quality(fault=(faults or {}).get(path)),
                volts=echoes(self._rng, **truth),
                temperature_c=temperature_c,
            )
            measured.append((Step(targets=(aimed,), time=TIME, shots=1, drive=drive), [waveform]))
        return measured


@pytest.fixture
def rod_with(tmp_path, opened):
    store = opened(Store(tmp_path))
    return lambda **options: Rod(store, **options)


@pytest.fixture
def rod(rod_with):
    return rod_with()
