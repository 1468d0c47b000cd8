"""One plate, scanned on different benches, from the station file to the labels."""

from contextlib import closing

import numpy as np
from benches import FAMILIES
from rigs import STAGES, plate_on

from helpers import connected_to
from toneburst.daemon import kinds
from toneburst.daemon.acquisition.supervisor import Unsupervised
from toneburst.daemon.acquisition.worker import AcquisitionWorker
from toneburst.daemon.pipeline.messages import Measure, RigSetup
from toneburst.daemon.simulation.benches import StationBench
from toneburst.drivers.simulated.device import LINK_FAULTS
from toneburst.drivers.simulated.tektronix import SimulatedTektronix


def scan(stage="zaber", positions=5, **changes):
    station = plate_on(stage, positions, **changes)
    steps = dict(enumerate(kinds.plan_for(station).next_steps(0, ())))
    with closing(StationBench(station)) as bench, closing(AcquisitionWorker(Unsupervised())) as it:
        parts = dict(connected_to(bench, station))
        setup = RigSetup(**{key: parts[key] for key in RigSetup.model_fields}).model_dump_json()
        replies = list(it.work(Measure(setup=setup, steps=steps)))
    return station, [reply.waveforms[0] for reply in replies], bench.bench.faults.struck


def labels(station, waveforms):
    return {
        it.path: it.label for it in kinds.analysis_for(station).conclude(waveforms, None).verdicts
    }


def test_every_scope_and_stage_gives_the_same_labels():
    first, *others = (
        labels(*scan(stage, simulation__scope_family=family)[:2])
        for family, stage in zip(FAMILIES, STAGES, strict=True)
    )
    assert set(first.values()) == {"pristine", "damaged"}
    assert others == [first, first]


def test_a_scan_under_every_scope_fault_stores_nothing_wrong():
    names = {*SimulatedTektronix.faults, *LINK_FAULTS} - {"preamble_reordered"}
    faults = [
        {"name": name, "instrument": "scope", "after": 2 + 3 * place, "times": 1}
        for place, name in enumerate(sorted(names))
    ]
    # A retry seats the probe again, which would otherwise move the wave a little.
    alike = {f"simulation__plate__{it}": 0 for it in ("placement_error_mm", "couplant_delay_s")}
    _, waveforms, struck = scan(simulation__faults=faults, instruments__scope__timeout_s=1, **alike)
    assert set(struck) == names
    assert sum(bool(it.quality.fault) for it in waveforms) <= 2
    for got, sound in zip(waveforms, scan(**alike)[1], strict=True):
        window = got.time.between(*got.target.window_s)
        assert got.quality.fault or np.corrcoef(got.volts[window], sound.volts[window])[0, 1] > 0.97
