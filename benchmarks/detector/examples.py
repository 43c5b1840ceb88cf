"""Labelled sentences, each with the evidence that the model reads it beside."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchmarks.detector.summaries import Sentence
from cpmi_fairseq.detection.signals import Setting, setting_of
from cpmi_fairseq.text.words import terms

# A twin's label rests on one passage, so a short premise that holds it saves half the time.
_SHORT = 0.45


class Example(NamedTuple):
    sentence: Sentence
    setting: Setting

    @property
    def genre(self) -> str:
        return self.sentence.summary.genre

    @property
    def is_faulty(self) -> bool:
        return bool(self.sentence.faults)

    @property
    def cited(self) -> list[bool]:
        """Which passages of the premise the labels give as evidence."""
        source = self.setting.claim.source
        spans = (source.passages[index].span for index in self.setting.premise)
        return [is_evidence(span.text, self.sentence.evidence) for span in spans]


def examples_of(sentences: Iterable[Sentence]) -> Iterator[Example]:
    """Leaves out the sentences that the model never reads, or reads in pieces."""
    for sentence in sentences:
        claim = sentence.claim
        if claim.text and not claim.copied and len(claim.pieces()) == 1:
            short = sentence.summary.genre == "pairs" and Example(
                sentence, setting_of(claim, _SHORT)
            )
            yield short if short and any(short.cited) else Example(sentence, setting_of(claim))


def is_evidence(passage: str, evidence: str) -> bool:
    """Whether either holds the other: the labels quote parts of sentences, and runs of them."""
    passage, evidence = (f" {' '.join(terms(text))} " for text in (passage, evidence))
    return bool(evidence.strip()) and (
        evidence in passage or (len(passage.split()) > 2 and passage in evidence)
    )
