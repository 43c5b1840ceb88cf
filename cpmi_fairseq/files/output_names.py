"""The format that an output's name promises, so that it never gets the bytes of another."""

import mimetypes
from collections.abc import Sequence
from pathlib import PurePath

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.columns import either

_SUFFIXES = {
    "text": (".txt", ".md", ".text", ".hypo", ".target"),
    "jsonl": (".jsonl", ".ndjson"),
    "csv": (".csv",),
    "json": (".json",),
    "latex": (".tex",),
    "html": (".html", ".htm"),
}
_FORMAT_OF = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes}
_NEVER_WRITTEN = {
    *mimetypes.types_map,
    *mimetypes.encodings_map,
    # Python's list lacks these.
    *(".docx", ".docm", ".xlsx", ".xlsm", ".xlsb", ".pptx", ".odt", ".ods", ".odp", ".rtf"),
    *(".pages", ".numbers", ".epub", ".xhtml", ".yaml", ".yml", ".toml", ".ipynb", ".webp"),
    *(".parquet", ".arrow", ".feather", ".sqlite", ".db", ".pkl", ".pt", ".npy", ".npz"),
    *(".tgz", ".zst", ".7z", ".rar"),
}


def output_format(path: PurePath, formats: Sequence[str], asked: str | None = None) -> str | None:
    """Which of a command's `formats` to write, or None if neither `asked` nor the name says."""
    suffix, allowed = path.suffix.lower(), [asked] if asked else formats
    if suffix not in _FORMAT_OF and suffix not in _NEVER_WRITTEN:
        return asked
    if _FORMAT_OF.get(suffix) not in allowed:
        raise CpmiError(
            f"{path}: {f'--format {asked}' if asked else 'this command'} writes no {suffix} file; "
            f"end the name in {either([_SUFFIXES[each][0] for each in allowed])}"
        )
    return _FORMAT_OF[suffix]
