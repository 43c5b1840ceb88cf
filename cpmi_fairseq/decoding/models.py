"""The models behind one generator or scorer, with the summarizer's conventions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from fairseq.data import Dictionary
from torch import Tensor

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE, ModelCard
from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary, require_same
from cpmi_fairseq.checkpoints.spelling import Spelling
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.engine.choose import make_stepper
from cpmi_fairseq.engine.stepper import Stepper
from cpmi_fairseq.rule.penalties import Penalties
from cpmi_fairseq.rule.priors import LanguageModelPrior, Prior


@dataclass(frozen=True)
class Models:
    summarizers: Sequence[Stepper]
    dictionary: Dictionary
    card: ModelCard
    prior: Prior | None = None
    penalties: Penalties | None = None
    # The source side's spelling, which penalties and risks need where only tokens are given.
    reads: Spelling | None = None

    @property
    def device(self) -> torch.device:
        return self.summarizers[0].device

    @property
    def may_start_with_bos(self) -> bool:
        """Only a model folder says whether its model writes <s>; a released BART may."""
        return self.card.target_bos or self.card.tokenizer is None

    @property
    def max_source_tokens(self) -> int:
        limit = min(stepper.max_source_tokens for stepper in self.summarizers)
        return min(limit, self.card.max_source_tokens or limit)

    @property
    def max_summary_tokens(self) -> int:
        """Without markers."""
        limits = [stepper.max_target_tokens for stepper in self.summarizers]
        if self.prior:
            limits += [s.max_target_tokens - self.prior.prompt_tokens for s in self.prior.steppers]
        return min(limits) - 1 - self.card.target_bos

    def text_of(self, source: Tensor) -> str:
        return self.reads.text(source.tolist()) if self.reads else ""

    def fit_source(self, source: Tensor) -> tuple[Tensor, bool]:
        """A source that ends in </s>, as the summarizer expects it, and whether it was cut."""
        if self.card.source_bos and source[0] != self.dictionary.bos():
            source = torch.cat([source.new_tensor([self.dictionary.bos()]), source])
        limit = self.max_source_tokens
        if len(source) <= limit:
            return source, False
        return torch.cat([source[: limit - 1], source[-1:]]), True

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        needs = [each.bytes_needed(source_tokens, beam, max_len) for each in self.summarizers]
        if self.prior:
            needs += [each.bytes_needed(0, beam, max_len) for each in self.prior.steppers]
        return sum(needs) + (3 + bool(self.penalties)) * beam * len(self.dictionary) * 4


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
