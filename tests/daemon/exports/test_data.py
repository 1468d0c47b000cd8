import re

import numpy as np
import pytest

from helpers import ROOT
from toneburst.daemon.data import open_data
from toneburst.models.errors import BadInput


def test_the_documented_example_runs_beside_a_writer(store, monkeypatch):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/exports.md").read_text(), re.DOTALL)
    monkeypatch.chdir(store.folder.parent)
    exec(example[1], names := {})
    stored = store.waveforms(2)[0]
    np.testing.assert_array_equal(names["volts"][0], stored.volts)
    np.testing.assert_allclose(names["times_s"][0], stored.time.times_s())
    assert names["scan"].faults == [None, "clipped", None, None, None]


def test_a_history_keeps_to_one_series_and_leaves_faults_out(store, another_scan):
    another_scan(source="measured")
    with open_data(store.folder) as data:
        assert data.history("=1+1").scans == [3]
        history = data.history("=1+1", series=data[0].record.series)
        np.testing.assert_array_equal(history.volts, [store.waveforms(n)[0].volts for n in (1, 2)])
        with pytest.raises(BadInput, match="no good waveform"):
            data.history("'-x")
