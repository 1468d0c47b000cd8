"""Model files: safetensors weights, with a card that says what they are for. Needs no torch."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..errors import BadInput
from ..schema import Floats, Schema

SHIPPED = Path(__file__).parents[1] / "shipped"
_CARD_KEY = "toneburst"


class ModelCard(Schema):
    format: Literal[1] = 1
    kind: str
    """The kind of station that the model serves."""
    labels: tuple[str, ...]
    architecture: dict[str, Any]
    preprocessing: dict[str, Any]
    trained_on: str
    seed: int
    scores: dict[str, float]


@dataclass(frozen=True)
class Model:
    card: ModelCard
    weights: dict[str, Floats]

    def to_bytes(self) -> bytes:
        return save(self.weights, {_CARD_KEY: self.card.model_dump_json()})

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()


def read_model(file: Path, kind: str | None = None) -> Model:
    remedy = "make one with `toneburst train STATION --out MODEL`"
    try:
        with safe_open(file, framework="numpy") as opened:
            card = ModelCard.model_validate_json((opened.metadata() or {}).get(_CARD_KEY, ""))
            weights = opened.get_tensors()
    except FileNotFoundError:
        raise BadInput(f"{file}: no such model file; check the name, or {remedy}") from None
    except (OSError, SafetensorError, ValidationError):
        raise BadInput(f"{file}: not a model that this toneburst can read; {remedy}") from None
    if kind and card.kind != kind:
        raise BadInput(f"{file}: a model for a {card.kind}, not a {kind}; {remedy}")
    return Model(card, weights)
