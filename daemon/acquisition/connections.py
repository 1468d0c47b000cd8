"""The drivers of a station, under locks that outlast any reconnection."""

import threading
from contextlib import ExitStack, suppress
from typing import Any

from ...drivers.instrument import InstrumentError
from ...drivers.registry import connect
from ...models.errors import BadInput, ToneburstError
from ..host import InUse, instrument_lock, signals_deferred
from ..station.schema import Instruments


class SourceUnconfirmed(InstrumentError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"THE SOURCE MAY STILL BE ON; switch it off by hand. {cause}")


class Connections:
    def __init__(self, instruments: Instruments) -> None:
        self._settings = {name: (role, it) for name, role, it in instruments.each()}
        self.drivers: dict[str, Any] = {}
        self._source_may_be_on = False
        self._turning_off = threading.Lock()
        with ExitStack() as held:
            for name, (_, settings) in self._settings.items():
                try:
                    if settings.address:
                        held.enter_context(instrument_lock(settings.address))
                except InUse as error:
                    raise InstrumentError(f"{name}: {error}") from None
            held.callback(self._drop_all)
            self.connect_missing()
            self._held = held.pop_all()

    def connect_missing(self) -> None:
        """Names every instrument that fails, in one message."""
        problems: dict[str, ToneburstError] = {}
        for name in self._settings:
            try:
                if name == "source" and self._source_may_be_on:
                    self._force_source_off()
                elif name not in self.drivers:
                    self._connect(name)
            except ToneburstError as error:
                problems[name] = error
        if problems:
            mendable = any(isinstance(it, BadInput) for it in problems.values())
            raise (BadInput if mendable else InstrumentError)(
                "\n".join(f"{name}: {error}" for name, error in problems.items())
            )

    def drop(self, name: str) -> None:
        if driver := self.drivers.pop(name, None):
            with suppress(InstrumentError):
                driver.close()

    def fire(self, shots: int) -> None:
        self._source_may_be_on = True
        try:
            self.drivers["source"].fire(shots)
        except BaseException:
            # The link may be out of step, and asking it again would cost another timeout.
            self.drop("source")
            raise

    def source_off(self) -> None:
        """Returns only once the source has confirmed, if need be over a new connection."""
        with signals_deferred(), self._turning_off:
            if "source" not in self.drivers:
                self._force_source_off()
                return
            try:
                self.drivers["source"].off()
            except InstrumentError:
                self._force_source_off()
                raise  # it is off now, but whatever was loaded has to be loaded again
            self._source_may_be_on = False

    def close(self) -> None:
        with signals_deferred(), self._held:
            try:
                self.source_off()
            except InstrumentError:
                if self._source_may_be_on:
                    raise

    def _force_source_off(self) -> None:
        self.drop("source")
        try:
            self._connect("source")
        except InstrumentError as error:
            if self._source_may_be_on:
                raise SourceUnconfirmed(error) from error
            raise
        self._source_may_be_on = False

    def _connect(self, name: str) -> None:
        role, settings = self._settings[name]
        if role != "source":
            self.drivers[name] = connect(role, settings)
            return
        with signals_deferred():
            self.drivers[name] = connect(role, settings)
            try:
                self.drivers[name].off()
            except InstrumentError:
                self.drop(name)
                raise

    def _drop_all(self) -> None:
        for name in list(self.drivers):
            self.drop(name)
