"""A summary's sentences, each with its verdict, its evidence and what was done to it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cpmi_fairseq.analysis.view.changes import Change, read_changes
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.reasons import PLAIN_REASONS
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import (
    SUPPORTED,
    UNCHECKED,
    Evidence,
    SentenceVerdict,
    Span,
    Verdict,
    sentences_from_json,
)
from cpmi_fairseq.text.segments import WORD, claims
from cpmi_fairseq.verifying.editing import KEPT

# With SUPPORTED and UNCHECKED, the states of a sentence. No detector saw one that is UNCHECKED,
# while one that is UNJUDGED got the verdict "unchecked", and has failed.
UNSUPPORTED, UNJUDGED, NO_CLAIM, REMOVED = "unsupported", "unjudged", "no-claim", "removed"


@dataclass(frozen=True)
class Sentence:
    """The places of its words in `summary.split()`, and its verdict if it was checked."""

    words: range
    verdict: SentenceVerdict | None = None
    is_claim: bool = True

    @property
    def state(self) -> str:
        if self.verdict is None:
            return UNCHECKED if self.is_claim else NO_CLAIM
        if self.verdict.verdict == UNCHECKED:
            return UNJUDGED
        return SUPPORTED if self.verdict.supported else UNSUPPORTED

    def passages(self) -> dict[int, int | None]:
        """For the place of each word at fault, the index of its passage in the evidence."""
        if self.verdict is None or self.state == UNJUDGED:
            return {}
        own = {word.start - self.verdict.start: word.passage for word in self.verdict.unsupported}
        words = zip(self.words, WORD.finditer(self.verdict.text), strict=True)
        return {place: own[word.start()] for place, word in words if word.start() in own}


def check_sentences(record: Record, place: str) -> None:
    """Refuse a record whose `sentences` or `changes` are not as `cpmi repair` writes them."""
    sentences_from_json(record.sentences or (), place)
    read_changes(record, place)


def own_sentences(record: Record) -> list[Sentence] | None:
    """The record's own verdicts, unless it has none or its summary was edited since."""
    if record.sentences is None:
        return None
    found = _placed(sentences_from_json(record.sentences, record.id), record.summary.split())
    covered = {place for sentence in found or () for place in sentence.words}
    is_whole = all(covered.issuperset(words) for words in _claims_of(record.summary))
    return found if is_whole else None


def checked_sentences(record: Record, detection: Verdict | None) -> list[Sentence] | None:
    """The detection's verdicts, or else the record's own. None if nothing checked the summary."""
    return _placed(detection.sentences, detection.words) if detection else own_sentences(record)


def describe_sentences(
    record: Record, checked: list[Sentence] | None, source: Source
) -> list[dict[str, Any]]:
    """Rows that between them hold every word of the summary, in order."""
    words = list(WORD.finditer(record.summary))
    if checked is None:
        checked = [Sentence(each) for each in _claims_of(record.summary)]
    mends = _mends(record)
    rows = []
    for first, sentence in _with_gaps(checked, record.summary):
        start = words[sentence.words.start].start()
        text = record.summary[start : words[sentence.words.stop - 1].end()]
        change = mends.get(sentence.words.start)
        row: dict[str, Any] = {
            "first": first,
            "end": sentence.words.stop,
            "marker": record.summary[words[first].start() : start],
            "start": start,
            "text": text,
            "verdict": sentence.state,
            "risk": sentence.verdict and sentence.verdict.risk,
            "change": change and change.describe(text),
            "evidence": [],
        }
        if sentence.verdict:
            reason = sentence.verdict.reason
            row["kind"] = sentence.verdict.verdict
            row["reason"] = None if reason in PLAIN_REASONS else reason
            row["evidence"] = _passages(sentence.verdict.evidence, source)
        if not row["evidence"] and sentence.is_claim and sentence.state != UNJUDGED:
            row |= _closest_wording(text, source)
        rows.append(row)
    return rows


def removed_sentences(changes: Sequence[Change], source: Source) -> list[dict[str, Any]]:
    """Rows that hold no word of the summary. Their starts are below 0, and tell them apart."""
    removals = (change for change in changes if change.is_removal)
    return [
        {
            "first": 0,
            "end": 0,
            "marker": "",
            "start": -number,
            "text": change.text,
            "isRemoved": True,
            "verdict": REMOVED,
            "risk": None,
            "change": change.describe(""),
            **_closest_wording(change.text, source),
        }
        for number, change in enumerate(removals, start=1)
    ]


def _closest_wording(sentence: str, source: Source) -> dict[str, Any]:
    ranked = source.ranked(" ".join(sentence.split()))
    closest = [source.located(span) for span, share in ranked[:1] if share]
    return {"isGuess": True, "evidence": _passages(closest, source)}


def _passages(evidence: Iterable[Evidence], source: Source) -> list[dict[str, Any]]:
    return [_passage(each, source.text) | _whereabouts(each) for each in evidence]


def _placed(verdicts: Iterable[SentenceVerdict], words: list[str]) -> list[Sentence] | None:
    """Placed by their words: offsets go astray where a reader has tidied the spaces."""
    found, start = [], 0
    for verdict in verdicts:
        own = verdict.text.split()
        starts = (at for at in range(start, len(words)) if words[at : at + len(own)] == own)
        if not own or (start := next(starts, -1)) < 0:
            return None
        found.append(Sentence(range(start, start + len(own)), verdict))
        start += len(own)
    return found


def _claims_of(summary: str) -> Iterator[range]:
    place_of = {word.start(): place for place, word in enumerate(WORD.finditer(summary))}
    for claim in claims(summary):
        yield range(place_of[claim.start], place_of[claim.start] + len(claim.text.split()))


def _with_gaps(sentences: Sequence[Sentence], summary: str) -> Iterator[tuple[int, Sentence]]:
    """Each with its row's first word. A list marker joins its sentence; a heading stands alone."""
    words = list(WORD.finditer(summary))
    done = 0
    for sentence in sentences:
        first = sentence.words.start
        while first > done and "\n" not in summary[words[first - 1].end() : words[first].start()]:
            first -= 1
        if first > done:
            yield done, Sentence(range(done, first), is_claim=False)
        yield first, sentence
        done = sentence.words.stop
    if done < len(words):
        yield done, Sentence(range(done, len(words)), is_claim=False)


def _mends(record: Record) -> dict[int, Change]:
    """What was done to each sentence that was changed, by the place of its first word."""
    changes = (each for each in read_changes(record, record.id) if not each.is_removal)
    return {
        sentence.words.start: next(changes, Change(str(stored["action"])))
        for sentence, stored in zip(
            own_sentences(record) or (), record.sentences or (), strict=False
        )
        if stored.get("action", KEPT) != KEPT
    }


def _whereabouts(evidence: Evidence) -> dict[str, str]:
    known = {"place": evidence.place, "context": evidence.context}
    return {name: str(value) for name, value in known.items() if value}


def _passage(span: Span, document: str) -> dict[str, Any]:
    """Its place in the document as JavaScript counts, or its text if the document lacks it."""
    start, end = span.start, span.end
    if not (isinstance(start, int) and isinstance(end, int) and document[start:end] == span.text):
        found = re.search(r"\s+".join(map(re.escape, span.text.split())), document)
        if not found:
            return {"text": span.text}
        start, end = found.span()
    return {"start": _utf16_length(document[:start]), "end": _utf16_length(document[:end])}


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
