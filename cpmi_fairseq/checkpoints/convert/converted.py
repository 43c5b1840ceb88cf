"""What a converter produces, and how it is written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.configs import FairseqConfig
from omegaconf import OmegaConf

from cpmi_fairseq.checkpoints.card import MODEL_FILE, ModelCard
from cpmi_fairseq.checkpoints.convert.bpe_dictionary import BpeDictionary
from cpmi_fairseq.core.errors import NotConvertibleError

# Hugging Face's names, and fairseq's.
ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_accurate",
    "gelu_fast": "gelu_accurate",
    "gelu_pytorch_tanh": "gelu_accurate",
}


def transformer_version() -> torch.Tensor:
    """With an older version, or none, fairseq drops the final layer norm."""
    return torch.tensor([3.0])


def refuse_unsupported(source: str, problems: dict[str, bool]) -> None:
    found = [problem for problem, applies in problems.items() if applies]
    if found:
        raise NotConvertibleError(f"{source}: fairseq cannot express {'; '.join(found)}")


@dataclass(frozen=True)
class Converted:
    weights: dict[str, torch.Tensor]
    model_config: Any
    task_config: dict[str, Any]
    vocabulary: BpeDictionary
    card: ModelCard

    def write(self, folder: Path) -> None:
        defaults = OmegaConf.to_container(OmegaConf.structured(FairseqConfig), enum_to_str=True)
        checkpoint = {
            "model": self.weights,
            "cfg": {**defaults, "model": self.model_config, "task": self.task_config},
            "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
            "optimizer_history": [
                {
                    "criterion_name": "CrossEntropyCriterion",
                    "optimizer_name": "FairseqAdam",
                    "lr_scheduler_state": {"best": None},
                    "num_updates": 0,
                }
            ],
        }
        torch.save(checkpoint, folder / MODEL_FILE)
        self.vocabulary.write(folder)
        self.card.write(folder)
