"""From a checkpoint of fairseq-train to a model folder that stands alone."""

import dataclasses
import zipfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.configs import FairseqConfig
from omegaconf import OmegaConf

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE, MODEL_FILE, ModelCard
from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.corpus.tokenizer_files import copy_tokenizer, tokenizer_kind


def export(
    checkpoint: Checkpoint,
    folder: Path,
    *,
    dictionary: Path,
    tokenizer_folder: Path,
    started_from: ModelCard,
    generation: dict[str, Any],
) -> None:
    """Write weights, dictionary, tokenizer and card, without what only training needs."""
    kind = tokenizer_kind(tokenizer_folder)
    task = checkpoint.config.task
    symbols = load_dictionary(dictionary)
    checkpoint.build(symbols, symbols)  # Refuses a dictionary of another size.
    mappable = zipfile.is_zipfile(checkpoint.path)
    state = torch.load(checkpoint.path, map_location="cpu", weights_only=True, mmap=mappable)
    if state.get("args") is not None:
        raise CpmiError(f"{checkpoint.path}: has the layout of an older fairseq; use it as it is")
    updates = state["optimizer_history"][-1]["num_updates"]
    # What the model was last trained on decides its markers and lengths.
    card = dataclasses.replace(started_from, tokenizer=kind)
    if updates or not started_from.origin:
        bos = bool(getattr(task, "prepend_bos", False))
        card = dataclasses.replace(
            card,
            origin=card.origin and f"{card.origin}, fine-tuned for {updates} updates",
            source_bos=bos,
            target_bos=bos,
            max_source_tokens=getattr(task, "max_source_tokens", None),
            generation={},
        )
    card = dataclasses.replace(card, generation=_merged(card, generation))
    with staged(folder.resolve()) as scratch:
        scratch.mkdir()
        torch.save(_for_inference(state), scratch / MODEL_FILE)
        symbols.save(str(scratch / DICTIONARY_FILE))
        copy_tokenizer(tokenizer_folder, scratch)
        card.write(scratch)


def _merged(card: ModelCard, changes: dict[str, Any]) -> dict[str, Any]:
    """The card's settings with `changes`, in which one length limit gives way to the other."""
    settings = Settings().updated(card.settings).updated(changes).to_json()
    return {name: settings[name.rstrip("_")] for name in (*card.generation, *changes)}


def _for_inference(state: dict[str, Any]) -> dict[str, Any]:
    """Names nothing that this package registers, so stock fairseq loads it too."""
    model, task = state["cfg"]["model"], {**state["cfg"]["task"], "data": ""}
    if task["_name"] == "summarization":
        for name in ("prepend_bos", "max_source_tokens", "freeze_encoder_layers"):
            del task[name]
        task.update(_name="translation", truncate_source=True)
    if isinstance(model, Namespace):
        # Models without a config class keep the whole command line.
        stock = {"task": task["_name"], "criterion": "cross_entropy", "optimizer": None}
        model = Namespace(**{**vars(model), **stock, "user_dir": None})
    defaults = OmegaConf.to_container(OmegaConf.structured(FairseqConfig), enum_to_str=True)
    return {
        "model": state["model"],
        "cfg": {**defaults, "model": model, "task": task},
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
        "optimizer_history": state["optimizer_history"][-1:],
    }
