"""Reading the files that are one document each."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, check_text, too_long
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.folders import name_as_text
from cpmi_fairseq.files.lines import read_lines
from cpmi_fairseq.files.mail import read_mail
from cpmi_fairseq.files.pdf import read_pdf
from cpmi_fairseq.files.subtitles import read_subtitles
from cpmi_fairseq.files.web_pages import read_html
from cpmi_fairseq.files.word import read_docx

_READERS: dict[str, Callable[[Path, object], SourceFile]] = {
    "pdf": read_pdf,
    "docx": read_docx,
    "html": read_html,
    "vtt": partial(read_subtitles, layout="vtt"),
    "srt": partial(read_subtitles, layout="srt"),
    "eml": read_mail,
}


class WholeFiles:
    """A run reads its input several times, so each extracted file is kept, its text compressed.

    `warnings` are those of all the files read so far.
    """

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._extracted: dict[Path, tuple[SourceFile, bytes]] = {}

    def read(self, path: Path, name: object, layout: str) -> SourceFile:
        """The file at `path`, which is called `name` in the result and in messages."""
        shown_name = name_as_text(str(name))
        if layout in ("text", "markdown"):
            return SourceFile(_plain_text(path, name), shown_name, layout == "markdown")
        if path not in self._extracted:
            file = _READERS[layout](path, name)
            if not check_text(file.text, name):
                raise CpmiError("; ".join([f"{name}: holds no text", *file.warnings]))
            self.warnings += file.warnings
            self._extracted[path] = replace(file, text=""), zlib.compress(file.text.encode())
        file, packed_text = self._extracted[path]
        return replace(file, text=zlib.decompress(packed_text).decode(), name=shown_name)


def _plain_text(path: Path, name: object) -> str:
    lines, size = [], 0
    for line in read_lines(path, name):
        lines.append(line)
        size += len(line)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_long(name)
    return "".join(lines).replace("\r\n", "\n").replace("\r", "\n").strip()
