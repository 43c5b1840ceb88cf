"""A document prepared for checking: its passages, and which of them bear on a claim."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.text.cohesion import early_pronoun
from cpmi_fairseq.text.copies import Copies
from cpmi_fairseq.text.quantities import KnownQuantities, find_quantities
from cpmi_fairseq.text.segments import Segment, segments, without_markup
from cpmi_fairseq.text.transcripts import is_dialogue
from cpmi_fairseq.text.words import content_stems, normalize

_MOST_PASSAGE_CHARACTERS, _MOST_EVIDENCE_CHARACTERS = 400, 1200
_TOKEN = re.compile(r"[a-z]{1,10}|\d{1,4}|\S")
# A premise is short where one passage holds all the claim's words, and long where none does.
_LEAST_PREMISE_TOKENS, _MOST_PREMISE_TOKENS = 110, 330
# A source that is only this much longer than the premise is read whole.
_SLACK_TOKENS = 30
# What a word is still worth once a chosen passage holds it.
_REPEAT_DISCOUNT = 0.3
# What the words of the sentence before are worth, to a claim that points back to it.
_CONTEXT_DISCOUNT = 0.3
# News puts its gist first, often in other words than the summary's.
_LEAD_BONUS = 2.0
# Neighbours say who "he" is, and answer a speaker's question.
_NEIGHBOUR_SHARE = 0.15


@dataclass(frozen=True)
class Passage:
    """A sentence, or a part of a very long one. `sentence` is that sentence's index."""

    span: Span
    sentence: int
    speaker: str
    plain: str


class Source:
    """Needs no model, so it is cheap. Offsets count the characters of `text`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.sentences = segments(text)
        self.passages = [
            Passage(span, index, sentence.speaker, normalize(without_markup(span.text)))
            for index, sentence in enumerate(self.sentences)
            for span in _pieces(sentence)
        ]
        self.copies = Copies([sentence.text for sentence in self.sentences])
        self._lengths = np.array([len(_TOKEN.findall(each.plain)) + 1 for each in self.passages])
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, passage in enumerate(self.passages):
            for key in _keys(f"{passage.speaker} {passage.plain}"):
                self._holders[key].append(index)

    @cached_property
    def quantities(self) -> KnownQuantities:
        return KnownQuantities(normalize(self.text))

    @cached_property
    def is_conversation(self) -> bool:
        return is_dialogue(self.sentences)

    def ranked(self, claim: str) -> list[tuple[Span, float]]:
        """Each sentence with the share of the claim's words that it holds, the best first.

        Rare words count for more. A sentence that the claim copies comes first.
        """
        shares = np.zeros(len(self.sentences))
        owners = [passage.sentence for passage in self.passages]
        np.maximum.at(shares, np.array(owners, dtype=int), self.coverage(claim))
        copied = self.copies.find(claim)
        order = sorted(range(len(shares)), key=lambda i: (i not in copied, -shares[i]))
        return [
            (self.span_of(index), float(shares[index]))
            for index in order
            if self.sentences[index].is_claim
        ]

    def span_of(self, sentence: int) -> Span:
        found = self.sentences[sentence]
        return Span(found.text, found.start, found.end)

    def as_evidence(self, passage: int) -> Span:
        """The passage's sentence, unless that runs on too long to show, as a transcript's may."""
        found = self.passages[passage]
        whole = self.span_of(found.sentence)
        return whole if len(whole.text) <= _MOST_EVIDENCE_CHARACTERS else found.span

    def coverage(self, claim: str) -> np.ndarray:
        """For each passage, the share of the claim's words that it holds, weighted by rarity."""
        worth = self._worth(claim)
        return self._gains(worth) / (sum(worth.values()) or 1)

    def premise(self, claim: str, context: str = "") -> list[int]:
        """Passages that between them cover the claim's rarer words, in the source's order.

        `context` is a sentence that the claim points back to.
        """
        uncovered = 1 - self.coverage(claim).max(initial=0)
        room = _LEAST_PREMISE_TOKENS + (_MOST_PREMISE_TOKENS - _LEAST_PREMISE_TOKENS) * uncovered
        if self._lengths.sum() <= room + _SLACK_TOKENS:
            return list(range(len(self.passages)))
        worth = {key: _CONTEXT_DISCOUNT * value for key, value in self._worth(context).items()}
        worth |= self._worth(claim)
        bonus = _LEAD_BONUS / np.arange(1, len(self.passages) + 1)
        chosen: list[int] = []
        is_open = np.ones(len(self.passages), dtype=bool)
        while is_open.any():
            gains = self._gains(worth)
            best = int(np.where(is_open, gains + bonus, -1).argmax())
            chosen.append(best)
            room -= self._lengths[best]
            is_open &= self._lengths <= room
            is_open[best] = False
            bonus[max(best - 1, 0) : best + 2] += _NEIGHBOUR_SHARE * gains[best]
            if best and early_pronoun(self.passages[best].plain):
                bonus[best - 1] += 2 * _NEIGHBOUR_SHARE * gains[best]
            for key in worth:
                if best in self._holders.get(key, ()):
                    worth[key] *= _REPEAT_DISCOUNT
        return sorted(chosen)

    def as_read(self, premise: list[int]) -> Iterator[str]:
        """The passages as a model reads them: each ends, and is known by its speaker."""
        for index in premise:
            passage = self.passages[index]
            text, speaker = passage.plain, normalize(passage.speaker)
            if speaker and index - 1 not in premise and not text.startswith(speaker):
                text = f"{speaker}: {text}"
            is_last = passage.span.end == self.sentences[passage.sentence].end
            yield f"{text}." if is_last and text[-1:].isalnum() else text

    def _worth(self, claim: str) -> dict[str, float]:
        counts = {key: len(self._holders.get(key, ())) for key in sorted(_keys(claim))}
        return {key: math.log(1 + len(self.passages) / max(n, 1)) for key, n in counts.items()}

    def _gains(self, worth: dict[str, float]) -> np.ndarray:
        gains = np.zeros(len(self.passages))
        for key, value in worth.items():
            gains[self._holders.get(key, [])] += value
        return gains


def _keys(text: str) -> set[str]:
    """Content words, and quantities by value, so that `$1.5 million` finds `$1,500,000`."""
    values = (quantity.values[0] for quantity in find_quantities(text))
    return content_stems(text) | {
        f"{value.month}/{value.day}/{value.hour}"
        if isinstance(value, tuple)
        else f"{value.normalize():f}"
        for value in values
    }


def _pieces(sentence: Segment) -> Iterator[Span]:
    """Even parts, cut between words where there are any."""
    size = len(sentence.text) // math.ceil(len(sentence.text) / _MOST_PASSAGE_CHARACTERS)
    if size == len(sentence.text):
        yield Span(sentence.text, sentence.start, sentence.end)
        return
    for part in re.finditer(
        rf"(?s)\S.{{0,{size + 20}}}(?<=\S)(?!\S)|\S{{1,{size}}}", sentence.text
    ):
        yield Span(part[0], sentence.start + part.start(), sentence.start + part.end())
