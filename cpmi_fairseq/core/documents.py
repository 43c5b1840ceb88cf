"""What goes in: a document, which may be made of several texts, and the checks on its text."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.source_files import SourceFile, joined

MAX_DOCUMENT_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Document:
    """`summary` is the reference, or the summary to check. Any further references follow it.

    `text` may be given as a list of texts. It then becomes their joined text, and `files` tells
    them apart.
    """

    id: str
    text: str
    summary: str | None = None
    other_references: tuple[str, ...] = ()
    files: tuple[SourceFile, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.text, list | tuple):
            files = tuple(
                SourceFile(check_text(text, f"text {place} of the list"), place)
                for place, text in enumerate(self.text)
            )
            object.__setattr__(self, "files", files)
            object.__setattr__(self, "text", joined(files))

    @classmethod
    def of_files(
        cls, id_: str, files: Sequence[SourceFile], summary: str | None = None
    ) -> "Document":
        return cls(id_, joined(files), summary, files=tuple(files))


# What every door takes for one document.
DocumentLike = str | Sequence[str] | Document


def as_document(given: DocumentLike, id_: str = "") -> Document:
    document = given if isinstance(given, Document) else Document(id_, given)  # type: ignore[arg-type]
    check_text(document.text, f"document {document.id}" if document.id else "the document")
    if document.files and joined(document.files) != document.text:
        # Its text was replaced, as by `dataclasses.replace`.
        return dataclasses.replace(document, files=())
    return document


def as_documents(documents: Iterable[DocumentLike]) -> Iterator[Document]:
    """Each text, or list of texts, as a Document whose id is its place."""
    for index, item in enumerate([documents] if isinstance(documents, str) else documents):
        yield as_document(item, str(index))


def with_summaries(
    documents: Iterable[DocumentLike], summaries: Iterable[str] | None
) -> Iterable[Document]:
    """The documents, each with its one of `summaries`, or else with its own."""
    if summaries is None:
        return as_documents(documents)
    given = list(as_documents(documents))
    texts = [summaries] if isinstance(summaries, str) else list(summaries)
    if len(given) != len(texts):
        raise CpmiError(f"{len(given)} documents, but {len(texts)} summaries")
    return [
        Document(each.id, each.text, text, files=each.files)
        for each, text in zip(given, texts, strict=True)
    ]


def summary_of(document: Document) -> str:
    if document.summary is None:
        raise CpmiError(f'document {document.id} has no "summary"')
    return check_text(document.summary, f"document {document.id}: its summary")


def check_text(text: object, where: object) -> str:
    """`text`, if it is a string that can be tokenized and written out again."""
    if not isinstance(text, str):
        raise CpmiError(f"{where}: expected text, not {type(text).__name__}")
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(where)
    try:
        text.encode("utf-8")
    except UnicodeEncodeError as error:
        raise CpmiError(f"{where}: character {error.start + 1} is half a surrogate pair") from None
    return text


def too_long(where: object) -> CpmiError:
    return CpmiError(
        f"{where}: over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document"
    )
