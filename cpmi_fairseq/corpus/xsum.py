"""XSum as its authors release it: one .summary file an article, and a split file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import read_text
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.files.documents import DocumentFile

SPLIT_FILE = "XSum-TRAINING-DEV-TEST-SPLIT-90-5-5.json"
_KEY_OF_SPLIT = {"train": "train", "valid": "validation", "test": "test"}
# The archive uses [SN]; the authors' download scripts use [XSUM] and INTRODUCTION.
_HEADING = re.compile(r"^[ \t]*\[(?:SN|XSUM)\]([A-Z-]+)\[(?:SN|XSUM)\][ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class XsumSplit:
    paths: list[Path]
    # Listed in the split file, but absent: downloads of XSum often have gaps.
    missing: int

    def __iter__(self) -> Iterator[Document]:
        return map(read_article, self.paths)


def read_article(path: Path) -> Document:
    (whole,) = DocumentFile(path, "text")
    _, *parts = _HEADING.split(whole.text)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    summary = sections.get("FIRST-SENTENCE", sections.get("INTRODUCTION"))
    if summary is None or "RESTBODY" not in sections:
        raise CpmiError(f"{path}: lacks the line [SN]FIRST-SENTENCE[SN] or [SN]RESTBODY[SN]")
    return Document(path.stem, sections["RESTBODY"].strip(), summary.strip())


def read_xsum(folder: Path, split_file: Path) -> dict[str, XsumSplit]:
    """The three splits, in the split file's order. Articles lie in `folder` or one level down."""
    path_of = {
        path.stem: path for pattern in ("*/*.summary", "*.summary") for path in folder.glob(pattern)
    }
    listed = parse_json(read_text(split_file), split_file)
    splits = {}
    for split, key in _KEY_OF_SPLIT.items():
        ids = listed.get(key) if isinstance(listed, dict) else None
        if not isinstance(ids, list):
            raise CpmiError(f'{split_file}: expected a list of article ids under "{key}"')
        paths = [path_of[name] for name in map(str, ids) if name in path_of]
        if not paths:
            raise CpmiError(f'{folder}: no .summary file for any id under "{key}" in {split_file}')
        splits[split] = XsumSplit(paths, missing=len(ids) - len(paths))
    return splits
