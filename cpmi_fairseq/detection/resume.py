"""Picking up a file of detections where a killed run left it."""

import json
from collections.abc import Iterable
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.detection.detector import source_digest, summary_of
from cpmi_fairseq.detection.records import DETECTION_FORMAT, Detection

_OPENING = json.dumps({"format": DETECTION_FORMAT.name})[:-1].encode()
_ADVICE = "choose another output file, or delete this one"


def keep_finished(path: Path, documents: Iterable[Document], signature: str) -> int:
    """How many records are there already. Drops a half-written one, and refuses foreign ones."""
    count = size = 0
    expected = iter(documents)
    with path.open("r+b") as file:
        for line in file:
            place = f"{path}, line {count + 1}"
            if not _OPENING.startswith(line[: len(_OPENING)]):
                raise CpmiError(f"{place}: not a detection record; {_ADVICE}")
            if not line.endswith(b"\n"):
                file.truncate(size)
                break
            found = Detection.from_json(parse_json(line, place), place)
            if found.detector != signature:
                raise CpmiError(f"{place}: was made by {found.detector}; {_ADVICE}")
            if not _is_of(found, next(expected, None)):
                raise CpmiError(f"{place}: is of another summary than the input's; {_ADVICE}")
            count, size = count + 1, size + len(line)
    return count


def _is_of(found: Detection, document: Document | None) -> bool:
    return (
        document is not None
        and found.id == document.id
        and found.words == summary_of(document).split()
        and found.source == source_digest(document)
    )
