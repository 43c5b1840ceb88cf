"""One pass of an entailment model over a premise and a claim, and what is kept of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import transformers
from torch.nn import functional

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection import classifiers
from cpmi_fairseq.detection.deberta import Deberta, is_deberta_v3
from cpmi_fairseq.text.words import normalize

_MOST_PREMISE_TOKENS, _MOST_TOKENS_A_WORD = 440, 16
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


class Reading(NamedTuple):
    """What the model made of each word of a claim."""

    states: np.ndarray  # [words, width], from the probe's layer
    matches: np.ndarray  # [words, depths, passages]: the cosine with the passage's nearest token
    places: np.ndarray  # [words, depths]: where in the premise the nearest token is
    ruling: np.ndarray  # [3]: the logits of the model's own head, in the order of _LABELS


class Reader:
    """Runs a DeBERTa-v3 entailment model, and keeps its ruling and its states at layer `layers`.

    Text is read in lower case, so that a lowercased summary gets the same verdict.
    """

    def __init__(
        self,
        name: str,
        layers: int,
        precision: str,
        device: torch.device,
        revision: str | None = None,
    ) -> None:
        model, self._tokenizer = classifiers.load_pretrained(
            name, transformers.AutoModelForSequenceClassification, revision
        )
        depth = model.config.num_hidden_layers
        self._matched = [round(share * depth) for share in _MATCHED_DEPTHS]
        if not is_deberta_v3(model) or not self._matched[-1] < layers <= depth:
            raise CpmiError(f"{name}: not a DeBERTa-v3 model that can be read at layer {layers}")
        self._labels = [classifiers.find_label(model.config.id2label, [each]) for each in _LABELS]
        if None in self._labels:
            raise CpmiError(f"{name}: its labels are not {', '.join(_LABELS)}")
        self._layer, self._device = layers, device
        # Of the last layer, the head reads only the first position.
        self._kept = None if layers == depth else torch.zeros(1, dtype=torch.long, device=device)
        self._pooler, self._head = model.pooler, model.classifier
        self._encoder = Deberta(model.to(device), precision, self._joined(*self._encode(_SAMPLE)))
        self.vocabulary = self._tokenizer.get_vocab()

    @torch.inference_mode()
    def read(self, passages: Sequence[str], words: Sequence[str]) -> Reading:
        unknown = [self._tokenizer.unk_token_id]
        share = _MOST_PREMISE_TOKENS // len(passages)
        by_passage = [tokens or unknown for tokens in self._encode(passages)]
        if sum(map(len, by_passage)) > _MOST_PREMISE_TOKENS:  # Only in scripts that spell long.
            by_passage = [tokens[: max(share, 1)] for tokens in by_passage]
        plain = [normalize(word) for word in words]
        plain[-1] += "." if plain[-1][-1:].isalnum() else ""
        by_word = [tokens[:_MOST_TOKENS_A_WORD] or unknown for tokens in self._encode(plain)]
        premise = [token for tokens in by_passage for token in tokens]
        tokens = self._joined(premise, [token for tokens in by_word for token in tokens])

        first = len(premise) + 2
        layers = list(self._encoder.layer_states(tokens, self._kept))
        pooled = self._pooler(layers[-1][None])[0]
        pooling = self._pooling(by_word)
        units = functional.normalize(torch.stack([layers[n] for n in self._matched]), dim=2)
        cosines = (units[:, first:-1] @ units[:, 1 : first - 1].mT).transpose(0, 1)
        nearest = [part.amax(2) for part in cosines.split(list(map(len, by_passage)), dim=2)]
        matches = torch.tensordot(pooling, torch.stack(nearest, dim=2), dims=1)
        places = cosines.argmax(2)[pooling.argmax(1)]
        states, ruling = pooling @ layers[self._layer][first:-1], self._head(pooled)[self._labels]
        return Reading(*(each.cpu().numpy() for each in (states, matches, places, ruling)))

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self._tokenizer(list(texts), add_special_tokens=False, verbose=False).input_ids)

    def _joined(self, premise: list[int], claim: list[int]) -> torch.Tensor:
        start, end = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        return torch.tensor([start, *premise, end, *claim, end], device=self._device)

    def _pooling(self, groups: list[list[int]]) -> torch.Tensor:
        """[groups, tokens]: takes the mean of each group's tokens."""
        rows = (
            torch.full((1, len(group)), 1 / len(group), dtype=torch.float32) for group in groups
        )
        return torch.block_diag(*rows).to(self._device)
