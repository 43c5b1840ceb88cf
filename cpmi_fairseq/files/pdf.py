"""The text of a PDF, from the lines that PDFium finds on its pages."""

from contextlib import closing
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.libraries import library, reading_as
from cpmi_fairseq.files.packed import open_bytes
from cpmi_fairseq.files.page_margins import without_margins
from cpmi_fairseq.files.pdf_lines import Line, lines_of
from cpmi_fairseq.files.unwrapping import unwrap

MAX_PAGES = 5_000


def read_pdf(path: Path, name: object) -> SourceFile:
    pdfium = library("pypdfium2", name)
    lines: list[Line] = []
    scanned = []
    with (
        reading_as("a PDF", name),
        open_bytes(path, name) as file,
        closing(_open(pdfium, file, name)) as pdf,
    ):
        pages = len(pdf)
        _check_length(pdf, name)
        for number in range(pages):
            with closing(pdf[number]) as page:
                found = list(lines_of(page, page.get_textpage(), number))
                lines += found
                if not found and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number + 1)
    if scanned and not lines:
        raise CpmiError(f"{name}: is a scan, with pictures but no text; run OCR on it first")
    warnings = []
    if scanned:
        warnings.append(
            f"{name}: {len(scanned):,} of its {pages:,} pages are pictures with no text "
            f"(first: page {scanned[0]}), and were not read"
        )
    return SourceFile(unwrap(without_margins(lines)), warnings=tuple(warnings))


def _check_length(pdf: Any, name: object) -> None:
    """Refuse a text that is far too long before the slower work of finding its lines."""
    if len(pdf) > MAX_PAGES:
        raise CpmiError(f"{name}: over the limit of {MAX_PAGES:,} pages")
    characters = 0
    for number in range(len(pdf)):
        with closing(pdf[number]) as page:
            characters += page.get_textpage().count_chars()
        # The allowance is for line ends, headers and footers, which do not count.
        if characters > 1.2 * MAX_DOCUMENT_CHARACTERS:
            raise too_long(name)


def _open(pdfium: Any, file: Any, name: object) -> Any:
    try:
        return pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise CpmiError(f"{name}: is locked with a password; save a copy without it") from None
        raise
