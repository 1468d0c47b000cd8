"""Series of scans that are stored, concluded and closed in this process, without instruments."""

import math
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import numpy as np

from helpers import station_of, station_values
from toneburst.daemon import kinds
from toneburst.daemon.acquisition.measuring import NO_SIGNAL
from toneburst.daemon.monitoring.alarms import list_alarms
from toneburst.daemon.monitoring.monitor import Monitor
from toneburst.daemon.pipeline.closing import close_scan
from toneburst.daemon.records import Provenance, Quality, Waveform
from toneburst.models.physics.steering import Balance
from toneburst.models.signal.shots import average_shots
from toneburst.models.specimens.pipe import PipeSpecimen
from toneburst.models.specimens.pipe_truth import Feature

MIDSUMMER = datetime(2026, 7, 8, tzinfo=UTC)


class Series:
    def __init__(self, store, station):
        store.rows("PRAGMA synchronous = OFF")
        self.store, self.station, self.monitor = store, station, Monitor()
        self.id = store.new_series(station.name, "replayed")
        self._analysis = kinds.analysis_for(station)

    def scan(self, measured, stopped_because=None, **origin):
        """`measured` pairs each step with its waveforms."""
        store, station = self.store, self.station
        provenance = Provenance(
            source="replayed",
            station=station.for_the_record(),
            model_sha256=None,
            software_version="0",
            **{"instruments": {"scope": "the first"}} | origin,
        )
        scan_id = store.begin_scan(self.id, provenance, [it for it, _ in measured], stopped_because)
        for number, (_, waveforms) in enumerate(measured):
            store.add_waveforms(scan_id, number, waveforms)
        conclusion = self.monitor.conclude(store, scan_id, self._analysis, station.monitoring)
        close_scan(store, scan_id, conclusion)
        return store.scan(scan_id)

    @contextmanager
    def forgetting(self):
        """What is stored meanwhile is rolled back. The monitor keeps what it has learnt."""
        with self.store.transaction():
            self.store.rows("SAVEPOINT forgetting")
            yield
            self.store.rows("ROLLBACK TO forgetting")

    def alarms(self, category=None, include_cleared=False):
        return [it.key for it in list_alarms(self.store, self.id, category, include_cleared)]


class OutdoorPipe(Series):
    """The shipped pipe station, without its defects, in the weather and with no thermometer.

    Besides the wave speed, temperature changes the attenuation, the coupling, the electronics'
    delay, the coils' balance and ring-down, and how hard a support bears on the pipe. None of these
    is in proportion to it, and the coupling also wanders by itself.
    """

    def __init__(self, store, seed, hours_apart, **changes):
        self._hours_apart, self._rng = hours_apart, np.random.default_rng(seed)
        self.baseline_scans = math.ceil(14 * 24 / hours_apart)
        values = station_values("pipe", monitoring__baseline_scans=self.baseline_scans, **changes)
        super().__init__(store, station_of(values))
        self._steps = kinds.plan_for(self.station).next_steps(0, ())
        self._seed, self._weather_c, self._wander = seed, 0.0, 0.0
        self.day, self.temperatures_c = 0.0, []

    def next_scan(self, defects=(), shots=None, **faults):
        rng, station = self._rng, self.station
        kept = math.exp(-self._hours_apart / 96)
        self._weather_c = kept * self._weather_c + 3 * math.sqrt(1 - kept**2) * rng.normal()
        self._wander = 0.99 * self._wander + 0.005 * rng.normal()
        seasonal_c = 10 + 14 * math.cos(2 * math.pi * (self.day - 7) / 365.25)
        daily_c = 5 * math.cos(2 * math.pi * (self.day - 0.6))
        self.temperatures_c.append(seasonal_c + daily_c + self._weather_c)
        specimen = PipeSpecimen(
            station.pipe,
            self._truth(self.temperatures_c[-1], defects).model_copy(update=faults),
            station.excitation.frequencies_hz,
            station.spacing_m,
            1 / station.excitation.amplitude_v,
            station.acquisition.time,
            self._seed,
        )
        measured = []
        for planned in self._steps:
            step = planned.model_copy(update={"shots": shots or planned.shots})
            coils = specimen.traces([burst.volts for burst in step.drive])
            heard = zip(step.targets, coils, strict=True)
            measured.append((step, [self._averaged(step, *it) for it in heard]))
        scan = self.scan(measured, recorded_at=(MIDSUMMER + timedelta(self.day)).isoformat())
        self.day += self._hours_apart / 24
        return scan

    def _truth(self, temperature_c, defects):
        shipped, warm = self.station.simulation.pipe, (temperature_c - 20) / 30
        sound = [it for it in shipped.features if it.label in ("weld", "pipe_end")]
        grip_percent = 0.8 * math.exp(-0.3 * warm)
        support = Feature(label="weld", distance_m=0.8, cross_section_percent=grip_percent)
        changes = {
            "features": (*sound, support, *defects),
            "temperature_c": temperature_c,
            "attenuation_db_per_m": 0.3 * math.exp(0.3 * warm),
            "coupling": math.exp(-0.15 * warm - 0.05 * warm**2 + self._wander),
            "delay_s": 0.6e-6 * math.exp(0.4 * warm),
            "transmit": Balance(gain=1.03 + 0.01 * warm, delay_s=2e-8),
            "receive": Balance(gain=0.98 - 0.01 * warm**2, delay_s=1e-8 * warm),
            "ring_down_cycles": 4 * math.exp(-0.1 * warm),
        }
        return shipped.model_copy(update=changes)

    def _averaged(self, step, target, clean):
        """Two half-averages stand for all the shots, which would take long to draw."""
        noise_v = self.station.simulation.noise_v / math.sqrt(step.shots / 2)
        halves = clean + self._rng.normal(0, noise_v, (2, len(clean)))
        window, never = step.time.between(*target.window_s), np.zeros(2, bool)
        average = average_shots(halves, step.time, window, target.band_hz, never, never)
        quality = Quality(
            fault=NO_SIGNAL if average.silent else None,
            shots_used=step.shots,
            signal_to_noise=average.signal_to_noise,
        )
        return Waveform(target=target, time=step.time, quality=quality, volts=average.volts)
