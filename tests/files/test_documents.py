"""PDF, Word and HTML files give the text that was put into them."""

import gzip
import io
import json
import random
import shutil
import sys
import zipfile

import pypdfium2
import pytest
from cpmi_fairseq.files.pdf_lines import Line
from cpmi_fairseq.files.unwrapping import unwrap
from PIL import Image

from cpmi_fairseq import CpmiError

MARGINS = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")


@pytest.fixture
def report(samples):
    return (samples / "report.txt").read_text(encoding="utf-8").strip()


@pytest.fixture
def print_pdf(browser, tmp_path):
    def printed(markup, **options):
        page = browser.new_page(offline=True)
        page.set_content(markup)
        page.pdf(path=tmp_path / "printed.pdf", **options)
        return tmp_path / "printed.pdf"

    return printed


def edited_docx(samples, old, new):
    edited = io.BytesIO()
    with (
        zipfile.ZipFile(samples / "report.docx") as source,
        zipfile.ZipFile(edited, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return edited.getvalue()


def scan():
    picture = io.BytesIO()
    Image.new("L", (200, 300), 255).save(picture, "PDF")
    return picture.getvalue()


def test_the_same_text_gives_the_same_summary(samples, report, run_cpmi, tiny_pair, tmp_path):
    for path in samples.glob("report.*"):
        shutil.copy(path, tmp_path)
    (tmp_path / "z.pdf.gz").write_bytes(gzip.compress((samples / "report.pdf").read_bytes()))
    models = ("--model", tiny_pair.model, "--lm", tiny_pair.lm)
    done = run_cpmi("summarize", tmp_path, *models, "--format", "jsonl")
    records = [json.loads(line) for line in done.out.splitlines()]
    assert [record["document"] for record in records] == [report] * 5
    assert len({tuple(record["tokens"]) for record in records}) == 1


@pytest.mark.parametrize(
    ("style", "options"),
    [
        ("", {}),
        ("", {"margin": MARGINS, "display_header_footer": True}),
        ("body {font: 11pt/1.5 sans-serif; text-align: justify}", {"margin": MARGINS}),
    ],
)
def test_what_chromium_prints(samples, report, print_pdf, read, style, options):
    markup = (samples / "report.html").read_text(encoding="utf-8")
    (document,) = read(print_pdf(f"{markup}<style>{style}</style>", **options))
    assert document.text == report


@pytest.mark.parametrize(("tag", "between"), [("div", "\n"), ("p", "\n\n")])
@pytest.mark.parametrize("item", ["{}. Order a boat.", "Speaker {}: We need a boat."])
def test_items_keep_their_spacing_over_a_page_s_end(print_pdf, read, tag, between, item):
    items = [item.format(number) for number in range(1, 6)]
    marked = [f"<{tag}>{text}</{tag}>" for text in items]
    marked.insert(3, '<div style="break-after: page"></div>')
    opening = " ".join(["the ferry crosses to the island"] * 12) + "."
    path = print_pdf(f"<p>{opening}</p>{''.join(marked)}", margin=MARGINS)
    assert len(pypdfium2.PdfDocument(path)) == 2
    (document,) = read(path)
    assert document.text == f"{opening}\n\n{between.join(items)}"


def test_columns_are_read_one_after_the_other(samples, report, print_pdf, read):
    markup = (samples / "report.html").read_text(encoding="utf-8")
    path = print_pdf(markup + "<style>html {columns: 2; font-size: 10pt}</style>", margin=MARGINS)
    (document,) = read(path)
    assert document.text.split() == report.split()
    # A paragraph's end cannot be seen if it fills the last line of a column.
    assert document.text.count("\n\n") - report.count("\n\n") in (-1, 0)


def test_a_paragraph_runs_on_over_pages_with_titles_and_numbers(print_pdf, read):
    words = random.Random(0).choices(["ferry", "island", "crossing", "of", "harbour"], k=3000)
    small = '<div style="font-size: 10pt; margin: 1cm">{}</div>'.format
    path = print_pdf(
        f"<p>{' '.join(words)}</p>",
        margin=dict.fromkeys(MARGINS, "3cm"),
        display_header_footer=True,
        header_template=small("Annual report"),
        footer_template=small('Page <span class="pageNumber"></span>'),
    )
    assert len(pypdfium2.PdfDocument(path)) > 3
    assert read(path)[0].text == " ".join(words)


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["a well-", "known fact"], "a well-known fact"),
        (
            ["more infor-", "mation, and sta-", "ble information"],
            "more information, and stable information",
        ),
        (
            ["a well-known infor-", "mation, well-", "known information"],
            "a well-known information, well-known information",
        ),
        (["球队赢", "了比赛"], "球队赢了比赛"),
    ],
)
def test_words_that_a_line_end_split(lines, text):
    placed = [
        Line(each, 0, 600, 0.5, 50, 550, 700 - 12 * n, 11, 30) for n, each in enumerate(lines)
    ]
    assert unwrap(placed) == text


@pytest.mark.parametrize(
    "page",
    [
        """<header><a href=/>Home</a> Island News</header><nav>Sport</nav><main>{}</main>
           <aside>Most read</aside><footer>Copyright</footer>""",
        """<div id=top><a href=/>Home</a> | <a href=/s>Sport</a></div><div class=cookie-banner>We
           use cookies.</div><div class="page sidebar">{}</div><div class=footer>Copyright</div>""",
        """<p>Subscribe now</p><article><script>alert("</p>")</script><style>p {{}}</style>{}
           <!-- draft --><p hidden>Old</p><p style="display: none">Older</p></article>""",
        "<form><table><tr><td><ul><li><a href=a>A</a><li><a href=b>B</a></ul><td>{}</table></form>",
    ],
)
def test_menus_and_scripts_are_not_a_pages_text(read, page):
    body = "<h1>Pier &amp; boat</h1><p>The <a href=x>trust</a> met\n on <b>Mon</b>day.<p>It voted."
    (document,) = read("a.html", "<title>Site</title>" + page.format(body + "</p>"))
    assert document.text == "Pier & boat\n\nThe trust met on Monday.\n\nIt voted."


@pytest.mark.parametrize(
    ("head", "encoding"),
    [("", "utf-8"), ("", "utf-8-sig"), ("<meta charset=ISO-8859-1>", "cp1252")],
)
def test_a_pages_encoding(read, head, encoding):
    assert read("a.htm", f"{head}<p>“Café”</p>".encode(encoding))[0].text == "“Café”"


def test_a_file_that_a_document_points_to_is_not_read(read, samples, tmp_path):
    (tmp_path / "other.txt").write_text("elsewhere")
    address = (tmp_path / "other.txt").as_uri()
    doctype = f'<!DOCTYPE x [<!ENTITY other SYSTEM "{address}">]>'
    (page,) = read("a.xhtml", f'{doctype}<p>Here &other;</p><iframe src="{address}"></iframe>')
    assert "Here" in page.text and "elsewhere" not in page.text


def test_tracked_changes_are_accepted(read, samples, report):
    changes = b"</w:t></w:r><w:del><w:r><w:delText>nine</w:delText></w:r></w:del>"
    changes += b"<w:ins><w:r><w:t>ten</w:t></w:r></w:ins><w:r><w:t>."
    (document,) = read("a.docx", edited_docx(samples, b"at nine.", b"at " + changes))
    assert document.text == report.replace("at nine.", "at ten.")


def repeated_pdf(samples, times):
    source, whole = pypdfium2.PdfDocument(samples / "report.pdf"), pypdfium2.PdfDocument.new()
    whole.import_pages(source, list(range(len(source))) * times)
    whole.save(saved := io.BytesIO())
    return saved.getvalue()


FAULTS = {
    "long.pdf": (lambda samples: repeated_pdf(samples, 700), "limit of 1,000,000"),
    "long.html": (lambda _: b"<p>Some words here." * 200_000, "limit of 1,000,000"),
    "scan.pdf": (lambda _: scan(), "is a scan"),
    "locked.pdf": (lambda samples: (samples / "locked.pdf").read_bytes(), "is locked"),
    "cut.pdf": (lambda samples: (samples / "report.pdf").read_bytes()[:9000], "is damaged"),
    "empty.pdf": (lambda _: b"", "is damaged"),
    "locked.docx": (lambda _: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504), "is locked"),
    "cut.docx": (lambda samples: (samples / "report.docx").read_bytes()[:3000], "is damaged"),
    "sheet.docx": (lambda samples: (samples / "tickets.xlsx").read_bytes(), "not a Word file"),
    "long.docx": (lambda s: edited_docx(s, b"at nine.", b"a " * 1_500_000), "limit of 1,000,000"),
    "huge.docx": (lambda s: edited_docx(s, b"at nine.", b" " * 65_000_000), "unpacks past"),
    "huge.txt.gz": (lambda _: gzip.compress(b"\n" * 65_000_000), "unpacks past"),
    "cut.txt.gz": (lambda _: gzip.compress(b"Some text.")[:-9], "is damaged"),
    "app.html": (lambda _: b"<div id=root></div><script>start()</script>", "holds no text"),
    "deep.html": (lambda _: b"<p>Start</p>" + b"<div>" * 5000 + b"End", "to its end"),
    "old.doc": (lambda _: b"\xd0\xcf\x11\xe0", "save it as .docx"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_file_is_named_with_the_cause(read, samples, name):
    content, cause = FAULTS[name]
    with pytest.raises(CpmiError, match=f"{name}: .*{cause}"):
        read(name, content(samples))


def test_a_folders_faulty_files_are_skipped_only_on_request(samples, run_cpmi, tiny_pair, tmp_path):
    for name in ("scan.pdf", "locked.pdf", "cut.docx"):
        (tmp_path / name).write_bytes(FAULTS[name][0](samples))
    mixed = pypdfium2.PdfDocument(samples / "report.pdf")
    mixed.import_pages(pypdfium2.PdfDocument(scan()))
    mixed.save(tmp_path / "mixed.pdf")
    command = ("summarize", tmp_path, "--model", tiny_pair.model, "--lambda", 0)
    refused = run_cpmi(*command)
    assert (refused.code, refused.err.count("\n")) == (2, 1) and "--skip-unreadable" in refused.err
    done = run_cpmi(*command, "--skip-unreadable", "--format", "jsonl")
    assert done.code == 0 and json.loads(done.out)["id"] == "mixed.pdf"
    assert done.err.count("cpmi: left out") == 3 and "locked.pdf: is locked" in done.err
    assert "mixed.pdf: 1 of its" in done.err


def test_a_missing_extra_is_named_and_never_skipped(samples, run_cpmi, tmp_path, monkeypatch):
    shutil.copy(samples / "report.pdf", tmp_path)
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    done = run_cpmi("summarize", tmp_path, "--skip-unreadable")
    assert (done.code, done.err.count("\n")) == (2, 1) and "cpmi-fairseq[files]" in done.err
