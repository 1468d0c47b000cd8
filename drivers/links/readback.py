"""Settings that count as made only once the instrument has said them back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ...models.errors import BadInput
from ..instrument import InstrumentError
from .visa import VisaLink

_COMMAND_ERROR = 32
ERROR_BITS = 4 | 8 | 16 | _COMMAND_ERROR


@dataclass(frozen=True)
class About:
    """A number that the instrument may round by this much. By default, whatever it likes."""

    value: float
    tolerance: float = math.inf


@dataclass(frozen=True)
class Named:
    """A word that the instrument says back as a number, or as another word."""

    word: str
    value: float | str


# By header. A word is given in its short form.
Values = Mapping[str, bool | int | float | str | About | Named]


def apply(link: VisaLink, values: Values, errors_query: str) -> dict[str, str]:
    """Makes the settings in order, and returns what the instrument says they are."""
    link.write(commands(values))
    status = int(link.query_numbers("*ESR?")[0])
    errors = link.query(errors_query) if status & ERROR_BITS else ""
    # Rounding can raise the other bits, so there the values decide.
    if status & _COMMAND_ERROR:
        raise BadInput(f"{link.address}: a command was refused: {errors}; check the model")
    replies = link.query_fields(queries(values))
    confirm(link, values, replies, errors)
    return dict(zip(values, replies, strict=True))


def accepts(link: VisaLink, command: str) -> bool:
    """Sends it. If the instrument refuses, the reason is left in its error queue."""
    link.write(f"*CLS;{command}")
    return not int(link.query_numbers("*ESR?")[0]) & ERROR_BITS


def commands(values: Values) -> str:
    return ";".join(f":{header} {_spell(value)}" for header, value in values.items())


def queries(values: Values) -> str:
    return ";".join(f":{header}?" for header in values)


def confirm(link: VisaLink, values: Values, replies: list[str], errors: str = "") -> None:
    """With `errors`, the instrument has refused, and it is no use to try again."""
    for (header, value), reply in zip(values.items(), replies, strict=True):
        if not _agrees(value, reply.strip().upper()):
            raise (BadInput if errors else InstrumentError)(
                f"{link.address}: {header} is {reply:.40}, not {_spell(value)}; check that the "
                f"model offers that, and that nobody is at its panel{errors and ': '}{errors}"
            )


def _spell(value: bool | float | str | About | Named) -> str:
    match value:
        case bool():
            return "ON" if value else "OFF"
        case str(word) | Named(word):
            return word
        case _:
            return f"{value.value if isinstance(value, About) else value:.10G}"


def _agrees(value: bool | float | str | About | Named, reply: str) -> bool:
    if isinstance(value, Named):
        return _agrees(value.value, reply)
    if isinstance(value, str):
        return reply.startswith(value)
    try:
        number = float({"ON": "1", "OFF": "0"}.get(reply, reply))
    except ValueError:
        return False
    if isinstance(value, About):
        return abs(number - value.value) <= value.tolerance
    return math.isclose(number, value, rel_tol=1e-4)
