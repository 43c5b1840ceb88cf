"""One pass of an entailment model over a premise and a claim, and what is kept of it."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.deberta import Layer, Memory
from cpmi_fairseq.detection.entailment_model import EntailmentModel, Ranks
from cpmi_fairseq.text.segments import WORD
from cpmi_fairseq.text.words import normalize

_MOST_PREMISE_TOKENS, _MOST_CONTEXT_TOKENS, _MOST_TOKENS_A_WORD = 520, 80, 24
# As shares of the model's depth.
_MATCHED_DEPTHS = (0, 1 / 3, 1 / 2, 2 / 3)


class Prompt(NamedTuple):
    """The model reads the `passages`, then `context` and the claim's `words`. No word is empty."""

    passages: tuple[str, ...]
    words: tuple[str, ...]
    context: str = ""


class Reading(NamedTuple):
    """What the model made of a claim. Its rows are the sequence's first token and the claim's."""

    states: Tensor  # [rows, width], as they enter the upper layers
    memories: list[Memory]  # One for each upper layer
    buckets: Tensor  # [rows, time]
    pooling: Tensor  # [words, rows]: takes the mean of each word's tokens
    matches: np.ndarray  # [words, depths, passages]: the cosine with the passage's nearest token
    places: np.ndarray  # [words, depths]: where in the premise the nearest token is
    cosines: np.ndarray  # [depths, words, the premise's words]


class UpperModel(NamedTuple):
    """`head` turns first tokens' states into logits of entailment, neutral and contradiction."""

    layers: Sequence[Layer]
    head: Callable[[Tensor], Tensor]


class Reads(Protocol):
    upper: UpperModel
    width: int
    device: torch.device
    vocabulary: Ranks

    def read(self, prompt: Prompt) -> Reading: ...


class Reader:
    """Runs a DeBERTa-v3 entailment model, and keeps what its last `upper` layers need to run again.

    Text is read in lower case, so that a lowercased summary gets the same verdict.
    """

    def __init__(self, model: EntailmentModel, upper: int, precision: str) -> None:
        config, self.device = model.checkpoint.config, model.checkpoint.device
        depth, self._tokenizer = config["num_hidden_layers"], model.tokenizer
        if not 0 < upper <= depth:
            raise CpmiError(f"{model.name}: not a DeBERTa-v3 model with {upper} upper layers")
        self._matched = [round(share * depth) for share in _MATCHED_DEPTHS]
        self._lower = depth - upper
        self.width: int = config["hidden_size"]
        self.vocabulary = model.vocabulary
        self._start, self._end, self._unknown = model.markers
        encoder = self._encoder = model.encoder(precision)
        layers, labels = encoder.layers[self._lower :], model.labels
        self.upper = UpperModel(layers, lambda states: encoder.logits(states)[:, labels])

    @torch.inference_mode()
    def read(self, prompt: Prompt) -> Reading:
        owners, by_passage = self._premise(prompt.passages)
        context, by_word = self._claim(prompt)
        premise, claim = ([*itertools.chain(*groups)] for groups in (by_passage, by_word))
        tokens = torch.tensor([self._start, *premise, self._end, *context, *claim, self._end])
        own = torch.arange(len(tokens) - 1 - len(claim), len(tokens) - 1, device=self.device)
        rows = functional.pad(own, (1, 0))
        buckets = self._encoder.buckets(len(tokens))[rows]
        inputs, memories = {}, []
        for depth, (x, projected) in enumerate(self._encoder.layer_inputs(tokens)):
            if depth in (*self._matched, self._lower):
                inputs[depth] = x
            if depth >= self._lower:
                memories.append(self._encoder.layers[depth].memory(projected, buckets))

        pooling = self._pooling(by_word)
        units = functional.normalize(torch.stack([inputs[n] for n in self._matched]), dim=2)
        cosines = (units[:, own] @ units[:, 1 : 1 + len(premise)].mT).transpose(0, 1)
        nearest = [part.amax(2) for part in cosines.split(list(map(len, by_passage)), dim=2)]
        matches = torch.tensordot(pooling, torch.stack(nearest, dim=2), dims=1).cpu().numpy()
        places = cosines.argmax(2)[pooling.argmax(1)].cpu().numpy()
        words = sum(len(WORD.findall(passage)) for passage in prompt.passages)
        by_words = _by_words(cosines, pooling, owners, words)
        pooling = functional.pad(pooling, (1, 0))
        states = inputs[self._lower][rows]
        return Reading(states, memories, buckets, pooling, matches, places, by_words)

    def _premise(self, passages: Sequence[str]) -> tuple[list[int], list[list[int]]]:
        """For each token that is read, the place of its word; and each passage's tokens."""
        encoded = self._encode(passages)
        by_passage = [each.ids or [self._unknown] for each in encoded]
        if sum(map(len, by_passage)) > _MOST_PREMISE_TOKENS:
            longest = _longest_that_fits(list(map(len, by_passage)), _MOST_PREMISE_TOKENS)
            by_passage = [tokens[:longest] for tokens in by_passage]
        owners, count = [], 0
        for passage, each, tokens in zip(passages, encoded, by_passage, strict=True):
            ends = [word.end() for word in WORD.finditer(passage)]
            spans = each.offsets[: len(tokens)] or [(0, 0)]
            owners += [count + min(bisect.bisect_left(ends, e), len(ends) - 1) for _, e in spans]
            count += len(ends)
        return owners, by_passage

    def _claim(self, prompt: Prompt) -> tuple[list[int], list[list[int]]]:
        """The tokens of the context, and of each word."""
        plain = [normalize(word) for word in prompt.words]
        plain[-1] += "." if plain[-1][-1:].isalnum() else ""
        context, *by_word = (e.ids for e in self._encode([normalize(prompt.context), *plain]))
        by_word = [tokens[:_MOST_TOKENS_A_WORD] or [self._unknown] for tokens in by_word]
        return context[-_MOST_CONTEXT_TOKENS:], by_word

    def _encode(self, texts: Sequence[str]) -> list[Encoding]:
        return [self._tokenizer.encode(text, add_special_tokens=False) for text in texts]

    def _pooling(self, groups: list[list[int]]) -> Tensor:
        """[groups, tokens]: takes the mean of each group's tokens."""
        rows = (
            torch.full((1, len(group)), 1 / len(group), dtype=torch.float32) for group in groups
        )
        return torch.block_diag(*rows).to(self.device)


def _by_words(cosines: Tensor, pooling: Tensor, owners: list[int], words: int) -> np.ndarray:
    """The tokens' cosines, with each word of the premise standing for its nearest token."""
    index = torch.tensor(owners, device=cosines.device).expand_as(cosines)
    nearest = cosines.new_zeros((*cosines.shape[:2], words))
    nearest.scatter_reduce_(2, index, cosines, "amax")
    return torch.tensordot(pooling, nearest, dims=1).transpose(0, 1).half().cpu().numpy()


def _longest_that_fits(lengths: list[int], room: int) -> int:
    """The length to which the longest passages must be cut. Only dense figures need that."""
    fitting = (cut for cut in range(room, 0, -1) if sum(min(n, cut) for n in lengths) <= room)
    return next(fitting, 1)
