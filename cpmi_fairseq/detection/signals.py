"""What is seen of a claim: what the model read, beside look-ups in the whole source."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.figures import Figures, work_out
from cpmi_fairseq.detection.lexical import Lexicon
from cpmi_fairseq.detection.reading import Prompt, Reading, Reads
from cpmi_fairseq.text.dates import with_months_named
from cpmi_fairseq.text.quantities import find_quantities
from cpmi_fairseq.text.words import content_stems, normalize, terms

# One value for each word, or each passage, under each name.
Columns = dict[str, np.ndarray]

_PREPARED_SOURCES = 64
_DEPTHS = ("static", "lower", "middle", "upper")
_MISSING = ("missing_word", "missing_stem", "missing_name", "missing_number")
# Neighbouring words whose nearest tokens lie further apart than this were spliced together.
_SPLICE_TOKENS = 8


class Setting(NamedTuple):
    """A claim with its evidence. `premise` holds the indices of the passages to read.

    `spoken` holds the places of the claim's words that the model reads.
    """

    claim: Claim
    premise: list[int]
    figures: Figures
    spoken: list[int]
    prompt: Prompt


class Observation(NamedTuple):
    """`signals` are of the words that were read, and `passage_signals` of the premise."""

    setting: Setting
    reading: Reading
    signals: Columns
    passage_signals: Columns


def setting_of(claim: Claim, size: float = 1.0) -> Setting:
    """`size` scales the usual length of the evidence. The claim must have a word."""
    source = claim.source
    premise = source.premise(claim.text, claim.context, size)
    passages = list(source.as_read(premise))
    figures = work_out(claim.words, passages, source.text)
    spoken = [place for place, word in enumerate(figures.words) if word]
    words = tuple(with_months_named(figures.words[place]) for place in spoken)
    prompt = Prompt((*map(with_months_named, passages), *figures.workings), words, claim.context)
    return Setting(claim, premise, figures, spoken, prompt)


class Observer:
    def __init__(self, reader: Reads) -> None:
        self._reader = reader
        self._lexicon = recent(_PREPARED_SOURCES)(
            lambda source: Lexicon(source.plain_text, reader.vocabulary)
        )

    def __call__(self, setting: Setting) -> Observation:
        claim, premise, reading = setting.claim, setting.premise, self._reader.read(setting.prompt)
        signals = self._look_ups(setting) | _model_signals(reading)
        is_content = signals["content"]
        signals["paraphrase_gap"] = is_content * (1 - signals["upper_similarity"])
        signals["name_gap"] = signals["name"] * (1 - signals["upper_similarity"])
        signals["rare_and_missing"] = signals["missing_stem"] * signals["rarity"]
        by_passage = _passage_signals(reading.matches[:, :, : len(premise)], is_content)
        by_passage["coverage"] = claim.source.coverage(claim.text)[premise]
        lengths = (len(claim.source.passages[index].plain) for index in premise)
        by_passage["length"] = np.log1p(list(lengths))
        return Observation(setting, reading, signals, by_passage)

    def _look_ups(self, setting: Setting) -> Columns:
        source, prompt = setting.claim.source, setting.prompt
        signals = self._lexicon(source).signals(list(prompt.words))
        plain = [normalize(word) for word in prompt.words]
        owners = np.repeat(np.arange(len(plain)), [len(word) + 1 for word in plain])
        for quantity in find_quantities(" ".join(plain)):
            words = owners[quantity.start : quantity.end]
            # The exponent is part of the number, so both must be there.
            if "^" in plain[words[-1]]:
                continue
            if quantity in source.quantities:
                _clear(signals, words)
            elif not (quantity.is_spelled and quantity.text in ("one", "first", "second")):
                absent = words[signals["missing_stem"][words] > 0]
                signals["missing_number"][absent if len(absent) else words] = 1
        is_derived = np.isin(setting.spoken, list(setting.figures.derived))
        _clear(signals, is_derived)
        signals["derived"] = is_derived.astype(float)
        read = content_stems(" ".join(prompt.passages))
        is_unread = np.array([not content_stems(word) <= read for word in plain])
        signals["unread"] = is_unread * (1 - signals["missing_word"])
        signals["rarity"] = np.array([self._rarity(word) for word in plain])
        return signals

    def _rarity(self, word: str) -> float:
        """From 0 to 1. The vocabulary's ids rise with rarity."""
        vocabulary = self._reader.vocabulary
        rarest = max(map(vocabulary.rank, terms(word)), default=0)
        return math.log1p(rarest) / math.log1p(vocabulary.size)


def _clear(signals: Columns, words: Sequence[int] | np.ndarray) -> None:
    for name in _MISSING:
        signals[name][words] = 0


def _model_signals(reading: Reading) -> Columns:
    steps = np.abs(np.diff(reading.places[:, 2], prepend=reading.places[0, 2]) - 1)
    similarities = zip(_DEPTHS, reading.matches.max(axis=2).T, strict=True)
    return {
        "spliced": (steps > _SPLICE_TOKENS).astype(float),
        **{f"{depth}_similarity": values for depth, values in similarities},
    }


def _passage_signals(by_depth: np.ndarray, is_content: np.ndarray) -> Columns:
    """How near the claim's words come to each passage, and how many come nearest to it."""
    shares = (is_content + 0.2) / (is_content + 0.2).sum()
    found = {}
    for depth, matches in zip(_DEPTHS, by_depth.transpose(1, 0, 2), strict=True):
        behind = matches.max(axis=1, keepdims=True) - matches
        nearness = shares @ matches
        found[f"{depth}_behind"] = nearness.max() - nearness
        found[f"{depth}_nearest"] = shares @ (behind == 0)
    return found
