"""From what a user calls a summarizer or a language model to one that is ready to run."""

import dataclasses
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq.data import Dictionary

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE
from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary, require_same
from cpmi_fairseq.checkpoints.fingerprints import fingerprint
from cpmi_fairseq.checkpoints.locate import (
    find_checkpoint,
    locate_lm,
    locate_summarizer,
    locate_tokenizer,
)
from cpmi_fairseq.checkpoints.spelling import DictionaryVocabulary
from cpmi_fairseq.core.errors import CpmiError, CpmiWarning, NotConvertibleError
from cpmi_fairseq.corpus.tokenizer import Tokenizer, load_tokenizer
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.engine.choose import make_stepper
from cpmi_fairseq.rule.priors import LanguageModelPrior

# The files of a Hugging Face folder that decide its results.
_MODEL_SUFFIXES = (".safetensors", ".bin", ".json", ".model", ".jinja")


@dataclass(frozen=True)
class Origin:
    """Where a model came from. Only a fairseq or converted model has a checkpoint."""

    name: str
    fingerprint: str
    revision: str | None = None
    checkpoint: Checkpoint | None = None

    @classmethod
    def of(cls, name: str, checkpoints: Sequence[Checkpoint]) -> "Origin":
        first = checkpoints[0]
        joined = "+".join(each.fingerprint for each in checkpoints)
        return cls(name, joined, first.card.revision, first)

    def to_json(self, role: str) -> dict[str, str]:
        revision = {f"{role}_revision": self.revision} if self.revision else {}
        return {role: self.name, f"{role}_fingerprint": self.fingerprint, **revision}


@dataclass(frozen=True)
class Runtime:
    """How models are run. With `tuned` off, they keep their own library's layers."""

    precision: str
    device: torch.device
    tuned: bool = True


def load_summarizer(
    name: str, runtime: Runtime, revision: str | None = None, bos: bool | None = None
) -> tuple[Models, Origin]:
    """A Hugging Face BART is converted, which makes it faster. Other kinds run as they are."""
    try:
        checkpoint = locate_summarizer(name, revision)
    except NotConvertibleError:
        from cpmi_fairseq.decoding.adapting import adapted_models

        if bos is not None:
            raise CpmiError(f"{name}: bos is an option of fairseq models and BARTs only") from None
        model, tokenizer, origin = _load_transformers(name, revision, runtime)
        options = origin.revision, runtime.precision, runtime.tuned
        models = adapted_models(model, tokenizer, name, *options)
        if models.conventions:
            both = fingerprint(f"{origin.fingerprint} {models.conventions}")
            origin = dataclasses.replace(origin, fingerprint=both)
        return _warned(models, name), origin
    if bos is not None:
        checkpoint.use_start_marker(bos)
    source, target = checkpoint.dictionaries()
    tokenizer = load_tokenizer(*locate_tokenizer(checkpoint, target))
    network = checkpoint.build(source, target)
    if not hasattr(network, "encoder"):
        raise CpmiError(f"{name}: is a language model, not a summarizer")
    left_pad = getattr(checkpoint.config.task, "left_pad_source", None) is not False
    networks = [network.to(runtime.device)]
    models = fairseq_models([checkpoint], networks, (source, target), tokenizer, runtime, left_pad)
    return models, Origin.of(name, [checkpoint])


def fairseq_models(
    checkpoints: Sequence[Checkpoint],
    networks: Sequence[Any],
    dictionaries: tuple[Dictionary, Dictionary],
    tokenizer: Tokenizer | None,
    runtime: Runtime,
    left_pad: bool,
    max_source_tokens: int = sys.maxsize,
) -> Models:
    """The networks of an ensemble, with their source and target dictionary. Uses them up."""
    card = checkpoints[0].card
    true_logits = card.repetition_penalty != 1
    options = {"tuned": runtime.tuned, "left_pad": left_pad, "true_logits": true_logits}
    steppers = [
        make_stepper(network, runtime.precision, release=checkpoint.release, **options)
        for network, checkpoint in zip(networks, checkpoints, strict=True)
    ]
    limit = min(max_source_tokens, card.max_source_tokens or sys.maxsize)
    card = dataclasses.replace(card, max_source_tokens=limit)
    source, target = dictionaries
    vocabulary = DictionaryVocabulary(target, tokenizer)
    reads = vocabulary if source is target else DictionaryVocabulary(source, tokenizer)
    models = Models(steppers, target, card, reads=reads, vocabulary=vocabulary)
    return _warned(models, card.origin or str(checkpoints[0].path))


def load_lm(
    name: str,
    models: Models,
    summarizer: Origin,
    runtime: Runtime,
    dictionary_file: Path | None = None,
) -> tuple[LanguageModelPrior, Origin]:
    """GPT-2 is converted for a fairseq summarizer. Any other causal model runs as it is."""
    if summarizer.checkpoint is not None:
        try:
            checkpoint = locate_lm(name, summarizer.checkpoint, models.dictionary)
        except NotConvertibleError:
            pass
        else:
            prior = load_prior(
                checkpoint, models, runtime.precision, runtime.tuned, dictionary_file
            )
            return prior, Origin.of(name, [checkpoint])
    elif find_checkpoint(name):
        raise CpmiError(
            f"{name}: is a fairseq checkpoint; this summarizer needs a Hugging Face one"
        )
    from cpmi_fairseq.decoding.adapting import adapted_prior

    model, tokenizer, origin = _load_transformers(name, None, runtime)
    return adapted_prior(model, tokenizer, name, models, runtime.precision, runtime.tuned), origin


def load_prior(
    lm: Checkpoint, models: Models, precision: str, tuned: bool, dictionary_file: Path | None = None
) -> LanguageModelPrior:
    """`dictionary_file` stands in where the checkpoint's own dictionary cannot be found."""
    dictionary = models.dictionary
    dictionary_file = lm.find_dictionary("target") or dictionary_file
    if dictionary_file is None:
        raise CpmiError(f"{lm.path}: no dictionary found; put its {DICTIONARY_FILE} beside it")
    require_same(
        dictionary, "the summarizer", load_dictionary(dictionary_file), str(dictionary_file)
    )
    network = lm.build(dictionary, dictionary)
    if hasattr(network, "encoder"):
        raise CpmiError(f"{lm.path}: is a summarizer, not a language model")
    absent = [dictionary.index(symbol) for symbol in lm.card.absent_symbols if symbol in dictionary]
    stepper = make_stepper(network.to(models.device), precision, tuned=tuned, release=lm.release)
    return LanguageModelPrior(stepper, absent, skips_bos=models.card.target_bos)


def _load_transformers(
    name: str, revision: str | None, runtime: Runtime
) -> tuple[Any, Any, Origin]:
    from cpmi_fairseq.checkpoints import hub
    from cpmi_fairseq.checkpoints.hub_files import commit_of

    # Weights that will be rounded anyway are read as they are stored, which halves the memory.
    dtype = torch.float32 if runtime.precision == "fp32" else "auto"
    model, tokenizer = hub.load_generative(name, revision, dtype=dtype)
    commit = commit_of(name, revision)
    files = [] if commit else sorted(Path(name).iterdir())
    found = fingerprint(commit or "", (path for path in files if path.suffix in _MODEL_SUFFIXES))
    return model.to(runtime.device), tokenizer, Origin(name, found, commit)


def _warned(models: Models, name: str) -> Models:
    if models.card.ignored:
        ignored = ", ".join(models.card.ignored)
        message = f"{name}: these settings of its own are not applied: {ignored}"
        warnings.warn(message, CpmiWarning, stacklevel=1)
    return models
