"""A sentence's flagged words as phrases, each with its passage and its counterpart there."""

from collections.abc import Iterator
from dataclasses import dataclass

from cpmi_fairseq.detection.counterparts import counterpart
from cpmi_fairseq.detection.verdict import CONTRADICTED, Evidence, SentenceVerdict, Span, Word
from cpmi_fairseq.detection.wording import Wording

# Flagged words are one phrase if at most this many function words stand between them.
_MOST_BRIDGED = 2


@dataclass(frozen=True)
class Fault:
    """`phrase` lies in the summary, and holds flagged words and enough more to mean something.

    `counterpart` lies in the source, within `passage`, and says in the phrase's place what the
    source has. It is None unless the sentence is contradicted and that place is clear. `risk` is
    that of the phrase's worst word.
    """

    phrase: Span
    risk: float
    passage: Evidence | None = None
    counterpart: Span | None = None


def faults(sentence: SentenceVerdict) -> list[Fault]:
    """The sentence's flagged phrases, in order. No two of them overlap."""
    wording = Wording(sentence)
    found: list[tuple[range, Word, Fault]] = []
    for words, worst in _runs(wording, sentence.unsupported):
        fault = _fault(sentence, wording, words, worst)
        while found and fault.phrase.start < found[-1][2].phrase.end:
            earlier, other, _ = found.pop()
            words, worst = range(earlier.start, words.stop), _worse(other, worst)
            fault = _fault(sentence, wording, words, worst)
        found.append((words, worst, fault))
    return [fault for _, _, fault in found]


def _runs(wording: Wording, flagged: list[Word]) -> Iterator[tuple[range, Word]]:
    """Each run of flagged tokens that share a passage, with its worst word."""
    run: tuple[range, Word] | None = None
    words = iter(flagged)
    word = next(words, None)
    for place, token in enumerate(wording.tokens):
        while word and word.end <= token.start:
            word = next(words, None)
        if word is None or word.start >= token.end:
            continue
        if run and run[1].passage == word.passage and _is_bridged(wording, run[0].stop, place):
            run = range(run[0].start, place + 1), _worse(run[1], word)
            continue
        if run:
            yield run
        run = range(place, place + 1), word
    if run:
        yield run


def _is_bridged(wording: Wording, stop: int, place: int) -> bool:
    between = range(stop, place)
    if len(between) > _MOST_BRIDGED or wording.has_content(between):
        return False
    return not between or all(map(wording.goes_on, range(stop - 1, place)))


def _worse(one: Word, other: Word) -> Word:
    return other if other.risk > one.risk else one


def _fault(sentence: SentenceVerdict, wording: Wording, words: range, worst: Word) -> Fault:
    passage = None if worst.passage is None else sentence.evidence[worst.passage]
    if passage and sentence.verdict == CONTRADICTED:
        theirs = Wording(passage)
        if match := counterpart(wording, words, theirs):
            return Fault(wording.cut(match.ours), worst.risk, passage, theirs.cut(match.theirs))
    return Fault(wording.cut(wording.meaningful(words)), worst.risk, passage)
