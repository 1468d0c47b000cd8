"""The station file's `campaigns` section."""

from datetime import UTC, datetime
from typing import Annotated, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from ...models.schema import Interval, Schema

_CENTURY_S = 100 * 365 * 86400

Seconds = Annotated[float, Field(gt=0, le=_CENTURY_S)]


def _cron_line(line: str) -> str:
    remedy = 'give minute, hour, day, month and weekday, such as "30 2 * * *"'
    if len(line.split()) != 5:
        raise ValueError(remedy)
    try:
        next(CronSim(line, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"{str(error).lower() or 'it never comes'}; {remedy}") from None
    return line


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is unknown; name one such as Europe/Oslo or UTC") from None
    return name


class Region(Schema):
    x_mm: Interval
    """From left to right."""
    y_mm: Interval
    """From bottom to top."""


class Campaign(Schema):
    name: str = Field(min_length=1)
    """Names it in the queue and in its scans."""
    cron: Annotated[str, AfterValidator(_cron_line)] | None = None
    """When it runs. With neither this nor `every_s`, it runs only when asked."""
    time_zone: Annotated[str, AfterValidator(_time_zone)] | None = None
    """Whose clock `cron` is read on, such as Europe/Oslo or UTC."""
    every_s: Annotated[Seconds, Field(ge=1)] | None = None
    """The interval between runs. The first is at once."""
    paths: tuple[str, ...] = ()
    """Only these paths. `*` stands for any text, as in E1-*. A plate needs 15 to judge any."""
    region: Region | None = None
    """Only the paths that cross this rectangle."""
    frequencies_hz: tuple[PositiveFloat, ...] = ()
    """Only these of the station's frequencies."""
    coarse: bool = False
    """On a plate: every second probe position, and then the other paths near what is suspect."""
    shots: int | None = Field(None, ge=1, le=10_000)
    """How many shots are averaged, instead of `acquisition.shots`."""

    @model_validator(mode="after")
    def _has_one_timing(self) -> Self:
        if self.cron and self.every_s:
            raise ValueError("give `cron` or `every_s`, not both")
        if bool(self.cron) != bool(self.time_zone):
            raise ValueError("`cron` and `time_zone` go together; a zone is such as Europe/Oslo")
        return self

    @property
    def partial(self) -> bool:
        return bool(self.paths or self.region or self.frequencies_hz or self.coarse)
