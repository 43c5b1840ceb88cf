"""A web page as Markdown: what a browser shows of it. Nothing is fetched or run."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.grids import GridCell, Grids
from cpmi_fairseq.files.layouts import suffix_of
from cpmi_fairseq.files.libraries import reading_as, unread_warnings
from cpmi_fairseq.files.markdown_writer import Content, markdown_of, paragraphs
from cpmi_fairseq.files.packed import read_bytes
from cpmi_fairseq.files.typography import GAP, check_box, lowered, picture, raised, roman, struck
from cpmi_fairseq.files.web.furniture import furniture_of
from cpmi_fairseq.files.web.styles import PageStyles, Style
from cpmi_fairseq.files.web.tree import decode_page, parse_page, size_of
from cpmi_fairseq.files.word.equations import mathml

MAX_PAGE_BYTES = 32_000_000

_SCRIPTS = {"sup": raised, "super": raised, "sub": lowered}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_EMBEDDED = {"iframe", "frame", "object", "embed"}
_WITHOUT_OWN_TEXT = {*_EMBEDDED, "br", "img", "input", "select", "math"}
_BLOCK_DISPLAY = re.compile(r"block|flex|grid|list-item|flow-root|table(?!-cell)|-webkit-box")
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)(\w+)((?:\s[^<>]*)?)/>")
_ADDED_TEXT = re.compile(r"counters?\(|attr\(|^[\"'][^\"'\\]*[^\W_]")


def read_html(path: Path, name: object) -> SourceFile:
    raw = read_bytes(path, name, MAX_PAGE_BYTES)
    with reading_as("a web page", name):
        markup = decode_page(raw, name)
        if suffix_of(path) == ".xhtml":
            # HTML would take <script/> for the start of a script that never ends.
            markup = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", markup)
        return read_markup(markup, name)


def read_markup(markup: str, name: object) -> SourceFile:
    reader = _HtmlReader(parse_page(markup, name), name)
    text = markdown_of(reader.whole_page())
    reader.unread["characters that are not valid in its charset"] = text.count("\ufffd")
    warnings = unread_warnings(reader.unread)
    if words := GridCell(reader.left_out).text.split():
        start = textwrap.shorten(" ".join(words[:20]), 60, placeholder="…")
        size = "1 word" if len(words) == 1 else f"{len(words):,} words"
        warnings += (f"menus and the like were left out ({size}: {start})",)
    if reader.hidden_size > len(text):
        warnings += ("most of its text is hidden, and was not read",)
    return SourceFile(text, is_markdown=True, warnings=warnings)


@dataclass
class _ItemCounter:
    number: int = 1
    step: int = 1


@dataclass(frozen=True)
class _Context:
    """What an element inherits from the elements around it."""

    heading: int = 0
    depth: int = 0
    is_visible: bool = True
    keeps_lines: bool = False
    in_script: bool = False
    boxes: str = ""  # The display of the parent, if it makes a box of each child.
    list_style: str = "disc"
    items: _ItemCounter = field(default_factory=_ItemCounter)
    rows: list[list[GridCell]] | None = None


class _HtmlReader:
    def __init__(self, root: Element, name: object) -> None:
        self._styles, self._grids = PageStyles(root, name), Grids(name)
        self._furniture = furniture_of(root)
        # A reader opens these with a click, as with <details>.
        openers = (each for each in root.iter() if "aria-expanded" in each.attrib)
        self._panels = {
            panel for each in openers for panel in each.get("aria-controls", "").split()
        }
        self._blocks: list[Content] = []
        self._pieces: list[str] = []
        self._label: str | None = None
        self.left_out: list[Content] = []
        self.hidden_size = 0
        self.unread: Counter[str] = Counter()

    def whole_page(self) -> list[Content]:
        self._read(self._styles.root, _Context())
        return self._blocks

    def _read(self, node: Any, outer: _Context) -> None:
        element, style = node.etree_element, self._styles.style_of(node)
        if self._is_always_shown(element):
            style |= {"display": "block", "visibility": "visible"}
        if style.get("display") == "none":
            self.unread["embedded pages and objects"] += "shadowrootmode" in element.attrib
            self.hidden_size += 0 if element.tag in ("head", "style", "defs") else size_of(element)
            return
        if _ADDED_TEXT.search(style.get("content", "")):
            self.unread["labels that its style sheet adds"] += 1
        inner = _inherited(element, style, outer)
        with self._opened(element, style, outer, inner):
            if element.tag == "del" or "line-through" in style.get("text-decoration", ""):
                self._pieces.append(struck("".join(element.itertext())))
                return
            if element.tag in _WITHOUT_OWN_TEXT:
                self.unread["embedded pages and objects"] += element.tag in _EMBEDDED
                self._pieces.append(_shown_for(element) if inner.is_visible else GAP)
                return
            self._write(element.text, inner)
            for child in node.iter_children():
                self._read(child, inner)
                self._write(child.etree_element.tail, inner)

    def _is_always_shown(self, element: Element) -> bool:
        is_panel = element.get("id") in self._panels or element.get("role") == "tabpanel"
        return is_panel or element.tag in ("html", "body")

    def _write(self, text: str | None, context: _Context) -> None:
        if text and context.is_visible:
            self._pieces.append(text if context.keeps_lines else text.replace("\n", " "))
        elif text:
            self._pieces.append(GAP)
            self.hidden_size += len(text.strip())

    @contextmanager
    def _opened(
        self, element: Element, style: Style, outer: _Context, inner: _Context
    ) -> Iterator[None]:
        """Makes what is read inside an element a script, inline text or a block of its own."""
        is_block = outer.boxes in ("flex", "grid") or _BLOCK_DISPLAY.match(style.get("display", ""))
        is_structure = (
            element.tag in ("table", "tr", "td", "th", "li") or element in self._furniture
        )
        if script := _script_of(element, style):
            start = len(self._pieces)
            yield
            self._pieces[start:] = [script("".join(self._pieces[start:]))]
        elif outer.in_script or not (is_block or is_structure):
            gap = GAP if is_block or outer.boxes or _has_space_around(element, style) else ""
            self._pieces.append(gap)
            yield
            self._pieces.append(gap)
        else:
            self._end_paragraph(outer)
            start = len(self._blocks)
            if element.tag == "li":
                self._label = _next_label(element, inner)
            elif element.tag == "tr" and outer.rows is not None:
                outer.rows.append([])
            yield
            self._end_paragraph(inner)
            self._close_block(element, start, outer, inner)

    def _close_block(self, element: Element, start: int, outer: _Context, inner: _Context) -> None:
        """Moves an element's blocks, from `start` on, into a table's cell or out of the page."""
        if element in self._furniture:
            self.left_out += self._blocks[start:]
            del self._blocks[start:]
        if element.tag in ("td", "th") and outer.rows:
            outer.rows[-1].append(_cell(element, self._blocks[start:]))
            del self._blocks[start:]
        elif element.tag == "table" and inner.rows:
            self._blocks += self._grids.blocks(inner.rows, inner.depth)
        elif element.tag == "li":
            self._label = None

    def _end_paragraph(self, context: _Context) -> None:
        text, self._pieces = "".join(self._pieces), []
        if found := paragraphs(text, context.heading, self._label, context.depth):
            self._blocks += found
            self._label = None


def _inherited(element: Element, style: Style, outer: _Context) -> _Context:
    changes: dict[str, Any] = {}
    if element.tag in _HEADINGS:
        changes["heading"] = _HEADINGS[element.tag]
    elif element.tag == "li":
        changes["depth"] = outer.depth + 1
    elif element.tag in ("ol", "ul", "menu"):
        step = -1 if "reversed" in element.attrib else 1
        first = len(element.findall("li")) if step < 0 else 1
        # Editors put an inner list beside the items, and not in one, so a list is a level too.
        changes |= {
            "items": _ItemCounter(_integer(element, "start", first), step),
            "depth": outer.depth + 1,
        }
    elif element.tag == "table":
        changes["rows"] = None if element.get("role") in ("presentation", "none") else []
    if _script_of(element, style):
        changes["in_script"] = True
    if "visibility" in style:
        changes["is_visible"] = style["visibility"] not in ("hidden", "collapse")
    if "white-space" in style:
        changes["keeps_lines"] = style["white-space"].startswith(("pre", "break-spaces"))
    if "list-style" in style:
        changes["list_style"] = style["list-style"]
    display = style.get("display", "")
    if (boxes := display if display.endswith(("flex", "grid")) else "") != outer.boxes:
        changes["boxes"] = boxes
    return replace(outer, **changes) if changes else outer


def _script_of(element: Element, style: Style) -> Callable[[str], str] | None:
    is_inline = not _BLOCK_DISPLAY.match(style.get("display", ""))
    position = style.get("vertical-align", "") if is_inline else ""
    return _SCRIPTS.get(element.tag) or _SCRIPTS.get(position)


def _next_label(item: Element, context: _Context) -> str:
    number = _integer(item, "value", context.items.number)
    context.items.number = number + context.items.step
    style = context.list_style
    if re.search("disc|circle|square|none|url|[\"']", style):
        return ""
    label = roman(number) if "roman" in style else str(number)
    if number > 0 and ("alpha" in style or "latin" in style):
        label = ""
        while number:
            number, letter = divmod(number - 1, 26)
            label = chr(ord("a") + letter) + label
    return f"{label.upper() if 'upper' in style else label}."


def _cell(element: Element, blocks: list[Content]) -> GridCell:
    columns = min(max(1, _integer(element, "colspan", 1)), 1000)
    # A row span of 0 reaches to the table's end.
    rows = max(0, _integer(element, "rowspan", 1)) or 65_534
    return GridCell(blocks, columns, rows, element.tag == "th")


def _has_space_around(element: Element, style: Style) -> bool:
    """Whether an inline element stands apart. A single letter is an initial in its word."""
    if len(element.text or "") == 1 and (element.text or "").isalpha() and not len(element):
        return False
    spaces = (value for name, value in style.items() if name.startswith(("margin", "padding")))
    return (
        style.get("display", "").startswith(("inline-", "table-cell"))
        or style.get("float", "none") != "none"
        or any(re.search(r"(?<![-\d.])[0.]*[1-9]", value) for value in spaces)
    )


def _shown_for(element: Element) -> str:
    """What a browser shows for an element whose text, if it has any, is not shown as it is."""
    kind = element.get("type", "").lower() if element.tag == "input" else element.tag
    match kind:
        case "br":
            return "\n"
        case "img" | "image":
            return picture(element.get("alt", "")) or GAP
        case "math":
            return mathml(element)
        case "checkbox" | "radio":
            return f"{GAP}{check_box('checked' in element.attrib)} "
        case "select":
            options = list(element.iter("option"))
            chosen = [each for each in options if "selected" in each.attrib]
            shown = chosen if chosen or "multiple" in element.attrib else options[:1]
            return (
                GAP + ", ".join(" ".join("".join(each.itertext()).split()) for each in shown) + GAP
            )
        case "hidden" | "password" | "range" | "color":
            return ""
    return GAP + element.get("value", "") + GAP


def _integer(element: Element, attribute: str, default: int) -> int:
    found = re.match(r"\s*([-+]?[0-9]{1,9})", element.get(attribute, ""))
    return int(found[1]) if found else default
