"""A result file that survives kills, written by one process or by several.

One process appends to the file itself. Each of several appends to a part of its own in
FILE.parts/, and the parts are merged into the file at the end. Records carry their input
index and every file is in ascending order, so resuming is a merge and holds nothing in memory.
"""

import fcntl
import heapq
import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.core.records import RESULT_FORMAT, Document, Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.files.results import json_line

_RECORD_START = json.dumps({"format": RESULT_FORMAT.name})[:-1].encode()
# A model may move or be renamed between runs; its fingerprint is what counts.
_NAMES = ("model", "lm")
# A record from before a setting existed was made with its default.
_DEFAULTS = Settings().to_json()
_ADVICE = "choose another output file, or delete this one"


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._parts = path.with_name(f"{path.name}.parts")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second run off this file."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        existed = self.path.exists()
        with self.path.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CpmiError(f"{self.path}: another run is writing it") from None
            try:
                yield
            except CpmiError:
                if not existed and self.path.stat().st_size == 0:
                    self.path.unlink()
                raise

    def records(self) -> Iterator[Record]:
        """Every finished record, in input order."""
        files = [self.path, *sorted(self._parts.glob("*.jsonl"))]
        last = -1
        for record in heapq.merge(*map(_whole_records, files), key=lambda record: record.index):
            # A kill during a merge leaves records in both places.
            if record.index != last:
                yield record
            last = record.index

    def unfinished(
        self, documents: Iterable[Document], settings: dict[str, Any]
    ) -> Iterator[tuple[int, Document]]:
        """The documents without a record. Refuses records of other settings or other input."""
        records = self.records()
        record = next(records, None)
        for index, document in enumerate(documents):
            if record is None or record.index != index:
                yield index, document
                continue
            self._check(record, document, settings)
            record = next(records, None)
        if record is not None:
            raise CpmiError(
                f"{self.path}: has more records than the input has documents; {_ADVICE}"
            )

    @contextmanager
    def appending(self, alone: bool) -> Iterator[BinaryIO]:
        path = self.path
        if not alone or self._parts.exists():
            self._parts.mkdir(exist_ok=True)
            path = self._parts / f"{uuid.uuid4().hex}.jsonl"
        with _open_after_last_line(path) as file:
            yield file

    def merge_parts(self) -> None:
        if not self._parts.exists():
            return
        written = sum(1 for _ in _whole_records(self.path))
        with _open_after_last_line(self.path) as file:
            for expected, record in enumerate(self.records()):
                if record.index != expected:
                    raise CpmiError(
                        f"{self._parts}: record {expected} is missing; "
                        "all workers must write to one shared folder"
                    )
                if expected >= written:
                    append(file, record)
        shutil.rmtree(self._parts)

    def _check(self, record: Record, document: Document, settings: dict[str, Any]) -> None:
        for name in sorted(
            settings.keys() | record.settings.keys(), key=lambda n: n.endswith("print")
        ):
            before, now = (
                each.get(name, _DEFAULTS.get(name)) for each in (record.settings, settings)
            )
            if before != now and name not in _NAMES:
                raise CpmiError(f"{self.path}: was made with {name} {before}, not {now}; {_ADVICE}")
        if Document(record.id, record.document or "", record.reference) != document:
            raise CpmiError(
                f"{self.path}: record {record.index + 1} is of another document than the input's; "
                + _ADVICE
            )


def append(file: BinaryIO, record: Record) -> None:
    file.write(json_line(record.to_json()).encode())
    file.flush()


def _whole_records(path: Path) -> Iterator[Record]:
    """Without the half line that a kill may have left, and without what is appended meanwhile."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not _RECORD_START.startswith(line[: len(_RECORD_START)]):
                raise CpmiError(f"{path}, line {number}: not a result record; {_ADVICE}")
            if not line.endswith(b"\n"):
                return
            place = f"{path}, line {number}"
            yield Record.from_json(parse_json(line, place), place)


@contextmanager
def _open_after_last_line(path: Path) -> Iterator[BinaryIO]:
    with path.open("a+b") as file:
        file.seek(0)
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        yield file
