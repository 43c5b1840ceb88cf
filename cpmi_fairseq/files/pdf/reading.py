"""Reading a PDF page by page, within its limits, with warnings for what could not be read."""

from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.libraries import MissingExtraError, library, reading_as
from cpmi_fairseq.files.packed import open_bytes
from cpmi_fairseq.files.pdf import ocr, scans
from cpmi_fairseq.files.pdf.aligned_tables import with_aligned_tables
from cpmi_fairseq.files.pdf.characters import UNREADABLE, runs_on
from cpmi_fairseq.files.pdf.drawings import Drawings, drawings_on
from cpmi_fairseq.files.pdf.forms import fields_on
from cpmi_fairseq.files.pdf.geometry import Box, PrintedLine, PrintedWord, usual_size
from cpmi_fairseq.files.pdf.margins import without_furniture
from cpmi_fairseq.files.pdf.markdown import as_markdown
from cpmi_fairseq.files.pdf.pages import lines_on
from cpmi_fairseq.files.pdf.paragraphs import blocks_of, in_reading_order

MAX_PAGES = 5_000
MAX_SCANNED_PAGES = 500
MAX_SCAN_PIXELS = 150_000_000

_READ_BY_OCR = "Text on {} was scanned and read by OCR, which can misread a word or a figure."
_NOTHING_FOUND = "OCR found no text in the scan or picture on {}."
_ILLEGIBLE = "Some scanned text on {} was not legible, and is left out."
_PICTURES = "Pictures on {} were not read."
_UNNAMED = f"A font on {{}} does not name some of its characters, which are shown as {UNREADABLE}."
_STRUCK = "Text that is struck out on {} is left out."
_XFA = "The file is an XFA form, whose entries were not read; print it to PDF first."


def read_pdf(path: Path, name: object) -> SourceFile:
    pdfium = library("pypdfium2", name)
    library("shapely", name)
    with (
        reading_as("a PDF", name),
        open_bytes(path, name) as file,
        closing(_open(pdfium, file, name)) as pdf,
    ):
        is_xfa = pdf.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL
        _check_length(pdf, name)
        reader = _PageReader(pdf, name)
        pages = reader.read()
    body_size = usual_size([word for page in pages for line in page for word in line.words])
    lines = [replace(line, order=at) for at, line in enumerate(without_furniture(pages, body_size))]
    body, asides = (
        blocks_of(with_aligned_tables([line for line in lines if line.is_aside == aside]))
        for aside in (False, True)
    )
    text, page_starts = as_markdown(in_reading_order(body, asides), body_size, len(pages))
    warnings = [warning.format(_listed(numbers)) for warning, numbers in reader.pages_with.items()]
    return SourceFile(
        text,
        is_markdown=True,
        page_starts=page_starts,
        ocr_pages=tuple(number + 1 for number in reader.scanned),
        warnings=(*warnings, *[_XFA] * is_xfa),
    )


class _PageReader:
    """Finds each page's lines. Scans come last, so that a file is refused before any OCR."""

    def __init__(self, pdf: Any, name: object) -> None:
        self._pdf, self._name = pdf, name
        self.pages_with: dict[str, list[int]] = defaultdict(list)
        self.scanned: list[int] = []

    def read(self) -> list[list[PrintedLine]]:
        pages = [self._printed_lines(number) for number in range(len(self._pdf))]
        characters = sum(len(line.text) for page in pages for line in page)
        for number in self.scanned:
            found = self._scanned_lines(number, [w for line in pages[number] for w in line.words])
            if sum(len(line.text) for line in found) > sum(
                len(line.text) for line in pages[number]
            ):
                pages[number] = [replace(line, is_aside=True) for line in pages[number]]
            pages[number] += found
            characters += sum(len(line.text) for line in found)
            if characters > MAX_DOCUMENT_CHARACTERS:
                raise too_long(self._name)
        return pages

    def _printed_lines(self, number: int) -> list[PrintedLine]:
        with closing(self._pdf[number]) as page:
            runs, drawings = runs_on(page), drawings_on(page)
            paper = Box.from_pdf(*page.get_bbox())
            text = "".join(run.text for run in runs if len(run.text) > 1)
            is_garbled = text.count(UNREADABLE) > max(20, 0.1 * len(text))
            if is_garbled:
                runs = []
            if is_garbled or scans.may_be_scan(runs, drawings, paper):
                self._plan_ocr(page, number, runs, drawings)
            elif scans.share_of_pictures(drawings, paper) > 0.03 and not drawings.has_hidden_text:
                self.pages_with[_PICTURES].append(number)
            fields = [] if is_garbled else fields_on(self._pdf, number, runs)
            lines, has_struck = lines_on(page, number, runs, drawings, fields)
        if has_struck:
            self.pages_with[_STRUCK].append(number)
        # At a line's start, such a character is a bullet.
        if any(UNREADABLE in line.text.removeprefix(UNREADABLE + " ") for line in lines):
            self.pages_with[_UNNAMED].append(number)
        return lines

    def _plan_ocr(
        self, page: Any, number: int, runs: list[PrintedWord], drawings: Drawings
    ) -> None:
        place = f"{self._name}, page {number + 1}"
        if drawings.pixels > MAX_SCAN_PIXELS:
            raise CpmiError(f"{place}: over the limit of {MAX_SCAN_PIXELS:,} pixels for OCR")
        picture = scans.picture_of(page, runs, side=600)
        if scans.is_blank(picture):
            return
        try:
            ocr.engine(f"{place} is a scan")
        except MissingExtraError:
            if not scans.is_photograph(picture, drawings.pictures):
                raise
            self.pages_with[_PICTURES].append(number)
            return
        self.scanned.append(number)
        if len(self.scanned) > MAX_SCANNED_PAGES:
            raise CpmiError(f"{self._name}: over the limit of {MAX_SCANNED_PAGES} scanned pages")

    def _scanned_lines(self, number: int, runs: list[PrintedWord]) -> list[PrintedLine]:
        with closing(self._pdf[number]) as page:
            picture = scans.picture_of(page, runs, ocr.SIDE)
            words, is_faint = ocr.read_scan(ocr.engine(self._name), picture, page.get_rotation())
            self.pages_with[_READ_BY_OCR if words else _NOTHING_FOUND].append(number)
            if words and is_faint:
                self.pages_with[_ILLEGIBLE].append(number)
            return lines_on(page, number, words, Drawings(), [])[0]


def _listed(numbers: list[int]) -> str:
    """The pages, which `numbers` counts from 0, as a message names them: "pages 1–3, 7"."""
    runs = [
        [n + 1 for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])
    ]
    spans = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"page{'s' * (len(numbers) > 1)} {', '.join(spans)}"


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
        pdf = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise CpmiError(f"{name}: is locked with a password; save a copy without it") from None
        raise
    # This configuration has no JavaScript platform, so a form's scripts never run.
    if pdf.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
        pdf.init_forms(pdfium.raw.FPDF_FORMFILLINFO(version=2))
    return pdf
