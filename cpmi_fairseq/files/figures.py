"""A CSV file or a workbook as one source, of figures: its tables in Markdown."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.grids import GridCell, Grids
from cpmi_fairseq.files.libraries import reading_as
from cpmi_fairseq.files.lines import read_document_text
from cpmi_fairseq.files.markdown_writer import Content, markdown_of, paragraphs
from cpmi_fairseq.files.workbooks import shown_sheets


def read_csv_figures(path: Path, name: object) -> SourceFile:
    text = read_document_text(path, name)
    csv.field_size_limit(2 * MAX_DOCUMENT_CHARACTERS)
    with reading_as("a table", name):
        readings = [list(csv.reader(io.StringIO(text), delimiter=each)) for each in "\t;,|"]
    rows = max(readings, key=_rows_of_one_width)
    cells = ([GridCell(paragraphs(cell)) for cell in row] for row in rows)
    return SourceFile(markdown_of(_tables(cells, Grids(name))), is_markdown=True)


def read_workbook_figures(path: Path, name: object) -> SourceFile:
    """Each visible sheet stands under its name, with its values as they are shown."""
    grids, contents = Grids(name), list[Content]()
    for title, rows in shown_sheets(path, name):
        cells = ([GridCell(paragraphs(text), *size) for text, size in row] for row in rows)
        if tables := _tables(cells, grids):
            contents += [*paragraphs(title, heading=1), *tables]
    return SourceFile(markdown_of(contents), is_markdown=True)


def _rows_of_one_width(rows: list[list[str]]) -> int:
    """The right separator gives the most rows that have one number of cells, above one."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _tables(rows: Iterable[list[GridCell]], grids: Grids) -> list[Content]:
    """An empty row ends a table if a title or a header follows it, with no figure but years."""
    tables: list[list[list[GridCell]]] = [[]]
    for before, row in itertools.pairwise(itertools.chain([[]], rows)):
        if not _is_filled(before) and _is_filled(row) and not any(map(_is_figure, row)):
            tables.append([])
        tables[-1].append(row)
    return [content for table in tables for content in grids.blocks(table)]


def _is_filled(row: list[GridCell]) -> bool:
    return any(cell.blocks for cell in row)


def _is_figure(cell: GridCell) -> bool:
    is_year = len(cell.text) == 4 and cell.text.startswith(("19", "20"))
    return not is_year and any(map(str.isdigit, cell.text)) and not cell.text[0].isalpha()
