"""Result files as systems to compare: the same documents, in the same order."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.source_files import files_to_json
from cpmi_fairseq.files.columns import Columns
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.folders import name_as_text
from cpmi_fairseq.files.summaries import read_summaries

_Item = TypeVar("_Item", Record, Document)


@dataclass(frozen=True)
class System:
    name: str
    path: Path
    records: list[Record]


def read_systems(
    paths: Sequence[Path], names: Sequence[str] | None = None, columns: Columns | None = None
) -> list[System]:
    names = names or _distinct_names(paths)
    if len(names) != len(paths) or len(set(names)) != len(names):
        raise CpmiError(f"--names needs {len(paths)} different names, one for each file")
    systems = []
    for name, path in zip(names, paths, strict=True):
        # fairseq-generate writes its trace in batch order.
        records = sorted(
            read_summaries(path, columns or Columns()), key=lambda record: record.index
        )
        if not records:
            raise CpmiError(f"{path}: holds no summaries")
        systems.append(System(name_as_text(name), path, records))
    return systems


def attach_documents(system: System, documents: DocumentFile) -> None:
    """Take each record's document, and its reference if there is one, from an input file."""
    document_of = _by_id(documents)
    record_of = _by_id(system.records)
    if _only_numbered(system.records) and record_of.keys().isdisjoint(document_of):
        document_of = {(str(place), 0): item for place, item in enumerate(document_of.values())}
    for key, record in record_of.items():
        if key not in document_of:
            raise CpmiError(
                f"{documents.name}: no document has the id {record.id!r} ({system.path})"
            )
        record.document = document_of[key].text
        record.files = files_to_json(document_of[key].files)
        if document_of[key].summary is not None:
            record.reference = document_of[key].summary
            record.other_references = list(document_of[key].other_references) or None


def attach_references(system: System, references: DocumentFile, further: bool = False) -> None:
    """Line i is the reference of the document that came i-th in the input.

    With `further`, it joins the references that the record has, and does not replace them.
    """
    lines = [line.text for line in references]
    for record in system.records:
        if not 0 <= record.index < len(lines):
            raise CpmiError(
                f"{references.name}: has {len(lines)} lines, but {system.path} "
                f"needs line {record.index + 1}"
            )
        if further:
            record.other_references = [*(record.other_references or []), lines[record.index]]
        else:
            record.reference, record.other_references = lines[record.index], None


def require_one_each(system: System, texts: DocumentFile) -> None:
    """Refuse numbered summaries that are not as many as `texts`: their pairs would shift."""
    count = sum(1 for _ in texts)
    if _only_numbered(system.records) and len(system.records) != count:
        raise CpmiError(
            f"{system.path} has {len(system.records):,} summaries, but {texts.name} is for "
            f"{count:,}; if they are of its first documents, say so with --limit"
        )


def aligned(systems: Sequence[System], limit: int | None = None) -> list[System]:
    """The systems on the first one's documents (its first `limit`), matched by id."""
    first = systems[0]
    keys = list(_by_id(first.records))[:limit]
    matched = []
    for system in systems:
        record_of = _by_id(system.records)
        absent = [(key, system, first) for key in keys if key not in record_of]
        if limit is None:
            absent += [(key, first, system) for key in sorted(record_of.keys() - set(keys))]
        if absent:
            (record_id, _), without, holder = absent[0]
            raise CpmiError(
                f"{without.path}: has no record with the id {record_id!r}, which {holder.path} "
                "has; compare systems on the same documents, or on the first few with --limit"
            )
        matched.append(dataclasses.replace(system, records=[record_of[key] for key in keys]))
    for field in ("document", "reference", "other_references"):
        _share(matched, field)
    for records in zip(*(system.records for system in matched), strict=True):
        files = next((record.files for record in records if record.files), None)
        for record in records:
            record.files = files
    return matched


def _share(systems: Sequence[System], field: str) -> None:
    """Give every system the text that any of them holds; they must not disagree on it."""
    for records in zip(*(system.records for system in systems), strict=True):
        held = [
            (system.path, getattr(record, field))
            for system, record in zip(systems, records, strict=True)
            if getattr(record, field) is not None
        ]
        for path, text in held[1:]:
            if _words(text) != _words(held[0][1]):
                raise CpmiError(
                    f"{path}: the {field} of id {records[0].id!r} is not the one in {held[0][0]}"
                )
        for record in records if held else ():
            setattr(record, field, held[0][1])


def _words(texts: str | list[str]) -> list[list[str]]:
    return [text.split() for text in ([texts] if isinstance(texts, str) else texts)]


def _by_id(items: Iterable[_Item]) -> dict[tuple[str, int], _Item]:
    """The items by (id, how many earlier items have that id)."""
    seen: Counter[str] = Counter()
    keyed = {}
    for item in items:
        keyed[item.id, seen[item.id]] = item
        seen[item.id] += 1
    return keyed


def _only_numbered(records: Sequence[Record]) -> bool:
    """Whether the ids are mere positions, as in a fairseq trace."""
    return all(record.id == str(record.index) for record in records)


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    common = os.path.commonpath([path.absolute().parent for path in paths])
    stems = [path.stem for path in paths]
    relative = [str(path.absolute().relative_to(common)) for path in paths]
    numbered = [f"{stem} ({number})" for number, stem in enumerate(stems, start=1)]
    return next(names for names in (stems, relative, numbered) if len(set(names)) == len(paths))
