"""Documents in one file and their summaries in another, line for line."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.documents import DocumentFile


@dataclass(frozen=True)
class PairedFiles:
    sources: Path
    targets: Path

    def __iter__(self) -> Iterator[Document]:
        sides = (DocumentFile(path, "lines") for path in (self.sources, self.targets))
        for lines, (source, target) in enumerate(itertools.zip_longest(*sides)):
            if source is None or target is None:
                short, long = (
                    (self.targets, self.sources) if source else (self.sources, self.targets)
                )
                raise CpmiError(
                    f"{short}: its text ends after line {lines}, but {long.name} goes on; "
                    "the two must match line for line"
                )
            yield Document(source.id, source.text, target.text)
