"""What a detector says of one summary, and files of such records."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.detection.verdict import SentenceVerdict
from cpmi_fairseq.files.lines import read_json_lines

DETECTION_FORMAT = Format("cpmi-detection", 2)


@dataclass(frozen=True)
class Detection:
    """A `Verdict` as it is stored, with the detector's signature and a digest of the document.

    Version 1 held only the word lists. Its `supported` and `risk` follow from them, and its
    `sentences` is None.
    """

    id: str
    words: list[str]
    probability: list[float]
    flagged: list[bool]
    detector: str = ""
    source: str = ""
    supported: bool | None = None
    risk: float | None = None
    sentences: list[SentenceVerdict] | None = None

    def __post_init__(self) -> None:
        if self.supported is None:
            object.__setattr__(self, "supported", bool(self.words) and not any(self.flagged))
        if self.risk is None:
            object.__setattr__(self, "risk", max(self.probability, default=1.0))

    def to_json(self) -> dict[str, Any]:
        return DETECTION_FORMAT.stamp(
            {"id": self.id, "supported": self.supported, "risk": self.risk} | asdict(self)
        )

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
        return cls(
            fields["id"],
            words,
            [float(value) for value in fields["probability"]],
            [bool(flag) for flag in fields["flagged"]],
            str(fields.get("detector", "")),
            str(fields.get("source", "")),
            fields.get("supported"),
            fields.get("risk"),
            _sentences(fields.get("sentences"), where),
        )


def read_detections(path: Path) -> Iterator[Detection]:
    return (Detection.from_json(stored, place) for place, stored in read_json_lines(Path(path)))


def _one_a_word(values: Any, words: list[str]) -> bool:
    return (
        isinstance(values, list) and len(values) == len(words) and all(map(_is_probability, values))
    )


def _is_probability(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _sentences(stored: Any, where: object) -> list[SentenceVerdict] | None:
    try:
        return None if stored is None else [SentenceVerdict.from_json(each) for each in stored]
    except (KeyError, TypeError):
        raise CpmiError(
            f'{where}: each of "sentences" needs text, start, end, risk, supported and evidence'
        ) from None
