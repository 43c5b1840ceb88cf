"""What a detector says of one summary, and files of such records."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.files.lines import read_json_lines

DETECTION_FORMAT = Format("cpmi-detection", 1)


@dataclass(frozen=True)
class Detection:
    """`words` is the summary split on whitespace; the other two lists run parallel to it.

    `detector` is the detector's signature, and `source` a digest of the document.
    """

    id: str
    words: list[str]
    probability: list[float]
    flagged: list[bool]
    detector: str = ""
    source: str = ""

    def to_json(self) -> dict[str, Any]:
        return DETECTION_FORMAT.stamp(vars(self))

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
        return cls(
            fields["id"],
            words,
            [float(value) for value in fields["probability"]],
            [bool(flag) for flag in fields["flagged"]],
            str(fields.get("detector", "")),
            str(fields.get("source", "")),
        )


def read_detections(path: Path) -> Iterator[Detection]:
    return (Detection.from_json(stored, place) for place, stored in read_json_lines(Path(path)))


def _one_a_word(values: Any, words: list[str]) -> bool:
    return (
        isinstance(values, list)
        and len(values) == len(words)
        and all(isinstance(value, int | float) and 0 <= value <= 1 for value in values)
    )
