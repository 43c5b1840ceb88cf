"""Which files of a folder are documents."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.packed import open_bytes

# What systems, editors and browsers leave beside documents.
_LEFTOVERS = (
    *("desktop.ini", "thumbs.db", "ehthumbs.db", "icon\r", "__macosx", "$recycle.bin"),
    *("*~", "~$*", "#*#", "*.bak", "*.orig", "*.swp", "*.tmp", "*.lnk", "*:zone.identifier"),
    *("*.css", "*.js", "*.js.download", "*.woff", "*.woff2", "*.ttf"),
)
_MEDIA = {
    *(".bmp", ".gif", ".heic", ".ico", ".jpeg", ".jpg", ".png", ".svg", ".tif", ".tiff", ".webp"),
    *(".avif", ".m4a", ".mov", ".mp3", ".mp4", ".wav", ".webm"),
}
_OPENING_BYTES = 8192
# How files that are not plain text give themselves away in their opening.
_NOT_PLAIN_TEXT = {
    "a PDF or PostScript": rb"\A%(?:PDF-|!PS)",
    "binary data or UTF-16": rb"[\x00-\x08\x0e-\x19]",
    "RTF": rb"\A\{\\rtf",
    "HTML or XML": rb"(?i)\A<(?:\?xml|!doctype|!--|html)|(?:</[a-z][\w:-]*>(?s:.*?)){3}",
    "JSON": rb'\A(?:\[\s*)*\{\s*"|\A(?:\[\s*)+(?:"[^"\n]*"|-?[\d.]+)\s*,\s*["\d-]',
    "LaTeX": rb"(?m)^\\(?:documentclass|begin\{|section\{)",
    "subtitles": rb"\AWEBVTT|\A\[Script Info\]|\d\d[.,]\d{3} --> \d",
    "a mail": rb"(?im)^(?:MIME-Version: 1|Content-Transfer-Encoding: )",
    "a calendar or an address card": rb"\ABEGIN:V",
    "encoded data": rb"(?:[A-Za-z0-9+/]{60}\r?\n?){4}|(?m:^[A-Za-z0-9+/]{60,}\r?\n){3}",
}


def files_in(folder: Path, skipped: dict[Path, str]) -> Iterator[Path]:
    """The files under `folder`, in order of name. Adds the rest to `skipped`, with the reason."""
    for path in sorted(folder.iterdir()):
        if reason := _reason_to_skip(path):
            skipped[path] = reason
        elif path.is_dir():
            yield from files_in(path, skipped)
        else:
            yield path


def layout_of_unknown_kind(path: Path) -> str:
    """The layout `text`, for a file whose name tells nothing. It is refused if it is not that."""
    with open_bytes(path, path) as file:
        opening = file.read(_OPENING_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    for kind, sign in _NOT_PLAIN_TEXT.items():
        if re.search(sign, opening):
            raise CpmiError(f"{path}: is of no known kind, and holds {kind}, not plain text")
    return "text"


def name_as_text(name: str) -> str:
    """A file name whose bytes are not UTF-8 keeps them, as escapes such as \\xe9."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _reason_to_skip(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if path.is_symlink() and path.is_dir():
        return "a linked folder"
    if not (path.is_file() or path.is_dir()):
        return "a broken link" if path.is_symlink() else "not a regular file"
    name = path.name.lower()
    if name.endswith("_files") and any(
        path.with_name(path.name[: -len("_files")] + suffix).is_file()
        for suffix in (".html", ".htm")
    ):
        return "the pictures and scripts of a saved page"
    if path.suffix.lower() in _MEDIA or any(fnmatchcase(name, each) for each in _LEFTOVERS):
        return "not a document"
    return None
