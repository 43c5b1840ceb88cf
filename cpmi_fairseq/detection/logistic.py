"""The `xsum` detector: a logistic model over a few features."""

import dataclasses
import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.detection.features import Columns, SignalReader, features

COEFFICIENTS_FORMAT = Format("cpmi-detector", 1)
DEFAULT_COEFFICIENTS = Path(__file__).with_name("coefficients.json")


@dataclass(frozen=True)
class Coefficients:
    """`model` is the NLI model whose signals the weights were fitted to."""

    model: str
    threshold: float
    intercept: float
    weights: dict[str, float]

    @classmethod
    def read(cls, path: Path) -> "Coefficients":
        fields = COEFFICIENTS_FORMAT.read(path)
        model, weights = fields.get("model"), fields.get("weights")
        if not isinstance(model, str) or not isinstance(weights, dict) or not weights:
            raise CpmiError(f'{path}: expected a name under "model" and an object under "weights"')
        numbers = {key: fields.get(key) for key in ("threshold", "intercept")} | weights
        for key, value in numbers.items():
            if not isinstance(value, int | float) or not math.isfinite(value):
                raise CpmiError(f'{path}: expected a number under "{key}"')
        return cls(model, fields["threshold"], fields["intercept"], weights)

    def write(self, path: Path) -> None:
        COEFFICIENTS_FORMAT.write(path, dataclasses.asdict(self))

    @property
    def digest(self) -> str:
        fitted = repr((self.intercept, sorted(self.weights.items())))
        return hashlib.sha256(fitted.encode()).hexdigest()[:8]

    def probabilities(self, columns: Columns) -> np.ndarray:
        unknown = self.weights.keys() - columns.keys()
        if unknown:
            raise CpmiError(f"the detector's coefficients name no known feature: {min(unknown)!r}")
        terms = [weight * columns[name] for name, weight in self.weights.items()]
        return sigmoid(self.intercept + np.sum(terms, axis=0))


@dataclass(frozen=True)
class LogisticScorer:
    reader: SignalReader
    coefficients: Coefficients

    def probabilities(self, document: str, summary: str) -> list[float]:
        return [
            float(probability)
            for signals in self.reader.read(document, summary)
            for probability in self.coefficients.probabilities(features(signals))
        ]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2
