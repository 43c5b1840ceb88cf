"""A job's documents: checked before any model loads, and the same at every later reading."""

import hashlib
from collections.abc import Iterator

from cpmi_fairseq.cli.job import JobDocuments
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError


class JobInput:
    """The documents after the first `written`, which a text or CSV output already holds.

    `checksum` is that of all the documents, and `written_checksum` that of the first `written`.
    """

    def __init__(self, documents: JobDocuments, needs_summary: bool, written: int = 0) -> None:
        self._documents, self.written = documents, written
        self.total, self.checksum, self.written_checksum = 0, "", ""
        for document, checksum in self._read():
            if needs_summary:
                self._require_one_summary(document)
            self.total, self.checksum = self.total + 1, checksum
            if self.total == written:
                self.written_checksum = checksum
        if self.total == 0:
            raise CpmiError(f"{documents.name}: holds no documents")

    def __len__(self) -> int:
        return max(0, self.total - self.written)

    def __iter__(self) -> Iterator[Document]:
        if not self:
            return
        checksum = ""
        for index, (document, checksum) in enumerate(self._read()):  # noqa: B007
            if self.written <= index < self.total:
                yield document
        if checksum != self.checksum:
            raise CpmiError(f"{self._documents.name}: changed during the run; run again")

    def _read(self) -> Iterator[tuple[Document, str]]:
        """Each document, with the checksum of the input up to its end."""
        digest = hashlib.sha256()
        for document in self._documents:
            digest.update(repr(document).encode())
            yield document, digest.hexdigest()

    def _require_one_summary(self, document: Document) -> None:
        place = f"{self._documents.name}: document {document.id}"
        if document.summary is None:
            raise CpmiError(
                f'{place} has no "summary"; name its file with --summary, or its column with '
                "--summary-column"
            )
        if document.other_references:
            raise CpmiError(f"{place} has several summaries, not one")
