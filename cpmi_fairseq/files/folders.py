"""Which files of a folder are documents."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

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


def files_in(folder: Path, skipped: dict[Path, str]) -> Iterator[Path]:
    """The files under `folder`, in order of name. Adds the rest to `skipped`, with the reason."""
    for path in sorted(folder.iterdir()):
        if reason := _reason_to_skip(path):
            skipped[path] = reason
        elif path.is_dir():
            yield from files_in(path, skipped)
        else:
            yield path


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
