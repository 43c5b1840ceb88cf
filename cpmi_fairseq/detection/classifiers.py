"""Opening the classifiers that judge summaries, at a chosen precision."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.core.errors import CpmiError, first_line
from cpmi_fairseq.detection.deberta import Checkpoint, Deberta, is_deberta_v3
from cpmi_fairseq.engine.linear import make_linear, without_int8
from cpmi_fairseq.engine.packing import pack_linear_layers

# Longer inputs cost more a token, and these classifiers were not trained on them.
_MOST_TOKENS = 512


def load_pretrained(name: str, model_class: Any, revision: str | None = None) -> tuple[Any, Any]:
    """The model in fp32, and a tokenizer that takes `</s>` or `[SEP]` in a text for text."""
    hub.load_config(name, revision)  # Refuses a model that brings its own code, without asking.
    model = hub.load_model(name, model_class, revision=revision).eval().requires_grad_(False)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, revision=revision, trust_remote_code=False, split_special_tokens=True
        )
    except Exception as error:  # The tokenizer libraries raise nothing narrower.
        raise CpmiError(f"{name}: its tokenizer cannot be read ({first_line(error)})") from None
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise CpmiError(f"{name}: its tokenizer files are missing")
    return model, tokenizer


def max_tokens(model: Any, tokenizer: Any) -> int:
    # RoBERTa's first two positions are never used.
    positions = getattr(model.config, "max_position_embeddings", _MOST_TOKENS + 2) - 2
    return int(min(_MOST_TOKENS, positions, tokenizer.model_max_length))


def count_tokens(tokenizer: Any, text: str) -> int:
    return len(tokenizer(text, add_special_tokens=False, verbose=False).input_ids)


def find_label(labels: Mapping[int, str], wanted: Collection[str]) -> int | None:
    """The index of the one label whose name or number is among `wanted`."""
    names = {_plain(name) for name in wanted}
    found = [index for index, name in labels.items() if _plain(name) in names]
    found = found or [index for index in labels if str(index) in wanted]
    return found[0] if len(found) == 1 else None


def sequence_logits(model: Any, precision: str, device: torch.device) -> Callable[[Any], Tensor]:
    """From one tokenized pair to the classifier's logits, as fast as this model allows."""
    if not is_deberta_v3(config := model.config.to_dict()):
        accelerate(model, precision, device)
        return lambda inputs: model(**inputs.to(device)).logits[0].float()
    encoder = Deberta(Checkpoint(config, model.state_dict(), device), without_int8(precision))
    return lambda inputs: encoder.logits(encoder.last_states(inputs.input_ids[0])[0])


def running_precision(model: nn.Module, precision: str) -> str:
    """The precision that runs when this one is asked for. Plain int8 spoils DeBERTa."""
    return without_int8(precision) if "deberta" in type(model).__name__.lower() else precision


def accelerate(model: nn.Module, precision: str, device: torch.device) -> None:
    """Move the model, and run its linear layers on packed weights."""
    model.to(device)
    pack_linear_layers(model, running_precision(model, precision), make_linear)


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label).lower()
