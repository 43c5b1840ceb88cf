"""HTML as plain text that keeps its paragraphs, headings and lists."""

import re
from collections.abc import Iterator
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.libraries import library

_LINES = {"li", "tr", "dt", "dd"}
_PARAGRAPHS = {
    *("p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "table", "caption", "hr"),
    *("blockquote", "pre", "article", "section", "main", "header", "footer", "address", "figure"),
    *("figcaption", "details", "summary", "form", "fieldset", "center"),
}
# A page with NUL is refused, so these marks cannot be mistaken for its text.
_LINE_BREAK, _TYPED_BREAK, _PARAGRAPH_BREAK, _AFTER_NUMBER = "\0l", "\0t", "\0p", "\0n"
_BREAKS = re.compile(r" ?(?:\0[ltpn] ?)+")


def parse_html(markup: str, name: object) -> Any:
    if "\0" in markup:
        raise CpmiError(f"{name}: holds NUL bytes, so it is not UTF-8 text")
    html = library("lxml.html", name)
    parser = html.HTMLParser(
        encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    page = html.document_fromstring((markup.strip() or "<p>").encode(), parser)
    for fault in parser.error_log.filter_from_fatals():
        raise CpmiError(f"{name}: cannot be read to its end ({fault.message.strip()})")
    return page


def text_of(root: Any) -> str:
    """A blank line ends a heading or a paragraph, and a line break a list's item or a row."""
    text = re.sub(r"\s+", " ", "".join(_pieces(root))).replace("\xad", "")
    return _BREAKS.sub(_spelt_break, text).strip()


def _pieces(root: Any) -> Iterator[str]:
    from lxml.etree import iterwalk

    numbers: list[int | None] = [None]  # The next number of each open list, if it is numbered.
    preformatted = 0
    for event, element in iterwalk(root, events=("start", "end")):
        tag, starts = element.tag, event == "start"
        if tag in ("ul", "ol") and starts:
            first = element.get("start", "1")
            numbers.append(int(first) if tag == "ol" and first.isdecimal() else None)
        elif tag in ("ul", "ol"):
            numbers.pop()
        preformatted += (tag == "pre") * (1 if starts else -1)
        yield _break_at(element, starts)
        if tag == "li" and starts and numbers[-1] is not None:
            yield f"{numbers[-1]}. {_AFTER_NUMBER}"
            numbers[-1] += 1
        text = (element.text if starts else None if element is root else element.tail) or ""
        yield text.replace("\n", _TYPED_BREAK) if preformatted else text


def _break_at(element: Any, starts: bool) -> str:
    if element.tag in ("td", "th"):
        return " "
    if element.tag == "br":
        return _TYPED_BREAK if starts else ""
    if element.tag in _LINES:
        return _LINE_BREAK
    if element.tag not in _PARAGRAPHS:
        return ""
    # Word and its like wrap the text of every item and cell in a paragraph.
    parent = element.getparent()
    if parent.tag in ("li", "td", "th") and len(parent) == 1 and element.tag == "p":
        return ""
    return _LINE_BREAK if parent.tag == "li" else _PARAGRAPH_BREAK


def _spelt_break(marks: re.Match[str]) -> str:
    """A run of breaks is one. Two line breaks that the author typed make a blank line."""
    run = marks[0]
    if run.strip().startswith(_AFTER_NUMBER):
        return " "
    return "\n\n" if _PARAGRAPH_BREAK in run or run.count(_TYPED_BREAK) > 1 else "\n"
