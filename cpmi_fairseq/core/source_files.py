"""The files, or the texts of a list, that a document is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

SEPARATOR = "\n\n"


@dataclass(frozen=True)
class SourceFile:
    """What a reader made of one file. `name` is the file's name, or the text's place in a list.

    `text` has line feeds for line ends, and no space around it. `page_starts` holds the offset in
    `text` of each page, and is empty for a format without pages. `ocr_pages` count from 1.
    `warnings` are sentences that say what a reader could not read.
    """

    text: str
    name: str | int = 0
    is_markdown: bool = False
    page_starts: tuple[int, ...] = ()
    ocr_pages: tuple[int, ...] = ()
    warnings: tuple[str, ...] = ()


def joined(files: Sequence[SourceFile]) -> str:
    """The text of the document that these files make up."""
    return SEPARATOR.join(file.text for file in files)


def placed(files: Sequence[SourceFile]) -> Iterator[tuple[int, SourceFile]]:
    """Each file with the offset at which it starts in the joined text."""
    start = 0
    for file in files:
        yield start, file
        start += len(file.text) + len(SEPARATOR)
