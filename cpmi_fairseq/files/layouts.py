"""How a file holds its documents, and how its name tells that."""

from pathlib import PurePath

from cpmi_fairseq.core.errors import CpmiError

TABLE_LAYOUTS = ("jsonl", "json", "csv", "tsv", "unquoted-tsv", "xlsx", "parquet")
WHOLE_FILE_LAYOUTS = ("text", "markdown", "pdf", "docx", "html", "vtt", "srt", "eml")
LAYOUTS = (*TABLE_LAYOUTS, "lines", *WHOLE_FILE_LAYOUTS)

LAYOUT_OF_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".source": "lines",
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".pdf": "pdf",
    ".docx": "docx",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".vtt": "vtt",
    ".srt": "srt",
    ".eml": "eml",
}
_ADVICE_ON_SUFFIX = {
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages", ".epub"), "save it as .docx or .pdf"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".mht", ".mhtml"), "save it as .pdf"),
    **dict.fromkeys((".msg", ".mbox"), "save each message as .eml"),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save it as .xlsx or .csv"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz", ".zst"), "unpack it"),
}


def suffix_of(path: PurePath) -> str:
    """The suffix in lower case, looking past a final .gz."""
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def layout_of(path: PurePath) -> str | None:
    return LAYOUT_OF_SUFFIX.get(suffix_of(path))


def refuse_other_formats(path: PurePath) -> None:
    """Say what to do with a file of a well-known format that is not read."""
    if advice := _ADVICE_ON_SUFFIX.get(suffix_of(path)):
        raise CpmiError(f"{path}: {suffix_of(path)} files are not read; {advice}")
