"""FactCC's own checkpoint (Kryściński et al., 2020), and the way its authors fed it.

pytorch_transformers 1.0 saved it as config.json, pytorch_model.bin and training_args.bin, with
no model type, label names or tokenizer. training_args.bin is a pickle, and is never opened.
"""

import json
from pathlib import Path
from typing import Any

import torch
import transformers

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection import classifiers
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.text.segments import claims

_LABELS = {0: "CORRECT", 1: "INCORRECT"}
_TOKENIZER = "google-bert/bert-base-uncased"
_MAX_TOKENS = 512


def load_classifier(name: str) -> tuple[Any, Any]:
    """The model and tokenizer of any sequence classifier, FactCC's included."""
    stored = _old_bert_config(Path(name))
    if stored is None:
        return classifiers.load_pretrained(name, transformers.AutoModelForSequenceClassification)
    if "fact" in f"{stored.get('finetuning_task')} {Path(name).resolve().name}".lower():
        stored["id2label"] = _LABELS
    model = hub.load_model(
        name, transformers.BertForSequenceClassification, transformers.BertConfig(**stored)
    )
    vocabulary = name if Path(name, "vocab.txt").is_file() else _TOKENIZER
    tokenizer = hub.load_tokenizer(vocabulary, transformers.BertTokenizer)
    if len(tokenizer) != model.config.vocab_size:
        raise CpmiError(f"{name}: {vocabulary} is not its vocabulary; put its vocab.txt beside it")
    return model.eval().requires_grad_(False), tokenizer


def _old_bert_config(folder: Path) -> dict[str, Any] | None:
    """The folder's settings, if they are a BERT's and name no model type."""
    try:
        stored = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError):
        return None  # The usual loader says what is wrong.
    is_old = isinstance(stored, dict) and "model_type" not in stored
    return stored if is_old and "type_vocab_size" in stored else None


class CutJudge:
    """FactCC as its authors ran it: one pass a sentence, with the pair cut to 512 tokens.

    Support that comes later in the source is never seen. `Judge` reads all of it.
    """

    def __init__(self, name: str, precision: str = "fp32", device: str | None = None) -> None:
        where = pick_device(device, precision)
        model, self._tokenizer = load_classifier(name)
        label = classifiers.find_label(model.config.id2label, [_LABELS[0]])
        if label is None:
            raise CpmiError(f"{name}: has no label {_LABELS[0]}; the cut is for FactCC's model")
        self._label = label
        self._max_tokens = min(_MAX_TOKENS, model.config.max_position_embeddings)
        self._logits = classifiers.sequence_logits(model, precision, where)
        self.signature = (
            f"judge:{name}|label:{_LABELS[0]}|first:source"
            f"|cut:{self._max_tokens}|sentences:claims|precision:{precision}"
        )

    def consistency(self, document: str, summary: str) -> list[float]:
        """One probability for each sentence of `summary`."""
        return [self._classify(document, claim.on_one_line) for claim in claims(summary)]

    @torch.inference_mode()
    def _classify(self, document: str, claim: str) -> float:
        inputs = self._tokenizer(
            [document], [claim], truncation=True, max_length=self._max_tokens, return_tensors="pt"
        )
        return float(self._logits(inputs).softmax(0)[self._label])
