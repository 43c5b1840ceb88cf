"""Tables with few rules or none, found by phrases that stand under one another."""

from bisect import insort
from dataclasses import dataclass, replace
from itertools import chain, combinations, groupby, pairwise

from cpmi_fairseq.files.pdf.geometry import Phrase, PrintedLine, text_of
from cpmi_fairseq.files.pdf.joining import join_wrapped
from cpmi_fairseq.files.pdf.lines import FIGURE, has_columns, is_evenly_spaced, is_prose

# A band is the lines that stand side by side: a row whose cells may each wrap.
Band = list[PrintedLine]


_TALLEST_ROW = 12  # In sizes of type. Whatever is taller is a column of the page.
_MOST_PHRASES = 100  # In one row. More are the labels of a map or a plot.
_WIDEST_STEP = 3.2


@dataclass
class AlignedColumn:
    left: float
    right: float
    rows: set[int]

    def take(self, other: "AlignedColumn") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.rows |= other.rows


def with_aligned_tables(lines: list[PrintedLine]) -> list[PrintedLine]:
    bands = [row for band in _bands(lines) for row in _rows_of_figures(band)]
    result: list[PrintedLine] = []
    start = 0
    while start < len(bands):
        end = _table_end(bands, start)
        table = _table(bands[start:end])
        if not table and end - start <= _TALLEST_ROW:  # A table may start at a later band.
            end = start + 1
        result += table or chain.from_iterable(bands[start:end])
        start = end
    return result


def _bands(lines: list[PrintedLine]) -> list[Band]:
    bands: list[Band] = []
    for line in lines:
        band = [line]
        last = bands[-1][-1] if bands else line
        if (
            line.left > last.phrases[-1][-1].right
            and last.baseline - line.baseline < _TALLEST_ROW * line.size
        ):
            while bands and _is_beside(bands[-1], line):
                band = bands.pop() + band
        elif (
            bands
            and len(bands[-1]) > 1
            and _is_beside(bands[-1], line)
            and line.baseline > last.baseline
        ):
            band = bands.pop() + band
        bands.append(band)
    return bands


def _is_beside(band: Band, line: PrintedLine) -> bool:
    drop = max(each.baseline for each in band) - line.baseline
    is_near = -0.8 * line.size < drop < _TALLEST_ROW * line.size
    is_free = len(band) <= _MOST_PHRASES and not (line.cells or band[0].cells)
    return is_near and is_free and band[0].page == line.page


def _rows_of_figures(band: Band) -> list[Band]:
    """The band cut into rows if it has figures under one another, since a figure does not wrap."""
    figures = [line for line in band if FIGURE.fullmatch(line.text)]
    if len({round(line.baseline) for line in figures}) < max(
        2, len({round(line.baseline) for line in band}) - 1
    ):
        return [band]
    ordered = sorted(band, key=lambda line: (round(line.baseline), line.left))
    return [list(row) for _, row in groupby(ordered, lambda line: round(line.baseline))]


def _phrases(band: Band) -> list[Phrase]:
    return [phrase for line in band for phrase in line.phrases]


def _span(phrase: Phrase) -> tuple[float, float]:
    return min(word.left for word in phrase), max(word.right for word in phrase)


def _under(phrase: Phrase, columns: list[AlignedColumn]) -> list[int]:
    left, right = _span(phrase)
    return [at for at, column in enumerate(columns) if left < column.right and column.left < right]


def _widen(columns: list[AlignedColumn], band: Band, row: int = 0) -> list[AlignedColumn]:
    """Add the band's phrases to the columns. A phrase over two columns of one row is left out."""
    for phrase in _phrases(band):
        under = [columns[at] for at in _under(phrase, columns)]
        if not under:
            insort(columns, AlignedColumn(*_span(phrase), {row}), key=lambda column: column.left)
        elif all(one.rows.isdisjoint(other.rows) for one, other in combinations(under, 2)):
            under[0].take(AlignedColumn(*_span(phrase), {row}))
            for column in under[1:]:
                under[0].take(column)
                columns.remove(column)
    return columns


def _width(band: Band) -> int:
    return 0 if band[0].cells or len(_phrases(band)) > _MOST_PHRASES else len(_widen([], band))


def _is_labelled(band: Band) -> bool:
    return len(band) == 1 and len(band[0].phrases) == 2 and not has_columns(band[0])


def _table_end(bands: list[Band], start: int) -> int:
    is_entry = any(word.is_entry for line in bands[start] for word in line.words)
    if _width(bands[start]) < 2 or _is_labelled(bands[start]) or is_entry:
        return start + 1
    end, columns = start + 1, _widen([], bands[start], start)
    for at in range(start + 1, len(bands)):
        above, band = bands[at - 1], bands[at]
        line, width = band[0], _width(band)
        step = (
            min(each.baseline for each in band) - max(each.baseline for each in above)
        ) / line.size
        places = [_under(phrase, columns) for phrase in _phrases(band)]
        spans = any(len(each) > 1 for each in places)
        if line.page != above[0].page or step < 0:
            has_own_header = line.is_bold and line.text != bands[start][0].text
            is_next = line.page == above[0].page + 1 and not line.is_aside
            goes_on = is_next and all(places) and not (spans or has_own_header)
        else:
            must_fit = width == 1 or _is_labelled(band)
            is_alike = width == len(columns) and all(places) and line.size == above[0].size
            goes_on = step < _WIDEST_STEP + is_alike and not (must_fit and spans)
            goes_on &= not _is_labelled(band) or (len(columns) > 2 and places[0] != places[1])
        is_long = width == 1 and line.right - line.left > 0.55 * line.paper.width
        is_heading = line.size > 1.15 * above[0].size
        if not (goes_on and width) or is_long or is_heading or at - end > _TALLEST_ROW:
            break
        if width > 1:
            columns = _widen([] if width > len(columns) else columns, band, at)
        is_inner = places[0] and (places[0][0] > 0 or _wraps(above, band, columns))
        if width > 1 or (at == end and is_inner and step < 2):
            end = at + 1
    return end


def _wraps(above: Band, band: Band, columns: list[AlignedColumn]) -> bool:
    """Whether the band's first line goes on with the cell that was drawn just before it."""
    last, line = above[-1], band[0]
    under = _under(line.phrases[0], columns)
    is_close = last.page == line.page and 0 < line.baseline - last.baseline < 1.6 * line.size
    is_same_cell = under == _under(last.phrases[-1], columns)
    if is_same_cell and under != [0] and not FIGURE.fullmatch(line.text):
        return is_close and _width(band) == 1
    is_lower_case = line.text[0].islower() and not _phrases(above)[0][0].text[0].islower()
    has_figures = any(FIGURE.fullmatch(text_of(phrase)) for phrase in _phrases(band))
    return is_close and is_lower_case and (is_same_cell or not has_figures)


def _table(bands: list[Band]) -> list[PrintedLine]:
    widths = [_width(band) for band in bands]
    gapped = [band for band, width in zip(bands, widths, strict=True) if width > 1]
    if len(gapped) < 2 or _are_loose_lines(gapped):
        return []
    columns: list[AlignedColumn] = []
    for at in sorted(range(len(bands)), key=lambda at: -widths[at]):
        _widen(columns, bands[at], at)
    if not any(FIGURE.fullmatch(text_of(phrase)) for phrase in _phrases(bands[0])[1:]):
        _join_headers_to_values(columns)
    rows = [list(bands[0])]
    for band in bands[1:]:
        if _wraps(rows[-1], band, columns):
            rows[-1] += band
        else:
            rows.append(list(band))
    texts = [_cells(row, columns) for row in rows]
    if len(rows) > 2 and (groups := _groups(rows[0], columns)) and all(texts[1][1:]):
        texts[:2] = [[f"{a} {b}".strip() for a, b in zip(groups, texts[1], strict=True)]]
        rows[:2] = [rows[0] + rows[1]]

    shared = sum(sum(map(bool, column)) > 1 for column in zip(*texts, strict=True))
    if shared < max(2, len(texts[0]) / 2):
        return []
    return [
        replace(row[0], phrases=_phrases(row), cells=tuple(cells), starts_table=not at)
        for at, (row, cells) in enumerate(zip(rows, texts, strict=True))
    ]


def _are_loose_lines(bands: list[Band]) -> bool:
    """Whether these are justified lines of prose, whose wide spaces line up by chance."""
    lines = list(chain.from_iterable(bands))
    return not any(FIGURE.fullmatch(line.words[-1].text) for line in lines[1:]) and all(
        abs(line.right - lines[0].right) < 1
        and (is_prose(line.words) or is_evenly_spaced(line.words))
        for line in lines
    )


def _groups(row: Band, columns: list[AlignedColumn]) -> list[str]:
    """The title over each column, if the row holds titles that each cover several columns."""
    titles = [""] * len(columns)
    phrases = _phrases(row)
    if _under(phrases[0], columns) == [0]:
        titles[0] = text_of(phrases.pop(0))
    if not 0 < 2 * len(phrases) < len(columns):
        return []
    for phrase in phrases:
        left, right = _span(phrase)
        # Equal groups are the rule. Otherwise a title covers what it is printed over.
        size, rest = divmod(len(columns) - 1, len(phrases))
        start = 1 + size * phrases.index(phrase)
        fits = (
            not rest and columns[start].left < (left + right) / 2 < columns[start + size - 1].right
        )
        covered = range(start, start + size) if fits else _under(phrase, columns)
        if not covered or any(titles[at] for at in covered):
            return []
        for at in covered:
            titles[at] = text_of(phrase)
    return titles


def _cells(row: Band, columns: list[AlignedColumn]) -> list[str]:
    cells: list[list[str]] = [[] for _ in columns]
    for phrase in _phrases(row):
        under = _under(phrase, columns) or [0]
        # A figure that stands close to its neighbour still belongs to the column that it is in.
        is_crowded = len(under) > 1 and FIGURE.fullmatch(phrase[-1].text)
        at = under[0]
        for part in [[word] for word in phrase] if is_crowded else [phrase]:
            at = (_under(part, columns) or [at])[0]
            cells[at].append(text_of(part))
    return [join_wrapped(parts) for parts in cells]


def _join_headers_to_values(columns: list[AlignedColumn]) -> None:
    """Merge a header that is set to the left with values that are too far right to be under it."""
    for column, following in list(pairwise(columns))[::-1]:
        if 0 in column.rows and column.rows.isdisjoint(following.rows):
            column.take(following)
            columns.remove(following)
