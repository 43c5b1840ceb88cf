"""The text of files that are one document each: plain text, PDF, Word and HTML."""

import zlib
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, check_text, too_long
from cpmi_fairseq.files.lines import read_lines
from cpmi_fairseq.files.pdf import read_pdf
from cpmi_fairseq.files.web_pages import read_html
from cpmi_fairseq.files.word import read_docx


class WholeFiles:
    """A run reads its input several times, so extracted texts are kept, compressed.

    `warnings` are about files of which only a part could be read.
    """

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._extracted: dict[Path, bytes] = {}

    def text(self, path: Path, name: object, layout: str) -> str:
        if layout == "text":
            return _plain_text(path, name)
        if path not in self._extracted:
            text = check_text(self._extract(path, name, layout), name)
            if not text:
                raise CpmiError(f"{name}: holds no text")
            self._extracted[path] = zlib.compress(text.encode())
        return zlib.decompress(self._extracted[path]).decode()

    def _extract(self, path: Path, name: object, layout: str) -> str:
        if layout == "pdf":
            file = read_pdf(path, name)
            self.warnings += file.warnings
            return file.text
        return read_docx(path, name) if layout == "docx" else read_html(path, name)


def _plain_text(path: Path, name: object) -> str:
    lines, size = [], 0
    for line in read_lines(path, name):
        lines.append(line)
        size += len(line)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_long(name)
    return "".join(lines)
