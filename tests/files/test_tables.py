"""The same table as JSON, a workbook, Parquet, or packed."""

import gzip
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from cpmi_fairseq import CpmiError, Document
from cpmi_fairseq.files.spreadsheet import csv_lines

ROWS = [
    {
        "ID": 101,
        "Text": "The river rose, and the café closed.\nIt opened again on Monday.",
        "Summary": "The café closed.",
    },
    {"ID": 102, "Text": 'He said "no" twice.', "Summary": "He refused."},
]
EXPECTED = [Document(str(row["ID"]), row["Text"], row["Summary"]) for row in ROWS]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "name", ["tickets.csv", "tickets.xlsx", "array.json", "lines.json", "a.jsonl", "a.parquet"]
)
def test_every_layout_gives_the_same_documents(read, samples, tmp_path, name, packed):
    (tmp_path / "array.json").write_text(json.dumps(ROWS, indent=2), encoding="utf-8-sig")
    (tmp_path / "lines.json").write_text(LINES)
    (tmp_path / "a.jsonl").write_text(LINES)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    content = ((samples if "tickets" in name else tmp_path) / name).read_bytes()
    if packed:
        name, content = f"{name}.gz", gzip.compress(content)
    assert read(name, content) == EXPECTED


def test_two_sheets_that_could_be_meant(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    for title in ("May", "June"):
        sheet = book.create_sheet(title)
        sheet.append(["text"])
        sheet.append([f"In {title}._x000D_\nMore."])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(CpmiError, match="'May' or 'June'; choose one with --sheet"):
        read("a.xlsx")
    assert read("a.xlsx", sheet="june") == [Document("0", "In June.\nMore.")]
    with pytest.raises(CpmiError, match=r"no column named body .*'text'"):
        read("a.xlsx", document="body")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"text": "a"}, "b"]', "item 2: expected a JSON object"),
        ("a.json", '[{"text": "a"},', "not JSON"),
        ("a.json", '{"data": []}', "no column named document.*'data'"),
        ("a.xlsx", "id,text\n", "not an Excel workbook"),
        ("a.parquet", "PAR1", "not a Parquet file"),
        ("a.csv.gz", "id,text\n", "not a gzip file"),
    ],
)
def test_a_faulty_table_is_named_with_the_cause(read, name, content, message):
    with pytest.raises(CpmiError, match=f"{name}.*{message}"):
        read(name, content)


def test_a_written_table_is_read_back_unless_a_cell_had_to_be_cut(read):
    assert read("a.csv", csv_lines({"id": "a", "document": "b; c"}, True)) == [
        Document("a", "b; c")
    ]
    written = csv_lines({"id": "a", "document": "😀" * 20_000}, with_header=True)
    assert len(written.split('"')[-2].encode("utf-16-le")) <= 2 * 32_767
    with pytest.raises(CpmiError, match="was cut to fit"):
        read("a.csv", written)
