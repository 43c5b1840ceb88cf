"""The file that holds a tier's trained weights."""

import hashlib
import json
import math
import operator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from cpmi_fairseq.core.errors import CpmiError, first_line
from cpmi_fairseq.core.formats import Format, parse_json
from cpmi_fairseq.core.settings import TIER_NAMES
from cpmi_fairseq.detection.adapters import Adapters

WEIGHTS_FORMAT = Format("cpmi-adapters", 1)
TIERS = {name: Path(__file__).with_name(f"{name}.safetensors") for name in TIER_NAMES}

_DESCRIBING = "model", "revision", "layers", "threshold", "passage"
_DAMAGE = safetensors.SafetensorError, OSError, AttributeError, KeyError, TypeError, ValueError


@dataclass(frozen=True)
class Weights:
    """`tensors` are adapters for the last `layers` of `model`, at its commit `revision`.

    A model in a folder has no commit. `passage` weighs the signs that a passage is the one which a
    reader would check.
    """

    model: str
    revision: str | None
    layers: int
    threshold: float
    passage: dict[str, float]
    tensors: dict[str, torch.Tensor]

    @classmethod
    def read(cls, path: Path) -> "Weights":
        try:
            with safetensors.safe_open(path, "pt") as file:
                fields = WEIGHTS_FORMAT.unstamp(parse_json(file.metadata()["cpmi"], path), path)
                tensors = file.get_tensors()
            if not all(each.isfinite().all() for each in tensors.values()):
                raise ValueError("a weight is not a number")
            return cls(
                fields["model"].strip(),
                fields["revision"] and fields["revision"].strip(),
                operator.index(fields["layers"]),
                _number(fields["threshold"]),
                {name: _number(weight) for name, weight in fields["passage"].items()},
                tensors,
            )
        except _DAMAGE as error:
            why = f"not a file of the detector's weights, or a damaged one ({first_line(error)})"
            raise CpmiError(f"{path}: {why}") from None

    def write(self, path: Path) -> None:
        fields = {name: value for name, value in vars(self).items() if name in _DESCRIBING}
        halved = {name: each.half() for name, each in self.tensors.items()}
        safetensors.torch.save_file(
            halved, path, {"cpmi": json.dumps(WEIGHTS_FORMAT.stamp(fields))}
        )

    @cached_property
    def digest(self) -> str:
        numbers = safetensors.torch.save(self.tensors) + json.dumps(self.passage).encode()
        return hashlib.sha256(numbers).hexdigest()[:8]

    def adapters(self, width: int, device: torch.device) -> Adapters:
        adapters = Adapters(width, self.layers).to(device, torch.float32)
        try:
            adapters.load_state_dict(self.tensors)
        except RuntimeError:
            raise CpmiError("the detector's weights are for a model of another size") from None
        return adapters.eval().requires_grad_(False)


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
