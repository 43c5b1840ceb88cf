"""The weights that turn an observation of a claim into risks, and the file that holds them."""

import hashlib
import json
import math
import operator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import write_text
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.detection.features import Columns
from cpmi_fairseq.detection.signals import Observation

PROBE_FORMAT = Format("cpmi-probe", 2)
TIERS = {name: Path(__file__).with_name(f"{name}.json") for name in ("accurate", "fast")}

_INTERCEPT = "intercept"
# The worst word takes the sentence's risk. The higher this is, the fewer words follow it.
_SHARPNESS = 4

Weights = dict[str, float]


@dataclass(frozen=True)
class Probe:
    """`model` is the entailment model that the weights were fitted to, run up to `layers`.

    `revision` is that model's commit. A model in a folder has none.

    Each of `directions` reads one more signal from the model's states. Three logistic models
    follow: that the `claim` is unsupported, that a `word` is at fault if it is, and that a
    `passage` is the one that a rater would point to. The first sees added facts, and the model's
    own head sees changed meaning, so a fourth, `mix`, weighs the two.
    """

    model: str
    layers: int
    threshold: float
    directions: dict[str, list[float]]
    claim: Weights
    word: Weights
    passage: Weights
    mix: Weights
    revision: str | None = None

    @classmethod
    def read(cls, path: Path) -> "Probe":
        fields = PROBE_FORMAT.read(path)
        try:
            return cls(
                fields["model"].strip(),
                operator.index(fields["layers"]),
                _number(fields["threshold"]),
                {name: list(map(_number, row)) for name, row in fields["directions"].items()},
                **{
                    head: {name: _number(weight) for name, weight in fields[head].items()}
                    for head in ("claim", "word", "passage", "mix")
                },
                revision=fields.get("revision") and fields["revision"].strip(),
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise CpmiError(f"{path}: the detector's weights are damaged ({error!r})") from None

    def write(self, path: Path) -> None:
        """A line for each field, since the directions hold thousands of numbers."""
        fields = PROBE_FORMAT.stamp(asdict(self)).items()
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields)
        write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")

    @property
    def digest(self) -> str:
        fitted = json.dumps(
            [self.directions, self.claim, self.word, self.passage, self.mix], sort_keys=True
        )
        return hashlib.sha256(fitted.encode()).hexdigest()[:8]

    def risks(self, seen: Observation) -> tuple[float, list[float]]:
        """The risk of the claim, and that of each of its words."""
        (risk,) = sigmoid(logits(self.mix, self.mixed_features(seen)))
        blame = sigmoid(logits(self.word, seen.along(self._vectors).word_features()))
        return risk, spread(risk, blame).tolist()

    def mixed_features(self, seen: Observation) -> Columns:
        """The probe's log-odds, the head's, and whether a name is new, which the head misses."""
        features = seen.along(self._vectors).claim_features()
        entailed, neutral, contradicted = seen.reading.ruling.astype(float)[:, None]
        return {
            "probe": logits(self.claim, features),
            "not_entailed": np.logaddexp(neutral, contradicted) - entailed,
            "contradicted": contradicted - np.logaddexp(entailed, neutral),
            "missing_name": features["missing_name.worst"],
        }

    @cached_property
    def _vectors(self) -> Columns:
        return {name: np.array(row, dtype=np.float32) for name, row in self.directions.items()}


def spread(risk: float, blame: np.ndarray) -> np.ndarray:
    """Each word's risk, from the claim's and each word's chance of being at fault if any is."""
    worst = max(blame.max(), 1e-9)
    return risk * (blame + (1 - worst) * (blame / worst) ** _SHARPNESS)


def logits(weights: Weights, columns: Columns) -> np.ndarray:
    if unknown := weights.keys() - columns.keys() - {_INTERCEPT}:
        raise CpmiError(f"the detector's weights name no known feature: {min(unknown)!r}")
    terms = (weights.get(name, 0) * values for name, values in columns.items())
    return np.sum(list(terms), axis=0) + weights.get(_INTERCEPT, 0)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
