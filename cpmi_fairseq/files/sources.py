"""One summary file and the files and folders that it is checked against."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, Document, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.source_files import SEPARATOR, SourceFile
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.folders import name_as_text
from cpmi_fairseq.files.outputs import receipt_of

_OUR_RECORDS = '{"format": "cpmi-'


@dataclass(frozen=True)
class SummaryWithSources:
    """Gives one Document, whose files are all the `sources` and whose id is the summary's name."""

    summary: DocumentFile
    sources: Sequence[DocumentFile]

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def paths(self) -> list[Path]:
        return [each.path for each in (self.summary, *self.sources)]

    def __iter__(self) -> Iterator[Document]:
        if self.summary.path.is_dir():
            raise CpmiError(f"{self.name}: is a folder; --summary takes one file")
        (summary,) = self.summary
        found = list(self._files())
        if not found:
            raise CpmiError(f"{self.sources[0].name}: holds no source besides the summary")
        # Evidence names its file, so two files of one name are told apart by their paths.
        counts = Counter(file.name for _, file in found)
        files = [
            file if counts[file.name] == 1 else replace(file, name=name_as_text(str(path)))
            for path, file in found
        ]
        yield Document.of_files(summary.id, files, summary.text)

    def _files(self) -> Iterator[tuple[Path, SourceFile]]:
        """Each file once. The summary is never its own source, and nor are outputs that hold it."""
        seen, size = {self.summary.path.resolve()}, -len(SEPARATOR)
        for source in self.sources:
            for path, file in source.as_sources():
                if path.resolve() in seen:
                    continue
                seen.add(path.resolve())
                is_records = file.text.startswith(_OUR_RECORDS)
                if path != source.path and (is_records or receipt_of(path).exists()):
                    source.skipped[path] = "cpmi wrote it"
                    continue
                if is_records:
                    raise CpmiError(f"{path}: holds cpmi's own records, which are no source")
                size += len(file.text) + len(SEPARATOR)
                if size > MAX_DOCUMENT_CHARACTERS:
                    raise too_long(f"the sources, with {path}")
                yield path, file
