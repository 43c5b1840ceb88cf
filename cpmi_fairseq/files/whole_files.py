"""Reading the files that are one document each."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from cpmi_fairseq.core.documents import check_text
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.figures import read_csv_figures, read_workbook_figures
from cpmi_fairseq.files.lines import read_document_text
from cpmi_fairseq.files.mail import read_mail
from cpmi_fairseq.files.pdf import read_pdf
from cpmi_fairseq.files.subtitles import read_subtitles
from cpmi_fairseq.files.web.reading import read_html
from cpmi_fairseq.files.word.reading import read_docx

_READERS: dict[str, Callable[[Path, object], SourceFile]] = {
    "pdf": read_pdf,
    "docx": read_docx,
    "html": read_html,
    "vtt": partial(read_subtitles, layout="vtt"),
    "srt": partial(read_subtitles, layout="srt"),
    "eml": read_mail,
    # A table is one document only where it is a summary's source.
    **dict.fromkeys(("csv", "tsv"), read_csv_figures),
    "xlsx": read_workbook_figures,
}


class WholeFiles:
    """A run reads its input several times, so each extracted file is kept, its text compressed.

    `warnings` are those of all the files read so far.
    """

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._extracted: dict[Path, tuple[SourceFile, bytes]] = {}

    def read(self, path: Path, name: object, layout: str) -> SourceFile:
        """The file at `path`, which messages call `name`."""
        if layout in ("text", "markdown", "json", "jsonl"):
            return SourceFile(read_document_text(path, name), is_markdown=layout == "markdown")
        if layout not in _READERS:
            raise CpmiError(f"{name}: {layout} is not read as one document; save it as .csv")
        if path not in self._extracted:
            file = _READERS[layout](path, name)
            if not check_text(file.text, name):
                raise CpmiError("; ".join([f"{name}: holds no text", *file.warnings]))
            self.warnings += [f"{name}: {warning}" for warning in file.warnings]
            self._extracted[path] = replace(file, text=""), zlib.compress(file.text.encode())
        file, packed_text = self._extracted[path]
        return replace(file, text=zlib.decompress(packed_text).decode())
