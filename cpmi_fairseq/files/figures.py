"""A CSV file or a workbook as one source, of figures: its tables in Markdown."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.lines import read_document_text
from cpmi_fairseq.files.markdown_writer import Content, PipeTable, markdown_of, paragraphs
from cpmi_fairseq.files.workbooks import shown_sheets

Row = list[str]

_SEPARATOR_LINE = re.compile(r'\A"?sep=.?"?\n')
# A year or a quarter may name a column. Any other cell with a digit is a figure.
_PERIOD = re.compile(r"\b(?:(?:19|20)\d\d(?:[-/–]\d{2,4})?|[QH]\d|FY ?\d+)\b")
_MOST_TITLE_ROWS = 20


def read_csv_figures(path: Path, name: object) -> SourceFile:
    text = _SEPARATOR_LINE.sub("", read_document_text(path, name, strip="\n"))
    csv.field_size_limit(2 * MAX_DOCUMENT_CHARACTERS)
    separator = max("\t;,|", key=lambda each: _rows_of_one_width(text, each))
    # In a file of tabs, quotes are often plain text.
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=separator != "\t"
    )
    try:
        contents = list(_contents(reader, name))
    except csv.Error as error:
        raise CpmiError(f"{name}, line {reader.line_num}: broken quoting ({error})") from None
    return SourceFile(markdown_of(contents), is_markdown=True)


def read_workbook_figures(path: Path, name: object) -> SourceFile:
    """Each visible sheet stands under its name, with its values as they are shown."""
    contents: list[Content] = []
    for title, rows in shown_sheets(path, name):
        if own := list(_contents(rows, name)):
            contents += [*paragraphs(title, heading=1), *own]
    return SourceFile(markdown_of(contents), is_markdown=True)


def _rows_of_one_width(text: str, separator: str) -> int:
    """The right separator gives the most rows that have one number of cells, above one."""
    widths = map(len, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    return max(Counter(width for width in widths if width > 1).values(), default=0)


def _contents(rows: Iterable[Row], name: object) -> Iterator[Content]:
    """Each table, after the titles above it. Empty rows end a table only before another header."""
    tidy = ([" ".join(cell.split()) for cell in row] for row in rows)
    tables: list[list[Row]] = []
    for is_filled, run in itertools.groupby(tidy, any):
        if is_filled:
            found = list(run)
            if tables and not _starts_a_table(found, tables[-1]):
                tables[-1] += found
            else:
                tables.append(found)
    for table in tables:
        columns = sorted(set().union(*map(_filled, table)))
        if len(columns) * len(table) > MAX_DOCUMENT_CHARACTERS:
            raise too_long(name)
        yield from _with_header(
            [[row[at] if at < len(row) else "" for at in columns] for row in table]
        )


def _with_header(table: list[Row]) -> Iterator[Content]:
    at = _header_position(table)
    titles, header, body = table[:at], table[at : at + 1], table[at + 1 :]
    if header and titles and not titles[-1][0]:
        header.insert(0, list(_spanned(titles.pop())))
    elif header and body and _has_merged_names(header[0]) and _are_names(body[0]):
        header.append(body.pop(0))
    for title in titles:
        yield from paragraphs(", ".join(dict.fromkeys(filter(None, title))))
    if header:
        names = [" ".join(dict.fromkeys(filter(None, each))) for each in zip(*header, strict=True)]
        yield PipeTable([names, *body])


def _spanned(groups: Row) -> Iterator[str]:
    """Each name of a group, repeated over the columns up to the next name."""
    name = ""
    for cell in groups:
        name = cell or name
        yield name


def _header_position(table: list[Row]) -> int:
    """The first row that names every column in use. A table of one column has only titles."""
    wide = [at for at, row in enumerate(table) if _width(row) > 1]
    uses = Counter(column for at in wide for column in _filled(table[at]))
    needed = {column for column, count in uses.items() if column and count > 1}
    for at in wide[:_MOST_TITLE_ROWS]:
        if needed <= _filled(table[at]):
            # If that is a row of data, a column has no name, and the first wide row is the header.
            is_data = any(_is_figure(cell) and not cell[0].isalpha() for cell in table[at])
            return wide[0] if is_data else at
    return wide[0] if wide else len(table)


def _starts_a_table(rows: list[Row], above: list[Row]) -> bool:
    """Whether these rows bring a header of their own, after a table that is complete."""
    at = _header_position(rows[:_MOST_TITLE_ROWS])
    if at + 1 >= len(rows) or not _are_names(rows[at]):
        return False
    last = above[-_MOST_TITLE_ROWS:]
    if len(above) <= _MOST_TITLE_ROWS:
        is_preamble = max(map(_width, last)) < min(3, _width(rows[at]))
        if is_preamble or len(above) <= _header_position(above) + 1:
            return False
    pairs = list(zip(rows[at], rows[at + 1], strict=False))[1:]
    names_figures = any(name[:1].isalpha() and _is_figure(below) for name, below in pairs)
    return names_figures or (at > 0 and rows[at] in above[:_MOST_TITLE_ROWS])


def _are_names(row: Row) -> bool:
    return not any(_is_figure(cell) or cell.lower() in ("n/a", "na", "tbc", "tbd") for cell in row)


def _has_merged_names(row: Row) -> bool:
    return any(left and left == right for left, right in itertools.pairwise(row))


def _is_figure(cell: str) -> bool:
    return any(map(str.isdigit, _PERIOD.sub("", cell)))


def _filled(row: Row) -> set[int]:
    return {at for at, cell in enumerate(row) if cell}


def _width(row: Row) -> int:
    """How many cells are filled. A title that is merged across the table counts once."""
    return len(_filled(row)) if len(set(row) - {""}) > 1 else 1
