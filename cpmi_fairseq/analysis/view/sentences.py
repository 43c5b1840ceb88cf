"""A summary's sentences, each with its verdict, its evidence and what was done to it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cpmi_fairseq.analysis.view.nearest import SentenceIndex
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection import Detection, SentenceVerdict, Span
from cpmi_fairseq.text.segments import WORD, claims
from cpmi_fairseq.verifying.editing import DROPPED, KEPT

SUPPORTED, UNSUPPORTED, UNCHECKED, NO_CLAIM = "supported", "unsupported", "unchecked", "no-claim"


@dataclass
class Sentence:
    """`words` are places in `summary.split()`."""

    words: range
    verdict: str
    risk: float | None = None
    evidence: list[Span] = field(default_factory=list)


def check_sentences(record: Record, place: str) -> None:
    """Refuse a record whose `sentences` or `changes` are not as `cpmi repair` writes them."""
    try:
        for each in map(SentenceVerdict.from_json, record.sentences or ()):
            texts = [each.text, *(span.text for span in each.evidence)]
            if not (0 <= each.risk <= 1 and all(isinstance(text, str) for text in texts)):
                raise TypeError
    except (KeyError, TypeError):
        raise CpmiError(
            f'{place}: each of "sentences" needs text, start, end, risk, supported and evidence'
        ) from None
    try:
        list(map(_change, record.changes or ()))
    except (KeyError, TypeError):
        raise CpmiError(f'{place}: each of "changes" needs action, text and reason') from None


def own_sentences(record: Record) -> list[Sentence] | None:
    """The record's own verdicts, unless it has none or its summary was edited since."""
    if record.sentences is None:
        return None
    found = _placed(map(SentenceVerdict.from_json, record.sentences), record.summary.split())
    covered = {place for sentence in found or () for place in sentence.words}
    is_whole = all(covered.issuperset(words) for words in _claims_of(record.summary))
    return found if is_whole else None


def checked_sentences(record: Record, detection: Detection | None) -> list[Sentence] | None:
    """The detection's verdicts, or else the record's own. None if nothing checked the summary."""
    if detection is None:
        return own_sentences(record)
    if detection.sentences and (found := _placed(detection.sentences, detection.words)):
        return found
    # Version 1 of the format rated only words.
    return [
        Sentence(
            words,
            UNSUPPORTED if any(detection.flagged[place] for place in words) else SUPPORTED,
            max(detection.probability[place] for place in words),
        )
        for words in _claims_of(record.summary)
    ]


def describe_sentences(
    record: Record, checked: list[Sentence] | None, flagged: Sequence[int], source: SentenceIndex
) -> list[dict[str, Any]]:
    """Rows that between them hold every word of the summary, in order."""
    words = record.summary.split()
    if checked is None:
        checked = [Sentence(each, UNCHECKED) for each in _claims_of(record.summary)]
    mends = _mends(record)
    rows = []
    for first, sentence in _with_gaps(checked, record.summary):
        row: dict[str, Any] = {
            "first": first,
            "end": sentence.words.stop,
            "verdict": sentence.verdict,
            "risk": sentence.risk,
            "change": mends.get(sentence.words.start),
        }
        evidence = sentence.evidence
        if not evidence and sentence.verdict != NO_CLAIM:
            evidence, row["isGuess"] = _nearest(sentence.words, words, flagged, source), True
        row["evidence"] = [_passage(span, record.document or "") for span in evidence]
        rows.append(row)
    return rows


def removed_sentences(record: Record) -> list[dict[str, str]]:
    return [_change(each) for each in record.changes or () if each["action"] == DROPPED]


def _placed(verdicts: Iterable[SentenceVerdict], words: list[str]) -> list[Sentence] | None:
    """Placed by their words: offsets go astray where a reader has tidied the spaces."""
    found, start = [], 0
    for verdict in verdicts:
        own = verdict.text.split()
        starts = (at for at in range(start, len(words)) if words[at : at + len(own)] == own)
        if not own or (start := next(starts, -1)) < 0:
            return None
        name = SUPPORTED if verdict.supported else UNSUPPORTED
        found.append(Sentence(range(start, start + len(own)), name, verdict.risk, verdict.evidence))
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
            yield done, Sentence(range(done, first), NO_CLAIM)
        yield first, sentence
        done = sentence.words.stop
    if done < len(words):
        yield done, Sentence(range(done, len(words)), NO_CLAIM)


def _mends(record: Record) -> dict[int, dict[str, str]]:
    """What was done to each sentence that was changed, by the place of its first word."""
    changes = (_change(each) for each in record.changes or () if each["action"] != DROPPED)
    return {
        sentence.words.start: next(changes, {"action": stored["action"], "text": "", "reason": ""})
        for sentence, stored in zip(
            own_sentences(record) or (), record.sentences or (), strict=False
        )
        if stored.get("action", KEPT) != KEPT
    }


def _change(stored: dict[str, Any]) -> dict[str, str]:
    return {name: str(stored[name]) for name in ("action", "text", "reason")}


def _nearest(
    own: range, words: Sequence[str], flagged: Sequence[int], source: SentenceIndex
) -> list[Span]:
    focus = [place for place in flagged if place in own] or own
    start, end = focus[0] - own.start, focus[-1] + 1 - own.start
    index = source.nearest(words[own.start : own.stop], start, end)
    return [] if index is None else [Span(source.sentences[index], 0, 0)]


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
