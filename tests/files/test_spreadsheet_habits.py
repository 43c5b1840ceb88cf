"""Formulas, errors, merged cells, number formats and headers, as spreadsheets have them."""

import datetime
import zipfile

import openpyxl
import pytest

from cpmi_fairseq import CpmiError, Document

HEADER = ["id", "text", "summary", "notes"]
MOMENT = datetime.datetime(2024, 3, 9, 14, 5)
# A value, its number format, and what a spreadsheet shows.
SHOWN = [
    (0.08, "0%", "8%"),
    (0.12345, "0.0%", "12.3%"),
    (1200, '"$"#,##0.00', "$1,200.00"),
    (-1200.5, '"$"#,##0.00', "-$1,200.50"),
    (-1200, "#,##0_);[Red](#,##0)", "(1,200)"),
    (3.5, "#,##0.00\\ [$€-409]", "3.50 €"),
    (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1,234.50"),
    (42, "00000", "00042"),
    (42, '"INV-"0000', "INV-0042"),
    (5551234, "000\\-0000", "555-1234"),
    (2.5, "0", "3"),
    (0.5, "0.0#", "0.5"),
    (0, "#,##0", "0"),
    (-0.01, "0.0", "0.0"),
    (1500000, '0.0,,"m"', "1.5m"),
    (7, 'General" kg"', "7 kg"),
    (0.1 + 0.2, "General", "0.3"),
    (123456789012, "General", "123456789012"),
    (MOMENT, "mmm\\-yy", "Mar-24"),
    (MOMENT, "dd/mm/yyyy", "09/03/2024"),
    (MOMENT, "dddd, d mmmm yyyy", "Saturday, 9 March 2024"),
    (MOMENT, "yyyy-mm-dd hh:mm:ss", "2024-03-09 14:05:00"),
    (MOMENT.time(), "h:mm AM/PM", "2:05 PM"),
]


@pytest.fixture
def workbook(tmp_path):
    def save(*rows, merged=(), formats=(), header=HEADER):
        book = openpyxl.Workbook()
        for row in (header, *rows):
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        for number, number_format in enumerate(formats, start=2):
            for column in "AB":
                book.active[f"{column}{number}"].number_format = number_format
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def with_saved_value(path, cell):
    """The workbook, with `cell` as the XML of its formula in B2."""
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"]
    start = sheet.index(b'<c r="B2"')
    old = sheet[start : sheet.index(b"</c>", start)]
    parts["xl/worksheets/sheet1.xml"] = sheet.replace(old, cell.encode())
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["a", '="x"&"y"'], "cell B2: its formula has no saved value"),
        ([None, "=D2"], "cell B2: its formula has no saved value"),
        (["=ROW()", "One."], "cell A2: its formula has no saved value"),
        (["a", "#N/A"], "cell B2: holds the error #N/A"),
        (["a", "One.", "#REF!"], "cell C2: holds the error #REF!"),
    ],
)
def test_a_cell_without_a_text_is_named(read, workbook, row, message):
    with pytest.raises(CpmiError, match=f"a.xlsx, sheet 'Sheet', {message}"):
        read(workbook(row))


def test_a_saved_value_is_read_but_not_a_writers_placeholder(read, workbook):
    def saved(attributes, value):
        cell = f'<c r="B2"{attributes}><f>D2</f><v>{value}</v>'
        return read(with_saved_value(workbook(["a", "=D2"]), cell))

    assert saved(' t="str"', "One.") == [Document("a", "One.", "")]
    assert saved(' t="str"', "") == [Document("a", "", "")]
    with pytest.raises(CpmiError, match="cell B2: its formula has no saved value"):
        saved("", "0")


def test_faults_in_other_columns_do_not_matter(read, workbook):
    rows = ["a", "One.", "1", "#N/A"], ["b", "Two.", "2", "=1+1"]
    assert [each.text for each in read(workbook(*rows))] == ["One.", "Two."]


def test_an_error_saved_in_a_csv_file_is_named(read):
    assert read("a.csv", "text,notes\nIt said #N/A,#N/A\n") == [Document("0", "It said #N/A")]
    with pytest.raises(CpmiError, match=r"line 3: column 'text' holds .* #N/A"):
        read("a.csv", "id,text\na,One.\nb,#N/A\n")


ONE, TWO = ["a", "One.", "1"], ["b", "Two.", "2"]


@pytest.mark.parametrize(
    ("rows", "merged", "expected"),
    [
        ([ONE, [None, None, None, "note"], TWO], ["A2:A3", "B2:B3", "C2:C3"], [ONE, TWO]),
        ([ONE, ["b", None, "2"]], ["B2:B3"], [ONE, ["b", "One.", "2"]]),
        ([ONE, [None, "Two.", "2"]], ["A2:A3"], [ONE, ["a", "Two.", "2"]]),
        ([ONE, ["March"], TWO], ["A3:D3"], [ONE, TWO]),
        ([[None, None, None, "by whom"], ONE], ["A1:A2", "B1:B2", "C1:C2"], [ONE]),
    ],
)
def test_merged_cells_give_the_rows_that_a_reader_sees(read, workbook, rows, merged, expected):
    assert read(workbook(*rows, merged=merged)) == [Document(*row) for row in expected]


def test_a_text_merged_across_two_columns_is_named(read, workbook):
    with pytest.raises(CpmiError, match=r"cells B2:C2: are merged across .*'text' and 'summary'"):
        read(workbook(ONE, merged=["B2:C2"]))
    wide = workbook(
        ["One.", None, "1"], header=["text", None, "summary"], merged=["A1:B1", "A2:B2"]
    )
    assert read(wide) == [Document("0", "One.", "1")]


def test_numbers_and_dates_are_read_as_they_are_shown(read, workbook):
    formatted = workbook(*([v, v] for v, _, _ in SHOWN), formats=[f for _, f, _ in SHOWN])
    assert [(each.id, each.text) for each in read(formatted)] == [(s, s) for _, _, s in SHOWN]


def test_a_format_that_is_not_followed_gives_the_plain_value(read, workbook):
    values = [1.5, 1200, MOMENT.date()]
    path = workbook(*([each, each] for each in values), formats=["# ?/?", "0.0E+00", "mm-dd-yy"])
    assert [each.text for each in read(path)] == ["1.5", "1200", "2024-03-09"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "head",
    [
        'id,text,"Notes\n(internal)"',
        'id,text,"Notes on the\ntext"',
        '"id\n",text,notes',
        '"Export of\ntext",,\nid,text,notes',
        "Text,,\nid,text,notes",
        "Text\nid,text,notes",
        "Document,,\nExported on Monday,,\n,,\nid,text,notes",
    ],
)
def test_the_header_is_found_whole(read, head, separator, line_end):
    table = f"{head}\na,One.,x\nb,Two.,y\n".replace(",", separator).replace("\n", line_end)
    assert read("a.csv", table) == [Document("a", "One."), Document("b", "Two.")]


def test_a_name_with_a_line_break_is_chosen_with_a_space(read):
    assert read("a.csv", 'id,"Ticket\nbody"\na,One.\n', document="ticket body")[0].text == "One."


def test_a_title_is_not_taken_for_the_header(read, workbook):
    assert read(workbook(HEADER, ONE, header=["Text"], merged=["A1:D1"])) == [Document(*ONE)]
    assert read("a.csv", "Text\n\ntext\nOne.\n") == [Document("0", "One.")]
    with pytest.raises(CpmiError, match=r"no column named .*\(found 'id', 'body'\)"):
        read("a.csv", "Text,\nid,body\na,One.\n")


@pytest.mark.parametrize(
    "table", ["text\nOne.\ntext\n", ",text\n0,One.\n1,text\n", "text,\nOne.,note\ntext,\n"]
)
def test_a_lone_name_above_data_is_still_the_header(read, table):
    assert [each.text for each in read("a.csv", table)] == ["One.", "text"]


def test_group_names_units_and_totals_are_not_documents(read, workbook):
    groups = ["Details", None, None, "Values"]
    rows = [HEADER, ["", "", "", "EUR"], [*ONE, "5"], ["b", "", "", "6"], ["Total", "", "", "11"]]
    table = "".join(",".join(cell or "" for cell in row) + "\n" for row in [groups, *rows])
    expected = [Document(*ONE), Document("b", "", "")]
    assert read("a.csv", table) == read(workbook(*rows, header=groups)) == expected
    assert [each.text for each in read("a.csv", "text,notes\n,x\nOne.,y\n")] == ["", "One."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [('[\n{"text": "a"}\n]', "--input-format json"), ('{"text": "a"}\r{"text": "b"}', "CR alone")],
)
def test_json_lines_that_are_not_lines(read, content, cause):
    with pytest.raises(CpmiError, match=f"line 1: not JSON.*{cause}"):
        read("a.jsonl", content)
