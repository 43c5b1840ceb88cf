"""Scanned pages are read by OCR, or the file is refused; they are never passed over."""

import socket
import sys
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Paragraph

from cpmi_fairseq import CpmiError
from cpmi_fairseq.files.libraries import MissingExtraError
from cpmi_fairseq.files.pdf import ocr, read_pdf, reading
from cpmi_fairseq.files.pdf.characters import runs_on
from tests.files.pdf_makers import drawn, lines, write

PAPER = (300, 200)
LETTER = lines("The rent is $4,500 a month and is due on", "the first day.", x=40, y=120)
TEXT = "The rent is $4,500 a month and is due on the first day."
COVER = lines("Cover letter.", x=40, y=100)


@pytest.fixture(autouse=True)
def small_and_offline(monkeypatch):
    monkeypatch.setattr(ocr, "SIDE", 700)
    for owner, call in ((socket, "getaddrinfo"), (socket.socket, "connect")):
        monkeypatch.setattr(owner, call, lambda *_, **__: pytest.fail("OCR used the network"))


@pytest.fixture
def scan_of(tmp_path):
    def scanned(page, angle=0, paper=PAPER):
        pdf = pypdfium2.PdfDocument(write(tmp_path / "original.pdf", page, pagesize=paper))
        image = pdf[0].render(scale=3, grayscale=True).to_pil()
        return picture(image.rotate(angle, Image.BICUBIC, expand=angle % 90 == 0, fillcolor=255))

    return scanned


def picture(image):
    return lambda canvas: canvas.drawImage(ImageReader(image), 0, 0, *canvas._pagesize)


def photograph():
    shades = np.random.default_rng(0).integers(0, 256, (6, 9), np.uint8)
    return picture(Image.fromarray(shades).resize((300, 200), Image.BICUBIC))


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)


def test_a_scan_that_bears_a_stamp_and_a_page_number(scan_of):
    stamps = [lines("Received 3 May", x=40, y=180, size=8), lines("Page 2", x=140, y=10, size=8)]
    file = drawn(COVER, [scan_of(LETTER), *stamps], pagesize=PAPER)
    assert file.text == f"Cover letter.\n\nReceived 3 May\n\n{TEXT}"
    assert (file.ocr_pages, file.page_starts) == ((2,), (0, 15))
    assert len(file.warnings) == 1 and "page 2 was scanned and read by OCR" in file.warnings[0]


@pytest.mark.parametrize("angle", [2, 90, 180, 270])
def test_a_scan_that_is_askew_or_turned(scan_of, angle):
    paper = PAPER[::-1] if angle % 180 == 90 else PAPER
    assert drawn(scan_of(LETTER, angle), pagesize=paper).text == TEXT


@pytest.mark.parametrize("angle", [2, 90])
def test_a_raised_digit_never_joins_its_number(scan_of, angle):
    cases = {
        "48<sup>2</sup> or 482 metres": "48² or 482 metres",
        "$750<sup>12</sup> or 75,012": "$750¹² or 75,012",
        "in 2019.<sup>3</sup> or 2019.3": "in 2019.³ or 2019.3",
        "10' or 25% of 7<font size=8>3</font>": "10' or 25% of 73",
    }

    def page(canvas):
        for at, markup in enumerate(cases):
            paragraph = Paragraph(f"Say {markup}")
            paragraph.wrap(*PAPER)
            paragraph.drawOn(canvas, 40, 150 - 30 * at)

    file = drawn(scan_of(page, angle), pagesize=PAPER[::-1] if angle == 90 else PAPER)
    assert [each.strip() for each in file.text.split("Say")[1:]] == list(cases.values())


def test_a_scanned_table_keeps_its_columns(scan_of):
    columns = {
        30: ["Site", "Hall", "Pier"],
        110: ["Income", "", "75"],
        170: ["Spending", "450", ""],
    }
    page = [lines(*cells, x=x, y=130, step=22) for x, cells in columns.items()]
    assert drawn(scan_of(page), pagesize=PAPER).text == (
        "| Site | Income | Spending |\n| --- | --- | --- |\n| Hall | | 450 |\n| Pier | 75 | |"
    )


def test_scanned_columns_are_read_one_after_the_other(scan_of):
    texts = [f"the ferry leaves the island at {hour}" for hour in range(10, 20)]
    page = [lines(*texts[:5], x=20, y=130, size=8), lines(*texts[5:], x=160, y=130, size=8)]
    assert drawn(scan_of(page), pagesize=PAPER).text == " ".join(texts)


def test_the_shared_scan_is_known_for_one(shared_data):
    file = read_pdf(shared_data / "documents" / "stamped-scan.pdf", "a")
    assert (file.text, file.ocr_pages) == ("Cover letter.", (2, 3))
    assert file.warnings == ("OCR found no text in the scan or picture on pages 2–3.",)


@pytest.mark.parametrize("stamp", [[], [lines("Page 2", x=140, y=10)]])
def test_without_ocr_a_scan_is_refused(scan_of, without_ocr, stamp):
    with pytest.raises(MissingExtraError, match=r"^a.pdf, page 2 is a scan: .*extra `files`.*$"):
        drawn(COVER, [scan_of(LETTER), *stamp], pagesize=PAPER)


def test_without_ocr_a_photograph_or_a_blank_is_no_fault(scan_of, without_ocr):
    file = drawn(COVER, photograph(), scan_of([]), [], pagesize=PAPER)
    assert (file.text, file.ocr_pages) == ("Cover letter.", ())
    assert file.warnings == ("Pictures on page 2 were not read.",)


def test_a_page_whose_font_names_no_characters_is_taken_for_a_scan(without_ocr, monkeypatch):
    def unnamed(page):
        return [replace(run, text="\ufffd" * len(run.text)) for run in runs_on(page)]

    monkeypatch.setattr(reading, "runs_on", unnamed)
    with pytest.raises(MissingExtraError, match="page 1 is a scan"):
        drawn(LETTER, pagesize=PAPER)


def test_a_photograph_gives_no_text():
    file = drawn(COVER, photograph(), pagesize=PAPER)
    assert file.text == "Cover letter." and "no text" in file.warnings[0]


def test_a_scan_with_a_layer_of_text_needs_no_ocr(scan_of, without_ocr):
    file = drawn(
        [scan_of(LETTER), lambda canvas: canvas.addLiteral("3 Tr"), LETTER], pagesize=PAPER
    )
    assert (file.text, file.ocr_pages, file.warnings) == (TEXT, (), ())


def test_a_huge_page_is_drawn_no_larger_than_any_other(scan_of):
    assert drawn(scan_of(LETTER), pagesize=(14_400, 9_600)).text == TEXT


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("MAX_SCAN_PIXELS", "pixels for OCR"), ("MAX_SCANNED_PAGES", "scanned pages")],
)
def test_too_much_to_scan_is_refused_before_any_ocr(scan_of, monkeypatch, limit, cause):
    monkeypatch.setattr(reading, limit, 2)
    monkeypatch.setattr(ocr, "read_scan", lambda *_: pytest.fail("a page was read"))
    with pytest.raises(CpmiError, match=f"over the limit of 2 {cause}"):
        drawn(*[scan_of(LETTER)] * 3, pagesize=PAPER)
