"""Names the region of each labelled scan, against the recording's own healthy scans."""

from collections.abc import Iterator, Sequence

from ....models.diagnosis.array.echoes import Echoes
from ....models.diagnosis.array.images import Imager
from ....models.errors import BadInput
from ....models.networks.files import Model
from ...recordings.examples import LabelledScan
from ...records import UNKNOWN
from .model import RegionNamer
from .scans import ScanReader

PRISTINE = "pristine"


def classify_scans(model: Model, scans: Sequence[LabelledScan]) -> list[list[str]]:
    """Every waveform of a scan gets the scan's answer."""
    namer = RegionNamer(model)
    reader = ScanReader(namer.layout)
    imager = Imager(namer.layout, reader.finder)
    answers = []
    for scan, echoes in zip(scans, echoes_of(reader, scans), strict=True):
        answer = UNKNOWN if echoes is None else PRISTINE
        if echoes and imager.delay_and_sum(echoes)[1][0].sharp:
            chances = namer.chances(echoes)
            answer = max(chances, key=chances.__getitem__)
        answers.append([answer] * len(scan.waveforms))
    return answers


def echoes_of(reader: ScanReader, scans: Sequence[LabelledScan]) -> Iterator[Echoes | None]:
    """Each scan against the first one labelled pristine, and that one against the second.

    No other scan's label is read, so that none can give away its own answer.
    """
    healthy = [scan for scan in scans if set(scan.labels) == {PRISTINE}][:2]
    if not healthy:
        raise BadInput(
            f"{scans[0].recorded.traces[0].place}: an array needs a healthy scan to compare with; "
            f"add one, with all its traces labelled {PRISTINE}"
        )
    for scan in scans:
        for trace in scan.recorded.traces:
            try:
                if reader.place(trace.target):
                    reader.check(trace.time)
            except ValueError as error:
                raise BadInput(f"{trace.place}: {error}") from None
    baselines = [(scan, reader.spectra(scan.waveforms)) for scan in healthy]
    if not baselines[0][1].any():
        layout = reader.layout
        raise BadInput(
            f"{healthy[0].recorded.traces[0].place}: this scan has none of the layout's paths, "
            f"such as {layout.paths[0]} at {layout.frequencies_hz[0]:g} Hz; check `path` and "
            "`frequency_hz`"
        )
    for scan in scans:
        other = next((spectra for it, spectra in baselines if it is not scan), None)
        yield (
            None if other is None else reader.compare(reader.spectra(scan.waveforms), other).echoes
        )
