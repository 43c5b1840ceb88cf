"""The passages of a source: short stretches of its text, each with what it must be read with."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.text.blocks import Block, Cell
from cpmi_fairseq.text.cohesion import early_pronoun
from cpmi_fairseq.text.markup import plain_line, without_markup
from cpmi_fairseq.text.segments import Segment
from cpmi_fairseq.text.statements import statement
from cpmi_fairseq.text.subjects import SPEAKS_OF_ITSELF, mentioned
from cpmi_fairseq.text.words import normalize

_MOST_PASSAGE_CHARACTERS = 400
_MOST_PARENTS, _MOST_PARENT_CHARACTERS = 3, 200


@dataclass(frozen=True)
class Passage:
    """A sentence, a table's row, a JSON value, or a part of a very long one of these.

    `sentence` and `file` are places in the source's lists. `said` is it as plain text: a row with
    its columns' names and units, or a value with its keys. A model reads that normalized, as
    `plain`, and `context` before it, the outermost first: its heading, a list's lead-in and outer
    items, a table's caption, a record's name. `title` is its document's, and is empty unless the
    source has several.
    """

    span: Span
    sentence: int
    speaker: str
    said: str
    plain: str
    context: tuple[str, ...] = ()
    title: str = ""
    file: int = 0


def passages_of(sentences: Sequence[Segment], first: int, file: int, title: str) -> list[Passage]:
    """The passages of one file. `first` is the place of its first sentence in the source."""
    found = []
    # A block is a parent by its last sentence, and always comes before those that hang from it.
    as_parent: dict[Block, str] = {}
    for index, sentence in enumerate(sentences, first):
        block = sentence.block
        assert block
        if block.kind == "rule":
            continue
        context = tuple(_context(block, as_parent))
        for span, text in _parts(sentence, block):
            if plain := normalize(text):
                said = sentence.speaker, " ".join(text.split()), plain
                found.append(Passage(span, index, *said, context, title, file))
                as_parent[block] = plain
    return found


def speaking_of(
    names: set[tuple[str, ...]], own: tuple[str, ...], passages: Sequence[Passage]
) -> list[bool]:
    """Which passages of a file about `own` speak of one of `names`."""
    others = [tuple(term for term in name if term not in own) or name for name in names]
    found: list[bool] = []
    balance = 0
    for passage in passages:
        text = " ".join([*passage.context, passage.plain])
        is_named = any(mentioned(name, text) for name in others)
        is_own = bool(mentioned(own, passage.plain) or SPEAKS_OF_ITSELF.search(text))
        balance += is_named - is_own
        goes_on = bool(found and found[-1] and not is_own and early_pronoun(passage.plain))
        found.append(is_named or goes_on)
    # A file that speaks of them more than of its own subject is about them as well.
    return [True] * len(found) if balance > 1 else found


def unread_context(passage: Passage, before: Passage | None) -> Iterator[str]:
    """The passage's title and context, less what the passage before it has just said."""
    is_same_file = before is not None and before.file == passage.file
    said = {before.title, *before.context, before.plain} if before and is_same_file else set()
    for text in dict.fromkeys([passage.title, *passage.context]):
        if text and text not in said and text != passage.plain:
            yield text if text[-1] in ":.!?,;" else f"{text}:"


def _context(block: Block, as_parent: dict[Block, str]) -> Iterator[str]:
    """The block's nearest heading, and all below that which it hangs from."""
    heading = block.parent and block.parent.heading
    nearest = [each for each in block.parents if each.kind not in ("header", "heading")]
    for parent in [*filter(None, [heading]), *nearest[-_MOST_PARENTS:]]:
        text = normalize(parent.label) if parent.kind == "record" else as_parent.get(parent, "")
        if len(text) > _MOST_PARENT_CHARACTERS:
            text = text[-_MOST_PARENT_CHARACTERS:].partition(" ")[2]
        if text:
            yield text


def _parts(sentence: Segment, block: Block) -> Iterator[tuple[Span, str]]:
    """Each passage's place in the source, and its text as a model is to read it."""
    if not block.cells:
        for span in _pieces(sentence.text, sentence.start):
            yield span, span.text if block.kind == "code" else without_markup(span.text)
    elif len(whole := statement(block)) <= _MOST_PASSAGE_CHARACTERS:
        yield Span(sentence.text, sentence.start, sentence.end), whole
    else:
        for cell in (cell for cell in block.cells if plain_line(cell.text)):
            for span in _pieces(cell.text, cell.start):
                yield span, statement(block, [Cell(span.text, span.start, cell.column)])


def _pieces(text: str, start: int) -> Iterator[Span]:
    """Even parts, cut between words where there are any."""
    size = len(text) // math.ceil(len(text) / _MOST_PASSAGE_CHARACTERS)
    if size == len(text):
        yield Span(text, start, start + len(text))
        return
    for part in re.finditer(rf"(?s)\S.{{0,{size + 20}}}(?<=\S)(?!\S)|\S{{1,{size}}}", text):
        yield Span(part[0], start + part.start(), start + part.end())
