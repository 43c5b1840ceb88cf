"""A PDF gives the text that its pages show, as Markdown."""

import gzip
import random
import re
import sys

import pypdfium2
import pytest
from markdown_it import MarkdownIt

from cpmi_fairseq import CpmiError
from cpmi_fairseq.files.pdf import read_pdf, reading
from tests.files.pdf_makers import MARGINS, PROSE, drawn, lines, printed, write


@pytest.fixture
def report(samples):
    """The sample report as Markdown."""
    text = (samples / "report.txt").read_text(encoding="utf-8").strip()
    text = re.sub(r"(?m)^(What it will cost|The meeting)$", r"## \1", text)
    return "# " + re.sub(r"(?m)^(The price of freight|A name for the boat)$", r"- \1", text)


def test_what_libreoffice_writes(samples, report, tmp_path):
    (tmp_path / "a.pdf.gz").write_bytes(gzip.compress((samples / "report.pdf").read_bytes()))
    for path in (samples / "report.pdf", tmp_path / "a.pdf.gz"):
        file = read_pdf(path, "a")
        assert (file.text, file.is_markdown, file.warnings, file.ocr_pages) == (
            report,
            True,
            (),
            (),
        )


@pytest.mark.parametrize(
    ("style", "options"),
    [
        ("", {"margin": {}}),
        ("", {"display_header_footer": True}),
        ("body {font: 11pt/1.5 sans-serif; text-align: justify}", {}),
    ],
)
def test_what_chromium_prints(samples, report, browser, style, options):
    markup = (samples / "report.html").read_text(encoding="utf-8")
    assert printed(browser, f"{markup}<style>{style}</style>", **options).text == report


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("note-mark", "The fund paid out in 2019 a total of $750³ to each tenant of the block."),
        ("form", "Amount claimed: 4,000 dollars"),
        ("landscape", "Sales rose to 412 units in 2019. Costs fell."),
        ("invoices", "Total due: $1200 Invoice 1015 Customer: Cy"),
    ],
)
def test_the_shared_files(shared_data, name, text):
    assert text in " ".join(read_pdf(shared_data / "documents" / f"{name}.pdf", name).text.split())


def test_columns_are_read_one_after_the_other(samples, report, browser):
    markup = (samples / "report.html").read_text(encoding="utf-8")
    text = printed(browser, markup + "<style>html {columns: 2; font-size: 10pt}</style>").text
    assert text.split() == report.split()
    # A paragraph's end cannot be seen if it fills the last line of a column.
    assert text.count("\n\n") - report.count("\n\n") in (-1, 0)


def test_a_paragraph_runs_on_over_pages_whose_title_is_kept_once(browser):
    words = [f"quay{number}" for number in range(2000)]
    small = '<div style="font-size: 10pt; margin: 1cm">{}</div>'.format
    file = printed(
        browser,
        f"<p>{' '.join(words)}</p>",
        margin=dict.fromkeys(MARGINS, "3cm"),
        display_header_footer=True,
        header_template=small("Annual report"),
        footer_template=small('Page <span class="pageNumber"></span>'),
    )
    assert file.text == "Annual report\n\n" + " ".join(words) and len(file.page_starts) > 3


@pytest.mark.parametrize("style", ["", "columns: 3; text-align: justify"])
def test_loose_lines_make_no_table_and_kerning_joins_no_words(browser, style):
    words = ["EPA Administrator", "governmental", "responsibilities", "of", "role", "and", "the"]
    text = " ".join(random.Random(0).choices(words, k=500))
    assert printed(browser, f"<p style='{style}'>{text}</p>").text.split() == text.split()


def test_every_page_has_its_start():
    file = drawn([], lines(PROSE), lines("and back.", "", "Second."), [], lines("Third."), [])
    assert file.text == f"{PROSE} and back.\n\nSecond.\n\nThird."
    second, third = file.text.index("and back"), file.text.index("Third")
    assert file.page_starts == (0, 0, second, third, third, len(file.text))


def test_a_page_starts_in_its_place_in_a_paragraph_that_is_escaped():
    file = drawn(lines(rf"*a \ [b] {PROSE}", size=10), lines("and* back."))
    assert file.text[: file.page_starts[1]] == rf"\*a \\ \[b] {PROSE} "
    assert file.text[file.page_starts[1] :] == r"and\* back."


def test_a_backslash_at_a_line_end_makes_no_break():
    assert drawn(lines("Save it.", "", "See C:\\", "Then quit.")).text.endswith("\\\\\nThen quit.")


@pytest.mark.parametrize(
    ("ends", "text"),
    [
        (["well-", "known"], "well-known"),
        (["infor-", "mation sta-", "ble information"], "information stable information"),
        (
            ["well-", "known infor-", "mation well-known information"],
            "well-known information well-known information",
        ),
    ],
)
def test_words_that_a_line_end_split(ends, text):
    filled = [end.replace(" ", f" {PROSE} ", 1) for end in [f"So {ends[0]}", *ends[1:]]]
    assert drawn(lines(*filled, size=10)).text.replace(f"{PROSE} ", "") == f"So {text}"


def test_chinese_lines_are_joined_without_a_space():
    from reportlab.pdfbase import cidfonts, pdfmetrics

    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
    text = "球队赢了比赛" * 7
    assert drawn(lines(text, "球队", font="STSong-Light")).text == text + "球队"


def test_superscripts_and_subscripts_never_join_a_number(browser):
    cases = {
        "48<sup>2</sup> metres": "48² metres",
        "10<sup>-5</sup>, and $750<sup>12</sup>.": "10⁻⁵, and $750¹².",
        "H<sub>2</sub>O and 101<sub>2</sub>": "H₂O and 101₂",
        "2<sup>0.5</sup>": "2^(0.5)",
        "the 21<sup>st</sup> and 5<sup>†</sup>": "the 21st and 5†",
        "<sup>14</sup>C": "¹⁴C",
        "7<span style='vertical-align: 0.4em'>3</span>": "7³",
        "7<small>3</small>": "73",
    }
    text = printed(browser, "".join(f"<p>{PROSE[:9]} {each}</p>" for each in cases)).text
    assert re.split(r"\s*The ferry ", text)[1:] == list(cases.values())


def test_a_fraction_and_an_accent_as_tex_draws_them():
    halves = [lines("1", x=100, y=704, size=7), lines("3", x=100, y=696.5, size=7)]
    accented = r"BT /F1 10 Tf 109 700 Td [(caf) -110 (\264) 443 (e)] TJ ET"
    page = [lines("Add 2", size=10), *halves, lambda canvas: canvas.addLiteral(accented)]
    assert drawn(page).text == "Add 2 ¹⁄₃ café"


def test_struck_text_is_left_out_with_a_warning(browser):
    file = printed(browser, "<p>Pay <s>1000</s>200, and <s>do not</s> <u>sublet</u> it.</p><hr>")
    assert file.text == "Pay 200, and sublet it."
    assert file.warnings == ("Text that is struck out on page 1 is left out.",)


def test_a_footnote_does_not_cut_the_paragraph_above_it():
    note = [lines("1", y=103, size=6), lines("Paid in May.", x=76, y=100, size=8)]
    file = drawn([lines(PROSE, PROSE.lower(), y=140), *note], lines("and back."))
    assert file.text == f"¹Paid in May.\n\n{PROSE} {PROSE.lower()} and back."
    assert file.text[file.page_starts[1] :] == "and back."


def form(canvas):
    fields = canvas.acroForm
    lines("Name: ____________ of Leeds", "Smoker", "Plan", "Town", "Notes", step=30)(canvas)
    fields.textfield(name="name", value="Ann Lee", x=106, y=695, width=70, height=16)
    lines("yes", x=170, y=670)(canvas)
    lines("no", x=230, y=670)(canvas)
    fields.checkbox(name="yes", checked=False, x=150, y=667, size=12)
    fields.checkbox(name="no", checked=True, x=210, y=667, size=12)
    for x, plan in ((150, "Gold"), (230, "Basic")):
        fields.radio(name="plan", value=plan, selected=plan == "Gold", x=x, y=637, size=12)
        lines(plan, x=x + 20, y=640)(canvas)
    towns = [("York", "1"), ("Hull", "2")]
    fields.choice(name="town", value="2", options=towns, x=150, y=605, width=70, height=16)
    fields.textfield(name="notes", value="Call first", x=72, y=500, height=30)
    fields.textfield(name="old", value="Hidden", annotationFlags="hidden", x=72, y=400, height=30)


def test_fields_and_boxes_stand_beside_their_labels():
    assert re.split(r"\n+", drawn(form).text) == [
        "Name: Ann Lee of Leeds",
        "Smoker ☐ yes ☒ no",
        "Plan ☒ Gold ☐ Basic",
        "Town Hull",
        "Notes",
        "Call first",
    ]


def test_a_field_is_read_as_it_is_shown(tmp_path):
    def draw(canvas):
        lines("Rate:")(canvas)
        canvas.acroForm.textfield(name="rate", value="5.0%", x=110, y=695, height=16)

    path = write(tmp_path / "a.pdf", draw)
    stored, count = re.subn(rb"/V \(5\.0%\)", b"/V (0.05)", path.read_bytes())
    path.write_bytes(stored)
    assert count == 1 and read_pdf(path, "a").text == "Rate: 5.0%"


def test_text_that_is_typed_over_the_page():
    def typed(canvas):
        canvas.freeTextAnnotation("Ann Lee", "/Helv 11 Tf", Rect=(130, 695, 230, 712))

    file = drawn([lines("Signed by", "on 3 May.", step=30), typed])
    assert file.text == "Signed by Ann Lee on 3 May."


def test_boxes_that_are_drawn_as_shapes(browser):
    boxes = "".join(
        f"<p><input type={kind} checked> Yes <input type={kind}> No"
        for kind in ("checkbox", "radio")
    )
    key = '<p><svg width=12 height=12><rect width=12 height=12 fill="red"/></svg> Sales'
    assert printed(browser, boxes + key).text.split() == [*["☒", "Yes", "☐", "No"] * 2, "Sales"]


@pytest.mark.parametrize(
    "feet",
    [
        ["Total due: $450", "Total due: $1200", "Total due: $75", "Total due: $9000"],
        ["Total due: $450", "Total due: $75", "Total due: $450", "Total due: $450"],
        ["Invoice 1001", "Invoice 1002", "Invoice 1003", "Invoice 1004"],
        ["Paid", "Unpaid", "Paid", "Paid"],
        ["450", "1200", "75", "9000"],
    ],
)
@pytest.mark.parametrize(("y", "size"), [(60, 11), (20, 8), (750, 11)])
def test_lines_that_differ_from_page_to_page_stay(feet, y, size):
    file = drawn(*([lines(PROSE + ".", y=400), lines(foot, y=y, size=size)] for foot in feet))
    assert [line for line in re.split(r"\n+", file.text) if PROSE not in line] == feet


@pytest.mark.parametrize("foot", ["{}", "- {} -", "Page {} of 9", "{}/9", "Acme Ltd | Page {}"])
@pytest.mark.parametrize("first", [1, 7])
def test_page_numbers_are_left_out(foot, first):
    pages = ([lines(PROSE.lower(), y=400), lines(foot.format(first + n), y=40)] for n in range(3))
    title = "Acme Ltd\n\n" * ("Acme" in foot)
    assert drawn(*pages).text == title + " ".join([PROSE.lower()] * 3)


def turned(angle, drawing):
    def draw(canvas):
        canvas.saveState()
        canvas.translate(306, 396)
        canvas.rotate(angle)
        canvas.translate(-306, -396)
        drawing(canvas)
        canvas.restoreState()

    return draw


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("rotation", [0, 90])
def test_turned_pages_are_read_in_lines(angle, rotation, tmp_path):
    text = lines(PROSE, "and back.", "", "Costs fell.", x=110, y=500, size=10)
    pdf = pypdfium2.PdfDocument(write(tmp_path / "a.pdf", turned(angle, text)))
    pdf[0].set_rotation(rotation)
    pdf.save(tmp_path / "b.pdf")
    assert read_pdf(tmp_path / "b.pdf", "b").text == f"{PROSE} and back.\n\nCosts fell."


@pytest.mark.parametrize("angle", [90, 270, 45])
def test_a_stamp_stays_out_of_the_sentence_that_it_interrupts(angle):
    stamp = turned(angle, lines("arXiv:2210.13210v1 [cs.CL]", x=150, y=670, size=20))
    file = drawn([lines(PROSE), stamp, lines(PROSE.lower(), y=686)], [lines("and back."), stamp])
    assert file.text == f"arXiv:2210.13210v1 [cs.CL]\n\n{PROSE} {PROSE.lower()} and back."


def test_headings_and_lists(browser):
    markup = f"""<h1>Report</h1><h2>1. Costs</h2><p><b>Next steps</b><p><b>Do not swim.</b>
        <ol start=9><li>{PROSE} in {PROSE}<li>Repair<ul><li>North<li>South</ul><li>Paint</ol>
        <p>Either:<ol type=a><li>Row<li>Sail</ol>"""
    assert printed(browser, markup).text == (
        "# Report\n\n## 1. Costs\n\n### Next steps\n\nDo not swim.\n\n"
        f"9. {PROSE} in {PROSE}\n10. Repair\n    - North\n    - South\n11. Paint\n\n"
        "Either:\n\n- a. Row\n- b. Sail"
    )


@pytest.mark.parametrize("start", ["12. It", "- 5 more", "2) and"])
def test_a_wrapped_line_that_starts_like_an_item_is_none(start):
    texts = [PROSE.lower(), PROSE.lower(), f"{start} {PROSE[:30]}"]
    assert drawn(lines(*texts)).text == " ".join(texts).strip()


def test_text_is_never_parsed_as_markup():
    marks = [*"*_`#>[]()<|\\~=&!+", "**", "~~", "---", "&amp;", "<b>", "](x)", "a", "b", " ", " "]
    generator = random.Random(0)
    texts = [" ".join("".join(generator.choices(marks, k=6)).split()) for _ in range(400)]
    texts = [text for text in texts if text and not text.startswith(("* ", "- "))]
    pages = (lines(*texts[at : at + 20], step=20, y=600) for at in range(0, len(texts), 20))
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(drawn(*pages).text)
    assert {token.type for token in tokens} == {"paragraph_open", "inline", "paragraph_close"}
    children = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in children} <= {"text", "softbreak"}
    assert [child.content for child in children if child.type == "text"] == texts


def test_text_that_is_no_markup_has_no_backslash():
    text = "AT&T paid 2 * 3 for file_name [1], #4 and x < y."
    assert drawn(lines(text)).text == text


def test_characters_that_a_font_does_not_name_are_marked():
    def draw(canvas):
        canvas.addLiteral(r"BT /F1 11 Tf 72 700 Td (Take 5\001g a day.) Tj ET")

    file = drawn(draw)
    assert file.text == "Take 5\ufffdg a day." and "A font on page 1" in file.warnings[0]


def repeated(samples, times, path):
    source, whole = pypdfium2.PdfDocument(samples / "report.pdf"), pypdfium2.PdfDocument.new()
    whole.import_pages(source, [0] * times)
    whole.save(path)


FAULTS = {
    "limit of 1,000,000": lambda samples, path: repeated(samples, 700, path),
    "limit of 5,000 pages": lambda _, path: write(path, *[[]] * 5001),
    "is locked": lambda samples, path: path.write_bytes((samples / "locked.pdf").read_bytes()),
    "is damaged": lambda s, path: path.write_bytes((s / "report.pdf").read_bytes()[:9000]),
    "not a PDF": lambda _, path: path.write_bytes(b""),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_file_is_refused_before_any_page_is_read(samples, tmp_path, monkeypatch, cause):
    FAULTS[cause](samples, tmp_path / "a.pdf")
    monkeypatch.setattr(reading, "runs_on", lambda _: pytest.fail("a page was read"))
    with pytest.raises(CpmiError, match=f"a.pdf: .*{cause}"):
        read_pdf(tmp_path / "a.pdf", "a.pdf")


@pytest.mark.parametrize("module", ["pypdfium2", "shapely"])
def test_a_missing_extra_is_named(samples, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(CpmiError, match=r"cpmi-fairseq\[files\]"):
        read_pdf(samples / "report.pdf", "a.pdf")
