"""Per-token traces, checked before tables and pages rely on them."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.documents import check_text
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import RESULT_FORMAT, Record
from cpmi_fairseq.files.documents import clean_text
from cpmi_fairseq.files.lines import read_json_lines

END_TOKEN = "</s>"


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not math.isnan(value)


_TRACE_FIELDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "tokens": ("string", lambda value: isinstance(value, str)),
    "gated": ("true or false", lambda value: isinstance(value, bool)),
    "entropy": ("finite number", lambda value: _is_number(value) and abs(value) < math.inf),
    **dict.fromkeys(
        ("logprob", "score", "lm_logprob", "normalized_score", "rank"),
        ("number", _is_number),
    ),
}


def read_traces(path: Path) -> list[Record]:
    """Result records, or bare objects with some of their fields, as the paper's traces are."""
    records = [_parse(row, place) for place, row in read_json_lines(path)]
    if not records:
        raise CpmiError(f"{path}: holds no records")
    return records


def text_tokens(record: Record) -> list[str]:
    """The tokens without the end token."""
    return record.tokens[:-1] if record.tokens[-1:] == [END_TOKEN] else record.tokens


def _parse(row: Any, place: str) -> Record:
    if isinstance(row, dict) and "format" not in row and "tokens" in row:
        row = RESULT_FORMAT.stamp({"summary": "", **row})
    if isinstance(row, dict) and isinstance(row.get("id"), int):
        row["id"] = str(row["id"])
    record = Record.from_json(row, place)
    for text in (record.id, record.summary, record.document or "", record.reference or ""):
        check_text(text, place)
    if record.document is not None:
        record.document = clean_text(record.document, place)
    check_trace(record, place)
    return record


def check_trace(record: Record, place: str) -> None:
    """Refuse a record unless each of its lists is empty or has one valid value a token."""
    if not isinstance(record.settings, dict) or not isinstance(record.tokens, list):
        raise CpmiError(f'{place}: "settings" must be an object and "tokens" a list')
    for name, (kind, is_valid) in _TRACE_FIELDS.items():
        values = getattr(record, name)
        if values and not (
            isinstance(values, list)
            and len(values) == len(record.tokens)
            and all(map(is_valid, values))
        ):
            raise CpmiError(f'{place}: "{name}" must hold one {kind} for each token')
