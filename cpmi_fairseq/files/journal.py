"""A file of records that survives kills, written by one process or by several.

One process appends to the file itself. Each of several appends to a part of its own in
FILE.parts/, and the parts are merged into the file at the end. Each line carries its input
index and every file is in ascending order, so resuming is a merge and holds nothing in memory.
"""

import fcntl
import heapq
import itertools
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Generic, NamedTuple

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import naming
from cpmi_fairseq.files.lines import parse_json_lines
from cpmi_fairseq.files.outputs import ADVICE
from cpmi_fairseq.files.record_kinds import RESULTS, R, RecordKind, Storable
from cpmi_fairseq.files.results import json_line

_LONGEST_LITERAL = len("-Infinity")


class _Entry(NamedTuple):
    position: int
    place: str
    stored: dict[str, Any]


class Journal(Generic[R]):
    def __init__(self, path: Path, kind: RecordKind[R] = RESULTS) -> None:  # type: ignore[assignment]
        self.path = path
        self._kind = kind
        self._parts = path.with_name(f"{path.name}.parts")
        self._opening = json.dumps({"format": kind.format.name})[:-1].encode()

    def is_begun(self) -> bool:
        """Whether a run has already written records of this kind here."""
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return file.read(len(self._opening)) == self._opening or self.has_parts()

    def has_parts(self) -> bool:
        return self._parts.exists()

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
            finally:
                if not existed and os.fstat(file.fileno()).st_size == 0 and not self.has_parts():
                    self.path.unlink(missing_ok=True)

    def positions(self) -> Iterator[int]:
        """The place in the input of every finished record."""
        return (entry.position for entry in self._entries())

    def records(self) -> Iterator[R]:
        """Every finished record, in input order."""
        return (self._kind.parse(entry.stored, entry.place) for entry in self._entries())

    def unfinished(
        self, documents: Iterable[Document], settings: Any
    ) -> Iterator[tuple[int, Document]]:
        """The documents without a record. Refuses records of other settings or other input.

        An objection that holds "; " gives its own advice after it, and the journal adds none.
        """
        entries = self._entries()
        entry = next(entries, None)
        for index, document in enumerate(documents):
            if entry is None or entry.position != index:
                yield index, document
                continue
            record = self._kind.parse(entry.stored, entry.place)
            if objection := self._kind.objection(record, document, settings):
                advice = "" if "; " in objection else f"; {ADVICE}"
                raise CpmiError(f"{self.path}: record {index + 1} {objection}{advice}")
            entry = next(entries, None)
        if entry is not None:
            raise CpmiError(f"{self.path}: has more records than the input has documents; {ADVICE}")

    def has_failures(self) -> bool:
        return any(entry.stored.get("error") for entry in self._entries())

    def forget_failures(self) -> None:
        """Makes the documents whose records have an `error` unfinished again.

        The records after the first such one wait in a part, so that a kill loses none.
        """
        first = next(entry.position for entry in self._entries() if entry.stored.get("error"))
        written = sum(1 for _ in self._entries_of(self.path))
        earlier = list(self._parts.glob("*.jsonl"))
        with self.appending(alone=False) as file:
            for entry in self._entries():
                if entry.position >= min(first, written) and not entry.stored.get("error"):
                    file.write(json_line(entry.stored).encode())
        os.truncate(self.path, sum(map(len, itertools.islice(self._whole_lines(self.path), first))))
        for path in earlier:
            path.unlink()

    @contextmanager
    def appending(self, alone: bool) -> Iterator[BinaryIO]:
        path = self.path
        if not alone or self._parts.exists():
            self._parts.mkdir(exist_ok=True)
            path = self._parts / f"{uuid.uuid4().hex}.jsonl"
        with self._open_after_last_line(path) as file:
            yield file

    def merge_parts(self) -> None:
        if not self._parts.exists():
            return
        written = sum(1 for _ in self._entries_of(self.path))
        with self._open_after_last_line(self.path) as file:
            for expected, entry in enumerate(self._entries()):
                if entry.position != expected:
                    raise CpmiError(
                        f"{self._parts}: record {expected} is missing; "
                        "all workers must write to one shared folder"
                    )
                if expected >= written:
                    file.write(json_line(entry.stored).encode())
        shutil.rmtree(self._parts)

    def _entries(self) -> Iterator[_Entry]:
        files = [self.path, *sorted(self._parts.glob("*.jsonl"))]
        last = None
        for entry in heapq.merge(*map(self._entries_of, files), key=lambda each: each.position):
            # A kill during a merge leaves records in both places.
            if entry.position != last:
                yield entry
            last = entry.position

    def _entries_of(self, path: Path) -> Iterator[_Entry]:
        for count, (place, stored) in enumerate(parse_json_lines(self._whole_lines(path), path)):
            # Detections of version 0.1 have no index, and were always written in order.
            position = stored.get("index", count)
            if not isinstance(position, int):
                raise CpmiError(f'{place}: "index" must be a whole number')
            if path == self.path and position != count:
                raise CpmiError(
                    f"{place}: holds record {position + 1}, so lines were cut or moved; {ADVICE}"
                )
            yield _Entry(position, place, stored)

    def _whole_lines(self, path: Path) -> Iterator[bytes]:
        """The file's lines, up to the half line that a kill or a running worker may have left."""
        if not path.exists():
            return
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if not self._opening.startswith(line[: len(self._opening)]):
                    noun = self._kind.format.name.removeprefix("cpmi-")
                    raise CpmiError(f"{path}, line {number}: not a {noun} record; {ADVICE}")
                if line.endswith(b"\n"):
                    yield line
                elif path == self.path and not _is_cut_short(line):
                    raise CpmiError(
                        f"{path}, line {number}: was changed after it was written; "
                        "to keep the change and go on, end the file with a line break"
                    )
                else:
                    return

    @contextmanager
    def _open_after_last_line(self, path: Path) -> Iterator[BinaryIO]:
        size = sum(map(len, self._whole_lines(path)))
        with naming(path), path.open("ab") as file:
            if size < file.tell():
                file.truncate(size)
            yield file


def record_line(record: Storable, index: int | None = None) -> str:
    """The record as a line of JSON, with `index` as its place in the input."""
    return json_line(record.to_json() | ({} if index is None else {"index": index}))


def append(file: BinaryIO, record: Storable, index: int | None = None) -> None:
    file.write(record_line(record, index).encode())
    file.flush()


def _is_cut_short(line: bytes) -> bool:
    """Whether a last line is the start of a JSON value, as a kill leaves it, and not an edit."""
    text = line.decode(errors="ignore")
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        is_at_end = error.msg != "Extra data" and len(text) - error.pos < _LONGEST_LITERAL
        return is_at_end or error.msg.startswith("Unterminated string")
    return False
