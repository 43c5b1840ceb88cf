"""A table's row written out as a sentence, and dealt out among the row's own words."""

import bisect
from dataclasses import replace

from cpmi_fairseq.text.blocks import Block
from cpmi_fairseq.text.citations import without_citations
from cpmi_fairseq.text.markup import without_markup
from cpmi_fairseq.text.segments import WORD
from cpmi_fairseq.text.statements import statement

# A unit from the header, such as "million tonnes", is no longer than this.
_MOST_UNIT_WORDS = 2
# A cell's word follows within this many words, which are its column's name.
_REACH = 70


def row_words(row: Block) -> list[str]:
    """One entry for each word of the row. A cell's first word holds its column's name."""
    cells = [cell._replace(text=" ".join(cell.text.split())) for cell in row.cells]
    cells = [cell._replace(text=without_citations(cell.text)) for cell in cells]
    written = statement(replace(row, cells=tuple(cells))).split()
    starts = [row.start + word.start() for word in WORD.finditer(row.text)]
    dealt: list[list[str]] = [[] for _ in starts]
    done = place = 0
    for cell, cleaned in zip(row.cells, cells, strict=True):
        first = bisect.bisect_right(starts, cell.start) - 1
        plain = without_markup(cleaned.text).split(" ")
        own = [(at, word) for at, word in enumerate(plain, first) if word.strip()]
        for number, (place, word) in enumerate(own):
            end = _end_of(word, written, done, is_named=bool(cell.column and not number))
            if number == len(own) - 1:
                end = _end_of_unit(written, end)
            dealt[place] += written[done:end]
            done = end
    dealt[place] += written[done:]
    return [" ".join(words) for words in dealt]


def _end_of(word: str, written: list[str], start: int, is_named: bool) -> int:
    """The place after `word`, which may have gained a unit. A column's name ends with "is"."""
    near = range(start, min(start + _REACH, len(written)))
    holders = [at for at in near if word.strip("-+\N{MINUS SIGN}()") in written[at]]
    named = [at for at in holders if is_named and "is" in written[max(at - 2, start) : at]]
    return next(iter(named or holders), start - 1) + 1


def _end_of_unit(written: list[str], end: int) -> int:
    near = range(max(end - 1, 0), min(end + _MOST_UNIT_WORDS, len(written)))
    return next((at + 1 for at in near if written[at].endswith(",")), end)
