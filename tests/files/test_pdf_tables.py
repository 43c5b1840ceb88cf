"""A table in a PDF keeps every value under its own header."""

import random

import pytest
from reportlab.platypus import SimpleDocTemplate, Table

from cpmi_fairseq.files.pdf import read_pdf
from tests.files.pdf_makers import PROSE, drawn, lines, printed

ROWS = [
    ["Site", "Income", "Spending", "Note"],
    ["Hall", "", "450", "Roof | gutter"],
    ["Pier", "1,200", "", ""],
    ["Old boat shed", "75", "9,310", "Let to the rowing club"],
    ["Car park", "", "", "Closed"],
    ["Total:", "", "9,760", ""],
]
STYLES = {
    "ruled": "td, th {border: 1px solid; padding: 4px} table {border-collapse: collapse}",
    "double rules": "table, td, th {border: 1px solid}",
    "unruled": "td, th {padding: 2px 10px}",
    "crowded": "",
    "booktabs": "td, th {padding: 0 9px} th {border-bottom: solid} table {border-block: solid}",
    "columns ruled": "td, th {border-inline: 1px solid; padding: 4px} table {border-spacing: 0}",
    "striped": "td, th {padding: 6px} tr:nth-child(even) {background: #ddd} td {text-align: right}",
}
RULES = {
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "inner": [("INNERGRID", (0, 0), (-1, -1), 0.5, "black")],
    "frame": [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEBELOW", (0, 0), (-1, 0), 1, "black")],
    "none": [],
}


def as_html(rows):
    cells = "<tr><{0}>{1}".format
    body = "".join(cells("td", "<td>".join(row)) for row in rows[1:])
    return f"<table><thead>{cells('th', '<th>'.join(rows[0]))}</thead>{body}</table>"


def as_markdown(rows):
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    texts = ("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in rows)
    return "\n".join(texts).replace("|  ", "| ")


@pytest.mark.parametrize("style", STYLES)
def test_empty_cells_keep_their_place(browser, style):
    markup = f"<style>{STYLES[style]}</style><p>{PROSE}.</p>{as_html(ROWS)}<p>{PROSE}.</p>"
    file = printed(browser, markup, print_background=True)
    assert file.text == f"{PROSE}.\n\n{as_markdown(ROWS)}\n\n{PROSE}."


@pytest.mark.parametrize("style", ["ruled", "unruled"])
@pytest.mark.parametrize("align", ["top", "middle"])
def test_cells_that_wrap(browser, style, align):
    rows = [
        ["Item", "Cost", "Why"],
        [PROSE, "4", PROSE[:50].strip()],
        ["Rope", "", "None"],
        ["Tar", "7", PROSE],
    ]
    style = f"{STYLES[style]} table {{width: 400px}} td {{vertical-align: {align}}}"
    assert printed(browser, f"<style>{style}</style>{as_html(rows)}").text == as_markdown(rows)


@pytest.mark.parametrize("style", ["ruled", "unruled"])
@pytest.mark.parametrize("header", ["table-header-group", "table-row-group"])
def test_a_table_goes_on_over_pages(browser, style, header):
    rows = [ROWS[0], *([f"Site {n}", "" if n > 20 else "5", str(n), "Open"] for n in range(70))]
    style = f"{STYLES[style]} thead {{display: {header}}}"
    file = printed(browser, f"<style>{style}</style>{as_html(rows)}", display_header_footer=True)
    assert file.text == as_markdown(rows) and file.text[file.page_starts[1] :].startswith("| Site ")


@pytest.mark.parametrize("style", ["ruled", "booktabs"])
def test_a_header_over_several_columns_is_given_to_each(browser, style):
    markup = """<table><tr><td><th colspan=2>Income<th colspan=2>Spending
        <tr><th>Site<th>2022<th>2023<th>2022<th>2023<tr><td>Hall<td>1<td><td>3<td>4
        <tr><td>Pier<td>5<td>6<td><td>8</table>"""
    header = ["Site", "Income 2022", "Income 2023", "Spending 2022", "Spending 2023"]
    rows = [header, ["Hall", "1", "", "3", "4"], ["Pier", "5", "6", "", "8"]]
    assert printed(browser, f"<style>{STYLES[style]}</style>{markup}").text == as_markdown(rows)


def test_a_cell_over_several_rows_is_given_to_each(browser):
    markup = "<table><tr><th>Site<th>Cost<tr><td rowspan=2>Hall<td>1<tr><td>2</table>"
    rows = [["Site", "Cost"], ["Hall", "1"], ["Hall", "2"]]
    assert printed(browser, f"<style>{STYLES['ruled']}</style>{markup}").text == as_markdown(rows)


@pytest.mark.parametrize("step", [12, 30])
def test_rows_at_a_page_s_edge_are_no_running_titles(step):
    rows = [["Site", "Boats"], *([f"Quay {n}", str(1 + n // 4)] for n in range(11))]
    pages = [
        [
            lines(cell, x=72 + 100 * column, y=30 + step * (3 - at), size=9)
            for at, row in enumerate(rows[start : start + 4])
            for column, cell in enumerate(row)
        ]
        for start in (0, 4, 8)
    ]
    text = drawn([lines(PROSE, PROSE.lower(), PROSE.lower()), *pages[0]], *pages[1:]).text
    assert text.endswith(f"\n\n{as_markdown(rows)}")


def test_a_table_that_is_drawn_column_by_column():
    rows = [["Site", "Cost"], ["Hall", "450"], ["Pier", "75"]]
    columns = [lines(*column, x=72 + 100 * at) for at, column in enumerate(zip(*rows, strict=True))]
    assert drawn(columns).text == as_markdown(rows)


@pytest.mark.parametrize("rules", RULES)
def test_random_tables(tmp_path, rules):
    generator = random.Random(0)
    for _ in range(25):
        width = generator.randint(3, 6)
        rows = [["Site", *(f"Sum {letter}" for letter in "ABCDE"[: width - 1])]]
        for number in range(generator.randint(3, 8)):
            values = [
                f"{generator.randrange(10 ** generator.randint(1, 6)):,}" for _ in rows[0][1:]
            ]
            values[generator.randrange(width - 1)] = ""
            rows.append([f"Quay {number}", *values])
        style = [
            *RULES[rules],
            ("ALIGN", (1, 1), (-1, -1), generator.choice(["LEFT", "RIGHT", "CENTER"])),
        ]
        table = Table(rows, generator.choice([None, 75]), style=style)
        SimpleDocTemplate(str(tmp_path / "a.pdf")).build([table])
        assert read_pdf(tmp_path / "a.pdf", "a").text == as_markdown(rows)


def test_labels_and_a_frame_make_no_table():
    def frame(canvas):
        canvas.rect(60, 600, 400, 130)

    page = [
        frame,
        *(lines(text, x=x, y=y) for y in (700, 686) for x, text in ((72, "Name:"), (200, "Ann"))),
    ]
    assert drawn(page).text.split() == ["Name:", "Ann"] * 2
