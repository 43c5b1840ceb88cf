"""How a file holds its documents, and how its name tells that."""

from pathlib import PurePath

TABLE_LAYOUTS = ("jsonl", "csv", "tsv", "unquoted-tsv")
LAYOUTS = (*TABLE_LAYOUTS, "lines", "text")

LAYOUT_OF_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".source": "lines",
    ".txt": "text",
    ".md": "text",
}


def suffix_of(path: PurePath) -> str:
    """The suffix in lower case, looking past a final .gz."""
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def layout_of(path: PurePath) -> str | None:
    return LAYOUT_OF_SUFFIX.get(suffix_of(path))
