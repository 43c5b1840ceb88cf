"""The detector: from a scorer's probabilities to verdicts, with their places and evidence."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.detection.claims import Claim, make_claim
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import SentenceVerdict, Span, Verdict, Word
from cpmi_fairseq.text.segments import WORD, claims

_DECIMALS = 4
_EVIDENCE_PASSAGES = 3
# Enough for the candidates of a large batch.
_REMEMBERED_SOURCES, _REMEMBERED_CLAIMS = 128, 4096


class Score(NamedTuple):
    """The risk of each word of a claim. The claim's own is that of its worst word.

    `evidence` holds passages of the source, the best first, if the scorer can tell.
    """

    words: Sequence[float]
    evidence: Sequence[Span] = ()


@runtime_checkable
class ClaimScorer(Protocol):
    def score(self, source: Source, claim: Claim) -> Score:
        """Rate one sentence against a source that is not empty."""


class WordScorer(Protocol):
    def probabilities(self, document: str, summary: str) -> list[float]:
        """For each of `summary.split()`, the probability that `document` does not support it."""


@dataclass(frozen=True)
class Detector:
    """Says whether a document supports a summary, sentence by sentence.

    >>> verdict = Detector.load().check(document, summary)
    >>> [sentence.text for sentence in verdict.sentences if not sentence.supported]

    A sentence or a word is unsupported if its risk reaches `threshold`.
    """

    scorer: ClaimScorer | WordScorer
    description: str
    threshold: float

    @staticmethod
    def load(
        name: str | Path = "accurate",
        *,
        precision: str | None = None,
        device: str | None = None,
        threshold: float | None = None,
    ) -> "Detector":
        """`name` is `accurate`, `fast`, or another checker, as for `load_detector`."""
        from cpmi_fairseq import detection

        return detection.load_detector(
            name, precision=precision, device=device, threshold=threshold
        )

    @property
    def signature(self) -> str:
        """Names the model, the weights, the precision that runs, and the threshold."""
        return f"{self.description}|threshold:{self.threshold:g}"

    @cached_property
    def source(self) -> Callable[[str], Source]:
        """`source(document)` is that document prepared for checking. Recent ones are kept."""
        return lru_cache(_REMEMBERED_SOURCES)(Source)

    def check(self, document: str, summary: str) -> Verdict:
        source, found = self.source(document), claims(summary)
        words = list(WORD.finditer(summary))
        place_of = {word.start(): place for place, word in enumerate(words)}
        whole = self._score_whole(source, summary) if found else None
        texts = [each.text for each in found]
        probability, sentences = [0.0] * len(words), []
        for index, each in enumerate(found):
            first = place_of[each.start]
            own = slice(first, first + len(each.text.split()))
            if whole is None:
                score = self._score(source, make_claim(source, each.text, texts[:index]))
            else:
                score = Score(whole[own])
            probability[own] = _rounded(score.words)
            sentences.append(self._verdict(source, each.text, each.start, score))
        flagged = {word.start for sentence in sentences for word in sentence.unsupported}
        return Verdict(
            supported=bool(sentences) and not flagged,
            risk=max((sentence.risk for sentence in sentences), default=1.0),
            sentences=sentences,
            words=[word[0] for word in words],
            probability=probability,
            flagged=[word.start() in flagged for word in words],
        )

    def check_many(self, pairs: Iterable[tuple[str, str]]) -> list[Verdict]:
        """A verdict for each (document, summary), in order. Each is as `check` gives it."""
        return [self.check(document, summary) for document, summary in pairs]

    def check_sentence(
        self, document: str, sentence: str, earlier: Sequence[str] = ()
    ) -> SentenceVerdict:
        """Rule on `sentence` as one claim, which follows the summary's sentences in `earlier`.

        The words' offsets count from the start of `sentence`.
        """
        if not sentence.strip():
            return SentenceVerdict(sentence, 0, len(sentence), risk=1.0, supported=False)
        source = self.source(document)
        whole = self._score_whole(source, " ".join([*earlier, sentence]))
        if whole is None:
            score = self._score(source, make_claim(source, sentence, earlier))
        else:
            score = Score(whole[-len(sentence.split()) :])
        return self._verdict(source, sentence, 0, score)

    def check_sentences(
        self, items: Iterable[tuple[str, str, Sequence[str]]]
    ) -> list[SentenceVerdict]:
        """`check_sentence` for each (document, sentence, earlier), in order."""
        return [self.check_sentence(*item) for item in items]

    def detect(self, documents: Iterable[Document]) -> Iterator[Detection]:
        """Each document's verdict, as a record to store."""
        for document in documents:
            verdict = self.check(document.text, summary_of(document))
            yield Detection(
                document.id,
                detector=self.signature,
                source=source_digest(document),
                **vars(verdict),
            )

    def _score_whole(self, source: Source, summary: str) -> list[float] | None:
        """Each word's risk, unless the scorer is one that takes a sentence at a time."""
        if not source.passages:
            return [1.0] * len(summary.split())
        if isinstance(self.scorer, ClaimScorer):
            return None
        return self.scorer.probabilities(source.text, summary)

    @cached_property
    def _score(self) -> Callable[[Source, Claim], Score]:
        assert isinstance(self.scorer, ClaimScorer)
        return lru_cache(_REMEMBERED_CLAIMS)(self.scorer.score)

    def _verdict(self, source: Source, text: str, at: int, score: Score) -> SentenceVerdict:
        risks = _rounded(score.words)
        unsupported = [
            Word(word[0], at + word.start(), at + word.end(), risk)
            for word, risk in zip(WORD.finditer(text), risks, strict=True)
            if risk >= self.threshold
        ]
        evidence = list(score.evidence) or [span for span, share in source.ranked(text) if share]
        return SentenceVerdict(
            text,
            at,
            at + len(text),
            risk=max(risks),
            supported=not unsupported,
            evidence=evidence[:_EVIDENCE_PASSAGES],
            unsupported=unsupported,
        )


def summary_of(document: Document) -> str:
    if document.summary is None:
        raise CpmiError(f'document {document.id!r} has no "summary" to check')
    return document.summary


def source_digest(document: Document) -> str:
    return hashlib.sha256(document.text.encode()).hexdigest()[:16]


def _rounded(risks: Sequence[float]) -> list[float]:
    return [round(float(risk), _DECIMALS) for risk in risks]
