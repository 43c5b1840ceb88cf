"""Finding the three splits of a corpus in a folder."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.corpus import xsum
from cpmi_fairseq.files.columns import Columns, either
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.layouts import LAYOUT_OF_SUFFIX, TABLE_LAYOUTS
from cpmi_fairseq.files.pairs import PairedFiles

SPLIT_NAMES = {
    "train": ("train",),
    "valid": ("valid", "validation", "val", "dev"),
    "test": ("test",),
}
_TABLE_LAYOUTS = {
    suffix + packed: layout
    for suffix, layout in LAYOUT_OF_SUFFIX.items()
    for packed in ("", ".gz")
    if layout in TABLE_LAYOUTS
}
_TARGET_SUFFIXES = {".source": ".target", ".document": ".summary"}


@dataclass(frozen=True)
class _TableOfPairs:
    file: DocumentFile

    def __iter__(self) -> Iterator[Document]:
        for number, document in enumerate(self.file, start=1):
            if document.summary is None:
                raise CpmiError(
                    f"{self.file.name}, record {number}: no text under "
                    f"{either(self.file.columns.names('summary'))}; see --summary-column"
                )
            yield document


def find_splits(
    folder: Path, split_file: Path | None = None, columns: Columns | None = None
) -> Mapping[str, Iterable[Document]]:
    """The train, valid and test documents, each with its summary."""
    if not folder.is_dir():
        raise CpmiError(f"{folder}: not a folder")
    files = {path.name.lower(): path for path in folder.iterdir()}
    split_file = split_file or files.get(xsum.SPLIT_FILE.lower())
    if split_file is not None:
        return xsum.read_xsum(folder, split_file)
    return {
        split: _find_split(folder, files, names, columns or Columns())
        for split, names in SPLIT_NAMES.items()
    }


def _find_split(
    folder: Path, files: dict[str, Path], names: tuple[str, ...], columns: Columns
) -> Iterable[Document]:
    wanted = (name + suffix for name in names for suffix in (*_TABLE_LAYOUTS, *_TARGET_SUFFIXES))
    found = [files[name] for name in wanted if name in files]
    if not found:
        raise CpmiError(
            f"{folder}: holds no {names[0]}.jsonl, {names[0]}.csv or {names[0]}.source, "
            f"nor .summary files with {xsum.SPLIT_FILE} (or name one with --split-file)"
        )
    path, *others = found
    if others:
        raise CpmiError(f"{folder}: holds both {path.name} and {others[0].name}; keep one")
    suffix = "".join(path.suffixes).lower()
    if suffix in _TABLE_LAYOUTS:
        return _TableOfPairs(DocumentFile(path, _TABLE_LAYOUTS[suffix], columns=columns))
    targets = path.stem + _TARGET_SUFFIXES[suffix]
    if targets.lower() not in files:
        raise CpmiError(f"{path}: has no {targets} beside it")
    return PairedFiles(path, files[targets.lower()])
