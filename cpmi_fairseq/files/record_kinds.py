"""What the journal must know of a kind of record to resume a file of them."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.core.records import RESULT_FORMAT, Record
from cpmi_fairseq.core.retired_settings import lost_in_migration, migrated
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.core.version import VERSION

# A model may move or be renamed between runs; its fingerprint is what counts.
_MODEL_NAMES = ("model", "lm", "model_revision", "lm_revision", "base_url")


class Storable(Protocol):
    def to_json(self) -> dict[str, Any]:
        """The record's fields, stamped with its format."""


R = TypeVar("R", bound=Storable)


@dataclass(frozen=True)
class RecordKind(Generic[R]):
    """`parse(stored, place)` reads one record.

    `objection(record, document, settings)` says why a stored record is not what this run would
    make of `document`, in words that follow "record 3", or gives None if it may be kept.
    """

    format: Format
    parse: Callable[[Any, object], R]
    objection: Callable[[R, Document, Any], str | None]


def changed_setting(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
    """An objection that names a setting on which the two differ.

    A setting that one of them lacks counts as having its default in `Settings`, or else None, so
    a run from before that setting existed still resumes.
    """
    defaults = Settings().to_json()
    # Fingerprints come last, as any other difference tells the user more.
    names = sorted({*stored, *wanted} - {*_MODEL_NAMES}, key=lambda n: ("fingerprint" in n, n))
    for name in names:
        values = [each.get(name, defaults.get(name)) for each in (stored, wanted)]
        before, now = json.loads(json.dumps(values))
        if before != now:
            return f"was made with {name} {before}, not {now}"
    return None


def with_max_len_asked(description: Mapping[str, Any]) -> dict[str, Any]:
    """Version 0.1 stored the maximum length that was asked for, not the one that applied."""
    described = dict(description)
    if "max_len_asked" in described:
        described["max_len"] = described.pop("max_len_asked")
    return described


def _as_first_released(wanted: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """The description that version 0.1 would have given to the same command."""
    described = with_max_len_asked(wanted)
    described.pop("flexible_min_len", None)
    # It scored with the default language model even at a weight of 0.
    if described.get("lambda") == 0 and "lm_fingerprint" in stored:
        described.setdefault("lm_fingerprint", stored["lm_fingerprint"])
    return described


def _objection(record: Record, document: Document, settings: Any, is_same: bool) -> str | None:
    if lost := lost_in_migration(record.settings):
        objection = f"was made with {lost[0]}, which no longer exists"
    elif changed := changed_setting(migrated(record.settings), settings):
        objection = changed
    elif not is_same or (record.id, record.document or "") != (document.id, document.text):
        objection = "is of another document than the input's"
    elif _markup(record.as_document()) != _markup(document):
        objection = "was made from another reading of its document"
    else:
        return None
    if record.cpmi_version == VERSION:
        return objection
    release = f"cpmi-fairseq {record.cpmi_version or '0.1.0'}"
    return f"{objection}; finish the file with {release}, or choose another output file"


def _markup(document: Document) -> list[bool]:
    """Whether each of its files is Markdown. A text of no known file is one plain file."""
    return [file.is_markdown for file in document.files] or [False]


def _result_objection(record: Record, document: Document, settings: Any) -> str | None:
    if record.cpmi_version is None:
        settings = _as_first_released(settings, record.settings)
    references = record.reference, tuple(record.other_references or ())
    is_same = references == (document.summary, document.other_references)
    return _objection(record, document, settings, is_same)


def _repair_objection(record: Record, document: Document, settings: Any) -> str | None:
    return _objection(record, document, settings, record.original == document.summary)


RESULTS = RecordKind(RESULT_FORMAT, Record.from_json, _result_objection)
REPAIRS = RecordKind(RESULT_FORMAT, Record.from_json, _repair_objection)
