"""The articles to keep out of a test set."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.files.columns import Columns
from cpmi_fairseq.files.documents import open_documents
from cpmi_fairseq.files.layouts import TABLE_LAYOUTS, layout_of
from cpmi_fairseq.files.tables import read_table

# The column of ids in the XSum annotations of Maynez et al. (2020), which hold no articles.
_BBC_ID = "bbcid"


@dataclass(frozen=True)
class HoldOut:
    path: Path
    ids: frozenset[str]
    texts: frozenset[str]

    @classmethod
    def read(cls, path: Path, columns: Columns | None = None) -> "HoldOut":
        columns = dataclasses.replace(columns or Columns(), summary=None)
        if layout_of(path) in ("csv", "tsv"):
            rows = read_table(path, path, (_BBC_ID, *columns.names("document")))
            ids = {row.get(_BBC_ID, "").strip() for _, row in rows} - {""}
            if ids:
                return cls(path, frozenset(ids), frozenset())
        with open_documents(
            path, columns=columns if layout_of(path) in TABLE_LAYOUTS else None
        ) as file:
            documents = list(file)
        # A document without an id is numbered by its place, which means nothing in another file.
        ids = {doc.id for index, doc in enumerate(documents) if doc.id != str(index)}
        texts = {_letters(document.text) for document in documents} - {""}
        return cls(path, frozenset(ids), frozenset(texts))

    def __contains__(self, document: Document) -> bool:
        return document.id in self.ids or _letters(document.text) in self.texts


def _letters(text: str) -> str:
    """Only the letters and digits, in lower case, so that a re-tokenised copy still matches."""
    return "".join(filter(str.isalnum, text.casefold()))
