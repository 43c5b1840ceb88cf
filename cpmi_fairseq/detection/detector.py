"""The detector: from a scorer's risks to verdicts, with their places and evidence."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cpmi_fairseq.core.documents import Document, DocumentLike, as_document, check_text, summary_of
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.core.settings import TIER_NAMES
from cpmi_fairseq.core.source_files import SourceFile, files_to_json, warnings_of
from cpmi_fairseq.detection.claims import Claim, claims_of, make_claim
from cpmi_fairseq.detection.english_only import EnglishOnly
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.ruling import on_blank, ruling
from cpmi_fairseq.detection.scorer import Score, Scorer
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import SentenceVerdict, Verdict
from cpmi_fairseq.text import languages
from cpmi_fairseq.text.segments import WORD, Segment

_DECIMALS = 4
_REMEMBERED_SOURCES = 128


class Finding(NamedTuple):
    verdict: SentenceVerdict
    score: Score


@dataclass(frozen=True)
class Detector:
    """Says whether a document supports a summary, sentence by sentence.

    >>> verdict = Detector.load().check(document, summary)
    >>> [sentence.text for sentence in verdict.sentences if not sentence.supported]

    A sentence or a word is unsupported if its risk reaches the `threshold` of the call, which is
    by default the detector's. A document is a text, a list of texts or a Document.
    With `english_only`, a claim or a source in another language is left unchecked.
    """

    scorer: Scorer
    description: str
    threshold: float
    english_only: bool = False

    @classmethod
    def load(
        cls,
        name: str | Path = "accurate",
        *,
        precision: str | None = None,
        device: str | None = None,
        threshold: float | None = None,
    ) -> "Detector":
        """`name` is `accurate`, `fast`, a file of weights, or a Hugging Face checker.

        By default `accurate` and a file of weights run in int8 on a CPU, and all else in fp32.
        """
        check_threshold(threshold)
        if name in TIER_NAMES:
            languages.identifier()  # It loads on the core that importing torch leaves idle.
        from cpmi_fairseq.detection.loading import load_scorer

        scorer, description, own, english_only = load_scorer(str(name), precision, device)
        return cls(scorer, description, own if threshold is None else threshold, english_only)

    @property
    def signature(self) -> str:
        return self.signature_at(None)

    def signature_at(self, threshold: float | None) -> str:
        """Names the model and its commit, the weights, the precision and the threshold."""
        return f"detector:{self.description}|threshold:{self._chosen(threshold):g}"

    def source(self, document: DocumentLike) -> Source:
        """The document, prepared for checking. Recent ones are remembered."""
        checked = as_document(document)
        return self._prepared(checked.text, checked.files)

    def check(
        self, document: DocumentLike, summary: str, threshold: float | None = None
    ) -> Verdict:
        threshold = self._chosen(threshold)
        found = claims_of(self.source(document), check_text(summary, "the summary"))
        words = list(WORD.finditer(summary))
        scores, sentences = self._ruled(found, threshold)
        probability = [0.0] * len(words)
        for (_, claim), score in zip(found, scores, strict=True):
            probability[claim.place] = score.words
        flagged = {word.start for sentence in sentences for word in sentence.unsupported}
        return Verdict(
            supported=bool(sentences) and not flagged,
            risk=max((sentence.risk for sentence in sentences), default=1.0),
            sentences=sentences,
            words=[word[0] for word in words],
            probability=probability,
            flagged=[word.start() in flagged for word in words],
        )

    def check_many(
        self, pairs: Iterable[tuple[DocumentLike, str]], threshold: float | None = None
    ) -> list[Verdict]:
        """A verdict for each (document, summary), in order. Each is as `check` gives it."""
        return [self.check(document, summary, threshold) for document, summary in pairs]

    def check_sentence(
        self,
        document: DocumentLike,
        sentence: str,
        earlier: Sequence[str] = (),
        threshold: float | None = None,
    ) -> SentenceVerdict:
        """Rules on `sentence` as one claim, which follows the summary's sentences in `earlier`.

        The words' offsets count from the start of `sentence`.
        """
        threshold, source = self._chosen(threshold), self.source(document)
        if not check_text(sentence, "the sentence").strip():
            return on_blank(sentence)
        before = " ".join(check_text(each, "an earlier sentence") for each in earlier)
        claim = make_claim(source, sentence, earlier)
        claim = claim.within(f"{before} {sentence}", len(before.split()))
        _, (verdict,) = self._ruled([(Segment(sentence, 0, len(sentence)), claim)], threshold)
        return verdict

    def findings(
        self, document: DocumentLike, summary: str, at: range | None, threshold: float
    ) -> list[Finding]:
        """What `check` finds of the claims that overlap those characters. No other is scored."""
        scores, verdicts = self._ruled(claims_of(self.source(document), summary, at), threshold)
        return list(map(Finding, verdicts, scores))

    def detect(self, documents: Iterable[Document]) -> Iterator[Detection]:
        """The verdict on each document's own summary, as a record to store."""
        for document in documents:
            yield Detection(
                **vars(self.check(document, summary_of(document))),
                id=document.id,
                detector=self.signature,
                source=source_digest(document),
                files=files_to_json(document.files) or [],
                warnings=warnings_of(document.files),
            )

    @cached_property
    def _prepared(self) -> Callable[[str, Sequence[SourceFile]], Source]:
        return recent(_REMEMBERED_SOURCES)(Source)

    def _chosen(self, threshold: float | None) -> float:
        check_threshold(threshold)
        return self.threshold if threshold is None else threshold

    def _ruled(
        self, found: Sequence[tuple[Segment, Claim]], threshold: float
    ) -> tuple[list[Score], list[SentenceVerdict]]:
        scores = self._scores([claim for _, claim in found], threshold)
        return scores, [
            ruling(claim.source, sentence, score, threshold)
            for (sentence, claim), score in zip(found, scores, strict=True)
        ]

    def _scores(self, made: Sequence[Claim], threshold: float) -> list[Score]:
        """Rounded scores. An empty source supports nothing, and the scorer is not asked."""
        scorer = EnglishOnly(self.scorer) if self.english_only else self.scorer
        scores = iter(scorer.score([each for each in made if each.source.passages], threshold))
        return [
            _rounded(next(scores)) if claim.source.passages else Score.throughout(claim, 1.0)
            for claim in made
        ]


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise CpmiError(f"the threshold must be from 0 to 1, not {threshold!r}")


def source_digest(document: Document) -> str:
    """A digest of the text and, if it is several files, of where they part."""
    texts = [file.text for file in document.files] or [document.text]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def _rounded(score: Score) -> Score:
    risk, *words = (round(float(each), _DECIMALS) for each in (score.risk, *score.words))
    return score._replace(risk=risk, words=words)
