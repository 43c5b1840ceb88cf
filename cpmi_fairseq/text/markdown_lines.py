"""What markdown-it-py finds on each line of a text, with offsets into that text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

_OTHER_LINE_END = re.compile(r"\r(?!\n)|[\u2028\u2029]")
_OTHER_SPACE = re.compile(r"[^\S\n\t]")
_PLAIN_BULLET = re.compile(
    r"(?m)^([ \t>]*)([•◦▪‣·\N{EN DASH}\N{EM DASH}]"
    r"|(?!\d+[.)]\s)\*{0,2}\(?(?:\d\d?|[a-z]|[ivx]{2,4}(?=\)))[.)]\*{0,2})(?=[ \t]+\S)"
)
# ">50%" is no quotation, a year that ends a sentence is no item's number, and a line of tildes or
# of words after backticks opens no code.
_NO_MARKER = re.compile(
    r"(?m)(?<!>)>+(?![>\s]|\Z)|^[ \t]*\d{4,}(?=[.)])|~{3}|`{3}(?= ?[^\s`]+ +\S)"
)
# A chat model may wrap its whole answer in a fence.
_WRAPPED = re.compile(r"(?s)(\s{0,9}```(?:markdown|md|text)?)( ?\n(?:(?!```).)*\n)```(\s*)")
# Lowercased Treebank text writes "£9" as "# 9".
_POUND = re.compile(r"(?m)^[ \t]*#(?= \d)")
# The library drops what is nested past its own limit, so deeper lines are taken as text first.
_DEEPEST = 24

Role = Literal["text", "heading", "header", "row", "code", "rule", "blank"]


@dataclass
class Line:
    """`start` and `end` hold the line's content, and `margin` is where the line itself starts.

    `level` is a heading's. `item` is the number of the line that opens the list item that this
    one is in, and `outer_item` is the same for the item around that one.
    """

    margin: int
    start: int
    end: int
    role: Role = "text"
    level: int = 0
    item: int | None = None
    outer_item: int | None = None


@dataclass
class _LineRoles:
    """Gives each line the role that the parser's tokens name. `items` are the open list items."""

    text: str
    lines: list[Line]
    items: list[int] = field(default_factory=list)

    def note(self, token: Token) -> None:
        first, last = token.map or (0, 0)
        if token.type == "list_item_open":
            self.items.append(first)
        elif token.type == "list_item_close":
            self.items.pop()
        elif token.type == "heading_open":
            self._mark(first, "heading").level = int(token.tag[1])
            if last - first > 1:
                self._mark(last - 1, "rule")
        elif token.type == "inline" and self.lines[first].role == "heading":
            line = self.lines[first]
            line.start = self.text.rfind(token.content, line.start, line.end)
            line.end = line.start + len(token.content)
        elif token.type == "line":
            self._mark(first, token.meta["role"]).start = token.meta["start"]
        elif token.type == "hr":
            self._mark(first, "rule")
        elif token.type == "fence":
            for number in range(first, last):
                line = self.lines[number]
                is_fence = number == first or self.text.startswith(token.markup, line.start)
                if line.role != "blank":
                    self._mark(number, "rule" if is_fence else "code")

    def _mark(self, number: int, role: Role) -> Line:
        line = self.lines[number]
        line.role = role
        # Of "- - a", the line's item is the inner one, and the item around it has no text.
        opened = [None, None, *dict.fromkeys(self.items)]
        line.outer_item, line.item = opened[-2:]
        return line


def markdown_lines(text: str) -> list[Line]:
    """Each line of `text`, with its role. A line that holds only a quotation's marker is blank."""
    shown = _as_markdown(text)
    roles, tokens = _LineRoles(shown, list(_lines(shown))), list[Token]()
    _PARSER.block.parse(shown, _PARSER, {}, tokens)
    for token in tokens:
        roles.note(token)
    return roles.lines


def _as_markdown(text: str) -> str:
    """The text, at the same length, respelt so that Markdown reads it as plain text is meant.

    A bullet such as `•` becomes `-`, and what only looks like a marker becomes letters.
    """
    shown = _OTHER_SPACE.sub(" ", _OTHER_LINE_END.sub("\n", text))
    if wrapped := _WRAPPED.fullmatch(shown):
        shown = re.sub(r"\S", "_", wrapped[1]) + wrapped[2] + "___" + wrapped[3]
    shown = _PLAIN_BULLET.sub(lambda found: found[1] + "-".ljust(len(found[2])), shown)
    for pattern in [_NO_MARKER, _POUND] if text == text.lower() else [_NO_MARKER]:
        shown = pattern.sub(lambda found: re.sub(r"\S", "x", found[0]), shown)
    return shown


def _lines(text: str) -> Iterator[Line]:
    margin = 0
    for line in text.split("\n"):
        end = margin + len(line.rstrip())
        role: Role = "text" if line.strip("> \t") else "blank"
        yield Line(margin, end - len(line.strip()), end, role)
        margin += len(line) + 1


def _push(state: StateBlock, number: int, role: Role) -> None:
    token = state.push("line", "", 0)
    token.map = [number, number + 1]
    token.meta = {"role": role, "start": state.bMarks[number] + state.tShift[number]}
    state.line = number + 1


def _text(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """Takes one line for a paragraph, since only `blocks` can tell a wrapped line from a new one.

    It also ends a quotation at the first line without ">". The library would read on to the end
    of the paragraph, each time anew, which takes quadratic time.
    """
    if not silent:
        _push(state, first, "text")
    return True


def _too_deep(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    return state.level >= _DEEPEST and _text(state, first, last, silent)


def _underlined(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    return rules_block.lheading(state, first, min(first + 2, last), silent)


def _table(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """Takes rows whole, since the library pads short ones and cuts surplus cells off long ones."""
    if not rules_block.table(state, first, last, True):
        return False
    _push(state, first, "header")
    _push(state, first + 1, "rule")
    while (
        (row := state.line) < last
        and state.sCount[row] >= state.blkIndent
        and "|" in state.src[state.bMarks[row] : state.eMarks[row]]
    ):
        _push(state, row, "row")
    return True


def _parser() -> MarkdownIt:
    """A parser that takes no indented line for code, and hides no HTML or link definition."""
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * _DEEPEST})
    parser.disable(["code", "html_block", "reference"]).enable("table")
    rules = parser.block.ruler
    rules.at("table", _table)
    rules.at("lheading", _underlined)
    rules.at("paragraph", _text, {"alt": ["blockquote"]})
    rules.before("table", "too_deep", _too_deep)
    return parser


_PARSER = _parser()
