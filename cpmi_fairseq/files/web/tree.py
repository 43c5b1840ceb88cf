"""A web page's bytes as a tree of elements, decoded and parsed as a browser would."""

import re
from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.libraries import library

MAX_DEPTH = 400

_NESTING_TAG = re.compile(
    r"<(/?)(div|span|section|article|blockquote|center|table|ul|ol|dl|font|b|i|em|strong)[\s>]",
    re.IGNORECASE,
)


def decode_page(raw: bytes, name: object, content_type: str | None = None) -> str:
    text: str = library("w3lib.encoding", name).html_to_unicode(content_type, raw)[1]
    if "\0" in text:
        raise CpmiError(f"{name}: holds NUL bytes, so it is not text")
    return text


def parse_page(markup: str, name: object) -> Element:
    _check_open_tags(markup, name)
    page = library("selectolax.lexbor", name).LexborHTMLParser(markup)
    page.strip_tags(["script"])
    # Far too much text is refused before the slower work of reading it.
    sheets = "".join(each.text() for each in page.css("style"))
    if _size(page.root.text()) - _size(sheets) > 2 * MAX_DOCUMENT_CHARACTERS:
        raise too_long(name)
    builder = TreeBuilder()
    _copy(page.root, builder, 0, name)
    return builder.close()


def _copy(node: Any, builder: TreeBuilder, depth: int, name: object) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep(name)
    builder.start(node.tag, {key: text or "" for key, text in node.attributes.items()})
    for child in node.iter(include_text=True):
        if child.is_text_node:
            builder.data(child.text_content)
        elif child.is_element_node:
            _copy(child, builder, depth + 1, name)
    builder.end(node.tag)


def _check_open_tags(markup: str, name: object) -> None:
    """A browser's way of parsing takes time that grows with the square of the depth."""
    still_open: Counter[str] = Counter()
    for found in _NESTING_TAG.finditer(markup):
        tag = found[2].lower()
        still_open[tag] = max(0, still_open[tag] + (-1 if found[1] else 1))
        # The allowance is for tags that end with the element around them.
        if still_open[tag] > 25 * MAX_DEPTH:
            raise _too_deep(name)


def _too_deep(name: object) -> CpmiError:
    return CpmiError(f"{name}: nests its elements past the limit of {MAX_DEPTH} levels")


def size_of(element: Element) -> int:
    """The number of characters in an element's text, spaces aside."""
    return _size("".join(element.itertext()))


def _size(text: str) -> int:
    return len(text) - sum(map(text.count, " \n\t"))
