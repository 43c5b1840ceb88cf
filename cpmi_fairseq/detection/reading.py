"""One pass of an entailment model over a premise and a claim, and what is kept of it."""

import bisect
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection import classifiers
from cpmi_fairseq.detection.deberta import Deberta, Layer, Memory, is_deberta_v3
from cpmi_fairseq.text.segments import WORD
from cpmi_fairseq.text.words import normalize

_MOST_PREMISE_TOKENS, _MOST_CONTEXT_TOKENS, _MOST_TOKENS_A_WORD = 520, 80, 24
_LABELS = ("entailment", "neutral", "contradiction")
# As shares of the model's depth.
_MATCHED_DEPTHS = (0, 1 / 3, 1 / 2, 2 / 3)
# int8 learns the size of each channel from this pair.
_SAMPLE = (
    "harbour foods will close its bakery in leeds next spring, the company said on tuesday. about "
    '240 people work at the site, which opened in 1987 and lost £3.2m last year. "we had no '
    "choice,\" said its chief executive, maria okafor. tom: did you hear? i can't believe it! ann: "
    "yes, but the bristol plant stays open.",
    "ann tells tom that a leeds bakery has closed, with the loss of 300 jobs.",
)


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
    """`head` gives the model's own logits, in the order of _LABELS, from first tokens' states."""

    layers: Sequence[Layer]
    head: Callable[[Tensor], Tensor]


class Reads(Protocol):
    upper: UpperModel
    width: int
    device: torch.device
    vocabulary: Mapping[str, int]

    def read(self, prompt: Prompt) -> Reading: ...


class Reader:
    """Runs a DeBERTa-v3 entailment model, and keeps what its last `upper` layers need to run again.

    Text is read in lower case, so that a lowercased summary gets the same verdict.
    """

    def __init__(
        self,
        name: str,
        upper: int,
        precision: str,
        device: torch.device,
        revision: str | None = None,
    ) -> None:
        model, self._tokenizer = classifiers.load_pretrained(
            name, transformers.AutoModelForSequenceClassification, revision
        )
        depth = model.config.num_hidden_layers
        if not is_deberta_v3(model) or not 0 < upper <= depth:
            raise CpmiError(f"{name}: not a DeBERTa-v3 model with {upper} upper layers")
        labels = [classifiers.find_label(model.config.id2label, [each]) for each in _LABELS]
        if None in labels:
            raise CpmiError(f"{name}: its labels are not {', '.join(_LABELS)}")
        self._matched = [round(share * depth) for share in _MATCHED_DEPTHS]
        self._lower, self.device = depth - upper, device
        premise, claim = self._encode(_SAMPLE)
        self._encoder = Deberta(model.to(device), precision, self._joined(premise, claim))
        head = torch.nn.Sequential(model.pooler, model.classifier)
        layers = self._encoder.layers[self._lower :]
        self.upper = UpperModel(layers, lambda states: head(states[:, None])[:, labels])
        self.width: int = model.config.hidden_size
        self.vocabulary: Mapping[str, int] = self._tokenizer.get_vocab()

    @torch.inference_mode()
    def read(self, prompt: Prompt) -> Reading:
        by_passage, context, by_word = self._tokenized(prompt)
        premise, claim = ([*itertools.chain(*groups)] for groups in (by_passage, by_word))
        tokens = self._joined(premise, context + claim)
        own = torch.arange(len(tokens) - 1 - len(claim), len(tokens) - 1, device=self.device)
        rows = functional.pad(own, (1, 0))
        inputs, projections = zip(*self._encoder.layer_inputs(tokens), strict=True)
        buckets = self._encoder.buckets_of(tokens, rows)
        upper = zip(self.upper.layers, projections[self._lower :], strict=True)
        memories = [layer.memory(projected, buckets) for layer, projected in upper]

        pooling = self._pooling(by_word)
        units = functional.normalize(torch.stack([inputs[n] for n in self._matched]), dim=2)
        cosines = (units[:, own] @ units[:, 1 : 1 + len(premise)].mT).transpose(0, 1)
        nearest = [part.amax(2) for part in cosines.split(list(map(len, by_passage)), dim=2)]
        matches = torch.tensordot(pooling, torch.stack(nearest, dim=2), dims=1).cpu().numpy()
        places = cosines.argmax(2)[pooling.argmax(1)].cpu().numpy()
        states = inputs[self._lower][rows]
        by_words = self._by_words(cosines, pooling, prompt.passages, by_passage)
        pooling = functional.pad(pooling, (1, 0))
        return Reading(states, memories, buckets, pooling, matches, places, by_words)

    def _by_words(
        self, cosines: Tensor, pooling: Tensor, passages: Sequence[str], kept: list[list[int]]
    ) -> np.ndarray:
        """The tokens' cosines, with each word of the premise standing for its nearest token."""
        offsets = self._tokenizer(
            list(passages), add_special_tokens=False, verbose=False, return_offsets_mapping=True
        ).offset_mapping
        owners, count = [], 0
        for passage, spans, tokens in zip(passages, offsets, kept, strict=True):
            ends = [word.end() for word in WORD.finditer(passage)]
            own = (
                min(bisect.bisect_left(ends, end), len(ends) - 1) for _, end in spans or [(0, 0)]
            )
            owners += [count + word for word in own][: len(tokens)]
            count += len(ends)
        index = torch.tensor(owners, device=self.device).expand_as(cosines)
        nearest = cosines.new_zeros((*cosines.shape[:2], count))
        nearest.scatter_reduce_(2, index, cosines, "amax")
        return torch.tensordot(pooling, nearest, dims=1).transpose(0, 1).half().cpu().numpy()

    def _tokenized(self, prompt: Prompt) -> tuple[list[list[int]], list[int], list[list[int]]]:
        unknown = [self._tokenizer.unk_token_id]
        by_passage = [tokens or unknown for tokens in self._encode(prompt.passages)]
        if sum(map(len, by_passage)) > _MOST_PREMISE_TOKENS:
            longest = _longest_that_fits(list(map(len, by_passage)), _MOST_PREMISE_TOKENS)
            by_passage = [tokens[:longest] for tokens in by_passage]
        plain = [normalize(word) for word in prompt.words]
        plain[-1] += "." if plain[-1][-1:].isalnum() else ""
        context, *by_word = self._encode([normalize(prompt.context), *plain])
        by_word = [tokens[:_MOST_TOKENS_A_WORD] or unknown for tokens in by_word]
        return by_passage, context[-_MOST_CONTEXT_TOKENS:], by_word

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self._tokenizer(list(texts), add_special_tokens=False, verbose=False).input_ids)

    def _joined(self, premise: list[int], claim: list[int]) -> Tensor:
        start, end = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        return torch.tensor([start, *premise, end, *claim, end], device=self.device)

    def _pooling(self, groups: list[list[int]]) -> Tensor:
        """[groups, tokens]: takes the mean of each group's tokens."""
        rows = (
            torch.full((1, len(group)), 1 / len(group), dtype=torch.float32) for group in groups
        )
        return torch.block_diag(*rows).to(self.device)


def _longest_that_fits(lengths: list[int], room: int) -> int:
    """The length to which the longest passages must be cut. Only dense figures need that."""
    fitting = (cut for cut in range(room, 0, -1) if sum(min(n, cut) for n in lengths) <= room)
    return next(fitting, 1)
