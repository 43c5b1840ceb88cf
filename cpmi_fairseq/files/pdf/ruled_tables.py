"""Tables whose cells are drawn: each cell is a hole in the union of the page's rules."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from cpmi_fairseq.files.pdf.geometry import Box, PrintedLine, PrintedWord
from cpmi_fairseq.files.pdf.joining import join_wrapped
from cpmi_fairseq.files.pdf.lines import has_columns

_SLACK = 1.5  # By which rules may fall short of meeting.
_MOST_CROSSINGS = 40_000  # More make a hatching or graph paper.
_MOST_WORDS_A_CELL = 300  # More make a frame around the page's text.


def with_ruled_tables(
    rows: list[list[PrintedWord]],
    rules: list[Box],
    as_line: Callable[[list[PrintedWord]], PrintedLine],
) -> list[PrintedLine]:
    """The page's lines, in which each table takes the place of the lines inside it."""
    import shapely

    words = [word for row in rows for word in row]
    row_of = [at for at, row in enumerate(rows) for _ in row]
    tables: dict[int, list[PrintedLine]] = {}
    taken: set[int] = set()
    centres = shapely.STRtree([shapely.Point(word.box.centre) for word in words] if rules else [])
    for cells in _grids(rules):
        inside = centres.query([shapely.box(*cell) for cell in cells])
        cell_of = {int(word): cells[cell] for cell, word in inside.T if word not in taken}
        parts: dict[Box, list[PrintedLine]] = defaultdict(list)
        placed = [(cell_of[at], row_of[at], words[at]) for at in sorted(cell_of)]
        for (cell, _), part in groupby(placed, lambda each: each[:2]):
            parts[cell].append(as_line([word for *_, word in part]))
        visits = sum(1 for _ in groupby(sorted(cell_of), cell_of.get))
        if _are_single_cells(parts, visits) and (table := _table(cells, parts)):
            tables[min(cell_of)] = table
            taken.update(cell_of)

    lines = []
    for (_, is_taken), group in groupby(range(len(words)), lambda at: (row_of[at], at in taken)):
        places = list(group)
        if is_taken:
            lines += [row for at in places for row in tables.get(at, ())]
        else:
            lines.append(as_line([words[at] for at in places]))
    return lines


def _grids(rules: list[Box]) -> Iterator[list[Box]]:
    import shapely

    across = {round(rule.top) for rule in rules if rule.width > rule.height}
    down = {round(rule.left) for rule in rules if rule.width < rule.height}
    if not 0 < len(across) * len(down) < _MOST_CROSSINGS:
        return
    thick = [
        shapely.box(left - _SLACK, top - _SLACK, right + _SLACK, bottom + _SLACK)
        for left, top, right, bottom in rules
    ]
    for grid in shapely.get_parts(shapely.union_all(thick)):
        # The envelope closes a table that has no rule down its sides.
        holes = (Box(*hole.bounds) for hole in shapely.get_parts(grid.envelope - grid))
        cells = [hole for hole in holes if hole.width > 3 and hole.height > 3]
        if len(cells) >= 4:
            yield cells


def _are_single_cells(parts: dict[Box, list[PrintedLine]], visits: int) -> bool:
    """Whether no hole holds several rows or columns, as it does where only some are ruled.

    `visits` counts how often the text, in the order of drawing, enters a hole. It enters a true
    cell once, but a hole with several rows once for each row.
    """
    split = sum(any(map(has_columns, lines)) for lines in parts.values())
    sizes = [sum(len(line.words) for line in lines) for lines in parts.values()]
    return (
        0 < max(sizes, default=0) < _MOST_WORDS_A_CELL
        and visits <= 1.2 * len(parts)
        and split <= 0.2 * len(parts)
    )


def _table(cells: list[Box], parts: dict[Box, list[PrintedLine]]) -> list[PrintedLine]:
    lefts, tops = _edges([cell.left for cell in cells]), _edges([cell.top for cell in cells])
    if len(parts) < 0.15 * len(cells):
        return []
    texts = [[""] * len(lefts) for _ in tops]
    lines: list[list[PrintedLine]] = [[] for _ in tops]
    header_rows = 1
    for cell in sorted(parts, key=lambda cell: (cell.top, cell.left)):
        rows = range(bisect_left(tops, cell.top - 3), bisect_left(tops, cell.bottom))
        columns = range(bisect_left(lefts, cell.left - 3), bisect_left(lefts, cell.right))
        is_group = rows[0] == 0 and 1 < len(columns) < len(lefts) and len(tops) > 2
        header_rows = max(header_rows, 1 + is_group)
        lines[rows[0]] += parts[cell]
        for row in rows:
            for column in columns if is_group else columns[:1]:
                texts[row][column] = join_wrapped([line.text for line in parts[cell]])
    if header_rows == 2:
        texts[:2] = [
            [" ".join(dict.fromkeys(pair)).strip() for pair in zip(*texts[:2], strict=True)]
        ]
        lines[:2] = [lines[0] + lines[1]]
    table = [
        replace(own[0], phrases=[line.words for line in own], cells=tuple(row))
        for own, row in zip(lines, texts, strict=True)
        if own
    ]
    if len(lefts) < 2 or not table or max(len(row.phrases) for row in table) < 2:
        return []
    return [replace(table[0], starts_table=True), *table[1:]]


def _edges(places: list[float]) -> list[float]:
    places = sorted(places)
    return [places[0], *(place for before, place in pairwise(places) if place - before > 3)]
