"""A checked summary as plain text, with its quotes marked and its evidence as citations."""

from collections.abc import Iterator

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.verdict import UNCHECKED, Evidence, SentenceVerdict, sentences_from_json
from cpmi_fairseq.text.words import content_stems
from cpmi_fairseq.verifying.verifier import MOST_LOST

QUOTE_MARKS = "«", "»"


def marked(record: Record, cite: bool = False) -> str:
    """The summary with each quote in «marks». With `cite`, numbered passages follow it."""
    text, copied_to = "", 0
    numbers: dict[str, int] = {}
    stored = record.sentences or ()
    for fields, sentence in zip(stored, sentences_from_json(stored, record.id), strict=True):
        text += record.summary[copied_to : sentence.start]
        text += sentence.text.join(QUOTE_MARKS) if fields["quoted"] else sentence.text
        copied_to = sentence.end
        if cite and sentence.evidence:
            passages = (each.shown for each in _needed(sentence))
            text += " " + "".join(f"[{numbers.setdefault(p, len(numbers) + 1)}]" for p in passages)
    notes = "".join(f"\n  [{number}] {passage}" for passage, number in numbers.items())
    return (text + record.summary[copied_to:]).rstrip() + notes


def changes(record: Record) -> str:
    """Lines on each sentence that was changed, removed or left unchecked, and on what was lost."""
    noted = [(change["action"], change) for change in record.changes or ()]
    noted += [
        (UNCHECKED if each.get("verdict") == UNCHECKED else "unsupported", each)
        for each in record.sentences or ()
        if not each["supported"]
    ]
    lines = [
        f"  {label}: {' '.join(each['text'].split())}\n    ({each.get('reason')})"
        for label, each in noted
    ]
    if (record.lost or 0) > MOST_LOST:
        lines.append(f"  It lost {record.lost:.0%} of its claims, so it needs a review.")
    return "".join(f"\n{line}" for line in lines)


def _needed(sentence: SentenceVerdict) -> Iterator[Evidence]:
    """The best passage, and each further one that holds a word which the earlier ones lack."""
    missing = content_stems(sentence.text)
    for place, span in enumerate(sentence.evidence):
        held = missing & content_stems(span.text)
        if held or not place:
            yield span
        missing -= held
