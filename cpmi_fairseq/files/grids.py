"""The tables of Word files and web pages, with their merged cells, as plain grids."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.files.markdown_writer import Content, Paragraph, PipeTable


@dataclass(eq=False)
class GridCell:
    """A cell that spans `columns` and `rows`."""

    blocks: list[Content]
    columns: int = 1
    rows: int = 1
    is_header: bool = False

    @cached_property
    def text(self) -> str:
        """The cell on one line. Semicolons keep its paragraphs and its numbers apart."""
        parts = [part for block in self.blocks for part in _parts_of(block)]
        ended = [part if part[-1] in ".,;:!?" else f"{part};" for part in parts[:-1]]
        return re.sub(r"(?<=\d)\n(?![^\W\d])", "; ", " ".join(ended + parts[-1:])).replace(
            "\n", " "
        )


class Grids:
    """Lays out one file's tables. Merged cells multiply text, so it counts toward the limit."""

    def __init__(self, name: object) -> None:
        self._name = name
        self._room = 2 * MAX_DOCUMENT_CHARACTERS

    def blocks(self, rows: list[list[GridCell]], depth: int = 0) -> list[Content]:
        """A table, or its cells' own blocks if it only lays out the page."""
        grid = [row for row in self._placed(rows) if any(cell.blocks for cell in row)]
        # A row of one cell above or below the others is a title or a note.
        inner = [index for index, row in enumerate(grid) if len(set(row)) > 1]
        body = grid[inner[0] : inner[-1] + 1] if inner else []
        if not body or _is_layout(body):
            return _contents(grid)
        self._spend(sum(len(cell.text) for row in body for cell in row))
        table = PipeTable(_with_one_header(body), depth)
        return [*_contents(grid[: inner[0]]), table, *_contents(grid[inner[-1] + 1 :])]

    def _placed(self, rows: list[list[GridCell]]) -> list[list[GridCell]]:
        """Rows of equal length, in which a merged cell stands in each place that it covers."""
        places: list[dict[int, GridCell]] = [{} for _ in rows]
        for index, row in enumerate(rows):
            column = 0
            for cell in row:
                while column in places[index]:
                    column += 1
                for covered in places[index : index + cell.rows]:
                    self._spend(cell.columns)
                    covered.update(dict.fromkeys(range(column, column + cell.columns), cell))
        width = max((max(row, default=-1) + 1 for row in places), default=0)
        self._spend(width * len(places) - sum(map(len, places)))
        return [[row.get(column) or GridCell([]) for column in range(width)] for row in places]

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise too_long(self._name)


def _parts_of(block: Content) -> list[str]:
    if isinstance(block, Paragraph):
        return [block.labelled_text]
    return [", ".join(cell or "–" for cell in row) for row in block.rows if any(row)]


def _contents(grid: list[list[GridCell]]) -> list[Content]:
    cells = dict.fromkeys(cell for row in grid for cell in row)
    return [block for cell in cells for block in cell.blocks]


def _is_layout(grid: list[list[GridCell]]) -> bool:
    """Whether cells hold whole sections of a page, and not values."""
    if any(cell.is_header for cell in grid[0]):
        return False
    long_cells = [row for row in grid if any(len(cell.blocks) > 1 for cell in row)]
    has_heading = any(
        isinstance(each, Paragraph) and each.heading for each in _contents(long_cells)
    )
    return bool(long_cells) and (len(grid) == 1 or has_heading)


def _with_one_header(grid: list[list[GridCell]]) -> list[list[str]]:
    """Markdown has one header row, so several are joined, column by column."""
    is_header = [all(cell.is_header or not cell.blocks for cell in row) for row in grid]
    count = is_header.index(False) if False in is_header else 1
    if not count and not all(row[0].is_header for row in grid):
        has_groups = any(cell.columns > 1 for cell in grid[0])
        count = max(cell.rows for cell in grid[0]) if has_groups else 1
    header = [
        " ".join(cell.text for cell, _ in groupby(row[column] for row in grid[:count]) if cell.text)
        for column in range(len(grid[0]))
    ]
    return [header, *([cell.text for cell in row] for row in grid[count:])]
