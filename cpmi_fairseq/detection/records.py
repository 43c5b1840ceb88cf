"""What a detector says of one summary, and files of such records."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.detection.verdict import (
    SUPPORTED,
    SentenceVerdict,
    Verdict,
    Word,
    sentences_from_json,
)
from cpmi_fairseq.files.lines import read_json_lines
from cpmi_fairseq.text.segments import claims

DETECTION_FORMAT = Format("cpmi-detection", 3)


@dataclass(frozen=True)
class Detection(Verdict):
    """A verdict as it is stored, with the detector's signature and a digest of the document.

    `files` are those that the document is made of, and `warnings` say what was not read of them.
    `dismissed` holds the places of the failed sentences whose flags a reviewer dismissed. The
    verdicts stay the detector's own.
    """

    id: str
    detector: str = ""
    source: str = ""
    files: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    dismissed: list[int] = field(default_factory=list)

    @property
    def passes(self) -> bool:
        """Whether it is supported, or a reviewer dismissed every flag."""
        failed = [place for place, each in enumerate(self.sentences) if not each.supported]
        return self.supported or (bool(failed) and failed == self.dismissed)

    def to_json(self) -> dict[str, Any]:
        fields = {"id": self.id, **vars(self)}
        fields["sentences"] = [each.to_json() for each in self.sentences]
        for place in fields.pop("dismissed"):
            fields["sentences"][place]["dismissed"] = True
        return DETECTION_FORMAT.stamp(fields)

    @classmethod
    def from_json(cls, stored: Any, where: object) -> "Detection":
        fields = DETECTION_FORMAT.unstamp(stored, where)
        if not isinstance(fields.get("id"), str):
            raise CpmiError(f'{where}: the record has no text under "id"')
        words, probability, flagged = map(fields.get, ("words", "probability", "flagged"))
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise CpmiError(f'{where}: expected a list of strings under "words"')
        if not _one_a_word(probability, words):
            raise CpmiError(f'{where}: expected a number from 0 to 1 a word under "probability"')
        if not _one_a_word(flagged, words) or any(flag not in (0, 1) for flag in fields["flagged"]):
            raise CpmiError(f'{where}: expected true or false for each word under "flagged"')
        if not isinstance(fields.get("supported"), bool | None):
            raise CpmiError(f'{where}: expected true or false under "supported"')
        if fields.get("risk") is not None and not _is_probability(fields["risk"]):
            raise CpmiError(f'{where}: expected a number from 0 to 1 under "risk"')
        probability = [float(value) for value in fields["probability"]]
        flagged = [bool(flag) for flag in fields["flagged"]]
        # Version 1 held only the word lists, from which the rest follows.
        rest: dict[str, Any] = {
            "supported": bool(words) and not any(flagged),
            "risk": max(probability, default=1.0),
        }
        rest |= {name: fields[name] for name in rest if fields.get(name) is not None}
        if fields.get("sentences") is None:
            sentences = list(_sentences_of_words(words, probability, flagged))
        else:
            sentences = sentences_from_json(fields["sentences"], where)
        stored_sentences = enumerate(fields.get("sentences") or ())
        return cls(
            **rest,
            sentences=sentences,
            words=words,
            probability=probability,
            flagged=flagged,
            id=fields["id"],
            detector=str(fields.get("detector", "")),
            source=str(fields.get("source", "")),
            dismissed=[place for place, each in stored_sentences if each.get("dismissed") is True],
            **{name: fields[name] for name in ("files", "warnings") if name in fields},
        )


def read_detections(path: Path) -> Iterator[Detection]:
    return (Detection.from_json(stored, place) for place, stored in read_json_lines(Path(path)))


def _one_a_word(values: Any, words: list[str]) -> bool:
    return (
        isinstance(values, list) and len(values) == len(words) and all(map(_is_probability, values))
    )


def _is_probability(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _sentences_of_words(
    words: list[str], probability: list[float], flagged: list[bool]
) -> Iterator[SentenceVerdict]:
    starts = itertools.accumulate((len(word) + 1 for word in words), initial=0)
    rated = [
        (Word(word, start, start + len(word), risk), flag)
        for word, start, risk, flag in zip(words, starts, probability, flagged, strict=False)
    ]
    for claim in claims(" ".join(words)):
        own = [pair for pair in rated if claim.start < pair[0].end and pair[0].start < claim.end]
        at_fault = [word for word, flag in own if flag]
        risk = max(word.risk for word, _ in own)
        verdict = None if at_fault else SUPPORTED
        yield SentenceVerdict(
            claim.text, claim.start, claim.end, risk, not at_fault, [], at_fault, verdict
        )
