"""Writing PDFs with ReportLab or Chromium, and reading them back."""

import tempfile
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

from cpmi_fairseq.files.pdf import read_pdf

MARGINS = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")
PROSE = "The ferry crosses to the island twice a day and carries the post in both directions"


def lines(*texts, x=72, y=700, step=14, size=11, font="Helvetica"):
    """A drawing of lines of text, one under another."""

    def draw(canvas):
        canvas.setFont(font, size)
        for at, text in enumerate(texts):
            canvas.drawString(x, y - step * at, text)

    return draw


def write(path, *pages, **options):
    """Each page is a drawing or a list of them. A drawing is a function of the canvas."""
    canvas = Canvas(str(path), **{"pagesize": (612, 792), **options})
    for page in pages:
        for drawing in page if isinstance(page, list) else [page]:
            drawing(canvas)
        canvas.showPage()
    canvas.save()
    return path


def drawn(*pages, **options):
    with tempfile.TemporaryDirectory() as folder:
        return read_pdf(write(Path(folder, "a.pdf"), *pages, **options), "a.pdf")


def printed(browser, markup, **options):
    with tempfile.TemporaryDirectory() as folder, browser.new_page(offline=True) as page:
        page.set_content(markup)
        page.pdf(path=Path(folder, "a.pdf"), **{"margin": MARGINS, **options})
        return read_pdf(Path(folder, "a.pdf"), "a.pdf")
