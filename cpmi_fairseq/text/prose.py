"""Markdown as the plain prose that a summarizer was trained on."""

from collections import defaultdict

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.core.source_files import SEPARATOR
from cpmi_fairseq.text.blocks import Block, blocks
from cpmi_fairseq.text.statements import statement


def prose_of(document: Document) -> str:
    """What a summarizer reads. Plain text is left exactly as it is."""
    texts = (as_prose(file.text) if file.is_markdown else file.text for file in document.files)
    return SEPARATOR.join(texts) if document.files else document.text


@recent(32)  # A long document is asked for once for each of its parts.
def as_prose(markdown: str) -> str:
    """One line a block, without marks, and a blank line after a heading, paragraph, list or table.

    An item keeps its number. A table's row is written out with its columns' names.
    """
    found = [block for block in blocks(markdown) if block.kind != "rule"]
    rows: dict[Block, list[Block]] = defaultdict(list)
    for block in found:
        if block.kind == "row" and block.parent and block.parent.kind == "header":
            rows[block.parent].append(block)
    parts: list[str] = []
    before: Block | None = None
    for block in found:
        line = _unsaid(block, rows[block]) if block in rows else statement(block)
        if not line:
            continue
        if block.kind == "row" and line[-1] not in ".!?":
            line += "."
        if before:
            parts.append("\n" if _is_close(markdown, before, block) else "\n\n")
        parts.append(f"{block.label} {line}".lstrip())
        before = block
    return "".join(parts)


def _unsaid(header: Block, rows: list[Block]) -> str:
    """The names of the columns that are empty in every row, since no row will say them."""
    filled = {cell.column for row in rows for cell in row.cells if cell.text}
    return statement(header, [cell for cell in header.cells if cell.column not in filled])


def _is_close(markdown: str, before: Block, block: Block) -> bool:
    """Whether no blank line parts two blocks: in one list or table, or on neighbouring lines."""
    if "heading" in (before.kind, block.kind):
        return False
    if "item" in (before.kind, block.kind):
        return before.kind == block.kind
    return markdown.count("\n", before.end, block.start) == 1
