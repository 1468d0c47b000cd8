from itertools import pairwise

from plates import scan_of

from helpers import small_plate, station_of
from toneburst.daemon.pipeline.analysis_worker import AnalysisWorker
from toneburst.daemon.pipeline.messages import Judge


def test_provisional_verdicts_do_not_depend_on_how_steps_are_grouped():
    station = station_of(small_plate(6))
    steps = list(enumerate((it,) for it in scan_of(station)[0]))

    def phases_rad(*cuts):
        worker, text = AnalysisWorker(), station.model_dump_json()
        jobs = [Judge(station=text, scan=1, steps=dict(steps[a:b])) for a, b in pairwise(cuts)]
        verdicts = [it for job in jobs for done in worker.work(job) for it in done.verdicts]
        return [(it.path, it.label, it.measures["phase_rad"]) for it in verdicts]

    assert phases_rad(0, 72) == phases_rad(0, 17, 29, 30, 65, 72)
