"""The files, or the texts of a list, that a document is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

SEPARATOR = "\n\n"
_LISTS: dict[str, Any] = {"page_starts": int, "ocr_pages": int, "warnings": str}


@dataclass(frozen=True)
class SourceFile:
    """What a reader made of one file. `name` is the file's name, or the text's place in a list.

    `page_starts` holds the offset in `text` of each page, and is empty for a format without pages.
    `ocr_pages` count from 1. `warnings` are sentences that say what a reader could not read.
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


def warnings_of(files: Sequence[SourceFile]) -> list[str]:
    return [f"{file.name}: {warning}" for file in files for warning in file.warnings]


def files_to_json(files: Sequence[SourceFile]) -> list[dict[str, Any]] | None:
    """The files as a record stores them: each is `[start:end]` of the record's document."""
    return [
        {"name": file.name, "start": start, "end": start + len(file.text)}
        | ({"is_markdown": True} if file.is_markdown else {})
        | {name: list(getattr(file, name)) for name in _LISTS if getattr(file, name)}
        for start, file in placed(files)
    ] or None


def files_from_json(stored: Any, text: str) -> tuple[SourceFile, ...]:
    """The files that `stored` describes, or none if they no longer make up `text`."""
    try:
        files = tuple(
            SourceFile(
                text[each["start"] : each["end"]],
                each["name"] if isinstance(each["name"], int) else str(each["name"]),
                bool(each.get("is_markdown")),
                *(tuple(map(kind, each.get(name, ()))) for name, kind in _LISTS.items()),
            )
            for each in stored or ()
        )
    except (KeyError, TypeError, ValueError):
        return ()
    return files if joined(files) == text else ()
