"""A data folder as numpy arrays. It only reads, so it may be used while the service runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from ..models.errors import BadInput
from ..models.schema import Floats
from .recordings.indexing import same_time_base
from .recordings.recording import OnDemand
from .recordings.stored import StoredWaveform, stored_waveforms
from .records import Indication, Map, Scan, Source, Verdict
from .store.reader import StoreReader


def open_data(folder: str | PathLike[str]) -> "DataFolder":
    """The scans that the folder has now, oldest first."""
    return DataFolder(StoreReader(Path(folder).expanduser()))


class ScanData:
    """One scan. Its lists, and the rows of `volts`, follow the order of the scan's plan."""

    def __init__(self, store: StoreReader, scan_id: int) -> None:
        self._store = store
        self.record: Scan = store.scan(scan_id)
        """Its state, times, findings, settings, instruments and model."""

    def __repr__(self) -> str:
        return f"<scan {self.id}, {self.source}, {self.record.state}: {self.condition}>"

    @property
    def id(self) -> int:
        return self.record.id

    @property
    def source(self) -> Source:
        return self.record.provenance.source

    @property
    def condition(self) -> str:
        return self.record.findings.condition if self.record.findings else "inconclusive"

    @property
    def indications(self) -> tuple[Indication, ...]:
        return self.record.findings.indications if self.record.findings else ()

    @property
    def verdicts(self) -> list[Verdict]:
        """The final ones, so none until the scan has closed."""
        return self._store.verdicts(self.id, "final")

    @property
    def maps(self) -> dict[str, Map]:
        return self._store.maps(self.id)

    @cached_property
    def waveforms(self) -> list[StoredWaveform]:
        """All that is known of each but its samples."""
        return stored_waveforms(self._store, self.id)

    @property
    def paths(self) -> list[str]:
        return [it.header.target.path for it in self.waveforms]

    @property
    def faults(self) -> list[str | None]:
        """Why a waveform must not be trusted, or None."""
        return [it.header.quality.fault for it in self.waveforms]

    @property
    def shape(self) -> tuple[int, int]:
        lengths = [it.header.time.samples for it in self.waveforms]
        return len(lengths), max(lengths, default=0)

    def each_volts(self) -> Iterator[Floats]:
        """One waveform at a time, for scans that do not fit in memory."""
        return (self._store.waveform(it.id).volts for it in self.waveforms)

    @cached_property
    def volts(self) -> Floats:
        """(waveform, sample), averaged and unfiltered. A shorter waveform ends in NaN."""
        volts = np.full(self.shape, np.nan, np.float32)
        for row, values in zip(volts, self.each_volts(), strict=True):
            row[: len(values)] = values
        return volts

    @property
    def times_s(self) -> Floats:
        """(waveform, sample), counted from the launch of the wave."""
        bases = [it.header.time for it in self.waveforms]
        if len(set(bases)) == 1:  # one row then stands for all, and takes no more memory
            bases = bases[:1]
        counts = np.arange(self.shape[1])
        times_s = [it.t0_s + counts / it.sample_rate_hz for it in bases]
        return np.broadcast_to(times_s, self.shape)


@dataclass(frozen=True)
class History:
    """One path through one series, without its faulty waveforms."""

    scans: list[int]
    volts: Floats
    """(scan, sample)"""
    times_s: Floats


class DataFolder(OnDemand[ScanData]):
    def __init__(self, store: StoreReader) -> None:
        self.store = store
        self.ids = [scan_id for (scan_id,) in store.rows("SELECT id FROM scans ORDER BY id")]
        super().__init__(self.ids, self.scan)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def scan(self, scan_id: int) -> ScanData:
        return ScanData(self.store, scan_id)

    def history(
        self,
        path: str,
        frequency_hz: float | None = None,
        channel: str | None = None,
        series: int | None = None,
    ) -> History:
        """Of the latest scan's series, unless another is given."""
        if series is None and self:
            series = self[-1].record.series
        query = (
            "SELECT scan, waveforms.id FROM scans JOIN waveforms ON scan = scans.id"
            " WHERE series = ?1 AND path = ?2 AND json_extract(header, '$.quality.fault') IS NULL"
            " AND (?3 IS NULL OR json_extract(header, '$.target.frequency_hz') = ?3)"
            " AND (?4 IS NULL OR json_extract(header, '$.target.channel') = ?4) ORDER BY scan"
        )
        rows = self.store.rows(query, series, path, frequency_hz, channel)
        if not rows:
            raise BadInput(f"{self.store.folder}: series {series} has no good waveform of {path!r}")
        first = self.store.waveform(rows[0][1])
        volts = np.empty((len(rows), first.time.samples), np.float32)
        for row, (scan_id, waveform_id) in zip(volts, rows, strict=True):
            it = self.store.waveform(waveform_id)
            if (it.target.frequency_hz, it.target.channel) != (
                first.target.frequency_hz,
                first.target.channel,
            ):
                raise BadInput(f"{path!r} has several waveforms; give its frequency_hz and channel")
            if not same_time_base(first.time, it.time):
                raise BadInput(
                    f"{path!r} has another time base in scan {scan_id}; read the scans one by one"
                )
            row[:] = it.volts
        return History([scan_id for scan_id, _ in rows], volts, first.time.times_s())
