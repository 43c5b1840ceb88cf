"""What the probe sees of a claim: look-ups in the whole source, beside what the model read."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.features import Columns, features
from cpmi_fairseq.detection.lexical import Lexicon
from cpmi_fairseq.detection.reading import Reading
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.quantities import find_quantities, respelled
from cpmi_fairseq.text.words import content_stems, normalize, terms

_PREPARED_SOURCES = 64
_DEPTHS = ("static", "lower", "middle", "upper")
_MISSING = ("missing_word", "missing_stem", "missing_name", "missing_number")
# Neighbouring words whose nearest tokens lie further apart than this were spliced together.
_SPLICE_TOKENS = 8
# Evidence was fitted on short articles. Past their length, a later passage is no less likely.
_LAST_PLACE = 80


class Reads(Protocol):
    @property
    def vocabulary(self) -> Mapping[str, int]: ...

    def read(self, passages: Sequence[str], words: Sequence[str]) -> Reading: ...


class Observation(NamedTuple):
    """`premise` holds the indices of the passages that were read."""

    premise: list[int]
    reading: Reading
    signals: Columns
    passage_features: Columns

    def along(self, directions: Columns) -> "Observation":
        """With one more signal for each direction: how far each word's states lie along it."""
        states = self.reading.states
        if any(len(vector) != states.shape[1] for vector in directions.values()):
            raise CpmiError("the detector's weights were fitted to a model of another size")
        found = {name: states @ vector for name, vector in directions.items()}
        return self._replace(signals=self.signals | found)

    def word_features(self) -> Columns:
        return features(self.signals)

    def claim_features(self) -> Columns:
        found = {"length": math.log(len(self.signals["position"]))}
        for name, values in self.signals.items():
            found[f"{name}.mean"] = values.mean()
            found[f"{name}.worst"] = values.min() if "similarity" in name else values.max()
        return {name: np.array([value]) for name, value in found.items()}


class Observer:
    def __init__(self, reader: Reads) -> None:
        self._reader = reader
        self._lexicon = lru_cache(_PREPARED_SOURCES)(
            lambda source: Lexicon(source.plain_text, reader.vocabulary)
        )

    def __call__(self, claim: Claim) -> Observation:
        source = claim.source
        premise = source.premise(claim.text, claim.context)
        passages = list(source.as_read(premise))
        reading = self._reader.read(passages, respelled(claim.words, " ".join(passages)))
        signals = self._look_ups(source, claim, passages) | _model_signals(reading)
        is_content = signals["content"]
        signals["paraphrase_gap"] = is_content * (1 - signals["upper_similarity"])
        signals["name_gap"] = signals["name"] * (1 - signals["upper_similarity"])
        signals["rare_and_missing"] = signals["missing_stem"] * signals["rarity"]
        by_passage = _passage_signals(reading, is_content)
        by_passage["coverage"] = source.coverage(claim.text)[premise]
        by_passage["coverage_behind"] = by_passage["coverage"].max() - by_passage["coverage"]
        by_passage["earliness"] = 1 / (1 + np.array(premise))
        by_passage["place"] = np.log1p(np.minimum(premise, _LAST_PLACE))
        by_passage["length"] = np.log([1 + len(passage) for passage in passages])
        return Observation(premise, reading, signals, by_passage)

    def _look_ups(self, source: Source, claim: Claim, passages: list[str]) -> Columns:
        signals = self._lexicon(source).signals(list(claim.words))
        plain = [normalize(word) for word in claim.words]
        owners = np.repeat(np.arange(len(plain)), [len(word) + 1 for word in plain])
        for quantity in find_quantities(" ".join(plain)):
            words = owners[quantity.start : quantity.end]
            if (
                "^" in plain[words[-1]]
            ):  # The exponent is part of the number, so both must be there.
                continue
            if quantity in source.quantities:
                for name in _MISSING:
                    signals[name][words] = 0
            elif not (quantity.is_spelled and quantity.text in ("one", "first", "second")):
                absent = words[signals["missing_stem"][words] > 0]
                signals["missing_number"][absent if len(absent) else words] = 1
        read = content_stems(" ".join(passages))
        is_unread = np.array([not content_stems(word) <= read for word in plain])
        signals["unread"] = is_unread * (1 - signals["missing_word"])
        signals["rarity"] = np.array([self._rarity(word) for word in plain])
        signals["conversation"] = np.full(len(plain), float(source.is_conversation))
        return signals

    def _rarity(self, word: str) -> float:
        """From 0 to 1. The vocabulary's ids rise with rarity."""
        vocabulary = self._reader.vocabulary
        ids = (vocabulary.get(f"▁{term}", len(vocabulary)) for term in terms(word))
        return math.log1p(max(ids, default=0)) / math.log1p(len(vocabulary))


def _model_signals(reading: Reading) -> Columns:
    steps = np.abs(np.diff(reading.places[:, 2], prepend=reading.places[0, 2]) - 1)
    similarities = zip(_DEPTHS, reading.matches.max(axis=2).T, strict=True)
    return {
        "spliced": (steps > _SPLICE_TOKENS).astype(float),
        **{f"{depth}_similarity": values for depth, values in similarities},
    }


def _passage_signals(reading: Reading, is_content: np.ndarray) -> Columns:
    """How near the claim's words come to each passage, and how many come nearest to it."""
    shares = (is_content + 0.2) / (is_content + 0.2).sum()
    found = {}
    for depth, matches in zip(_DEPTHS, reading.matches.transpose(1, 0, 2), strict=True):
        behind = matches.max(axis=1, keepdims=True) - matches
        nearness = shares @ matches
        found[f"{depth}_behind"] = nearness.max() - nearness
        found[f"{depth}_nearest"] = shares @ (behind == 0)
    return found
