"""One system's summaries: a result file, any table with a summary column, or one a line."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.documents import check_text
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import RESULT_FORMAT, Record
from cpmi_fairseq.core.source_files import files_to_json
from cpmi_fairseq.files.columns import Columns
from cpmi_fairseq.files.documents import (
    DocumentFile,
    clean_document,
    clean_text,
    clean_texts,
    id_of,
)
from cpmi_fairseq.files.layouts import TABLE_LAYOUTS, layout_of, suffix_of
from cpmi_fairseq.files.rows import read_rows

# Text output puts this before a summary whose risk is above `review_above`.
REVIEW_MARK = "[REVIEW]"

_SUMMARY_A_LINE = (".txt", ".hypo", ".target")


def read_summaries(path: Path, columns: Columns) -> Iterator[Record]:
    if suffix_of(path) in _SUMMARY_A_LINE:
        for index, line in enumerate(DocumentFile(path, "lines")):
            summary = line.text.removeprefix(REVIEW_MARK).lstrip()
            yield Record(line.id, summary, index=index, review=summary != line.text or None)
        return
    layout = layout_of(path)
    rows = read_rows(path, path, layout if layout in TABLE_LAYOUTS else "jsonl", columns, "summary")
    for index, (place, row) in enumerate(rows):
        is_ours = str(row.get("format")).startswith("cpmi-")
        stored = row if is_ours else _as_result(row, columns, index, place)
        yield _cleaned(Record.from_json(stored, place), place)


def _as_result(row: dict[str, Any], columns: Columns, index: int, place: str) -> dict[str, Any]:
    # Beside a system's summary, a column of highlights cannot be that system's output.
    if columns.summary is None and "summary" in row:
        columns = dataclasses.replace(columns, summary="summary")
    summary = columns.value("summary", row, place, required=True)
    references = clean_texts(row.get("reference"), f'{place}, "reference"')
    document = columns.value("document", row, place)
    text, files = (None, ()) if document is None else clean_document(document, row, place)
    fields = {
        "id": id_of(row, columns, index, place),
        "index": index,
        "summary": clean_text(summary, f'{place}, "summary"'),
        "document": text,
        "files": files_to_json(files),
        "reference": references[0] if references else None,
        "other_references": list(references[1:]),
        "gated": row.get("gated", []),
    }
    return RESULT_FORMAT.stamp(fields | _review_mark(row))


def _review_mark(row: dict[str, Any]) -> dict[str, Any]:
    """A table from `cpmi summarize` spells the mark "yes", and holds the risk that earned it."""
    if row.get("review") is not True and row.get("review") != "yes":
        return {}
    with contextlib.suppress(TypeError, ValueError):
        if 0 <= (risk := float(row.get("risk", ""))) <= 1:
            return {"review": True, "risk": risk, "risk_by": row.get("risk_by")}
    return {"review": True}


def _cleaned(record: Record, place: str) -> Record:
    """The record, checked, with its texts as the reader of documents would give them."""
    # A model may write any character, and its tokens spell the summary as it stands.
    check_text(record.summary, f'{place}, "summary"')
    for field in ("id", "document", "reference"):
        if getattr(record, field) is not None:
            text = clean_text(getattr(record, field), f'{place}, "{field}"')
            setattr(record, field, text)
    record.other_references = list(clean_texts(record.other_references, place)) or None
    if not isinstance(record.gated, list) or any(step not in (0, 1) for step in record.gated):
        raise CpmiError(f'{place}: "gated" must be a list of true and false')
    if not isinstance(record.index, int):
        raise CpmiError(f'{place}: "index" must be a whole number')
    return record
