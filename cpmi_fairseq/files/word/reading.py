"""A Word file as Markdown: what Word shows once its tracked changes are accepted."""

import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element

from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.grids import GridCell, Grids
from cpmi_fairseq.files.libraries import reading_as, unread_warnings
from cpmi_fairseq.files.markdown_writer import Content, markdown_of, paragraphs
from cpmi_fairseq.files.packed import check_office_file, open_bytes
from cpmi_fairseq.files.typography import GAP, check_box, lowered, picture, raised, struck
from cpmi_fairseq.files.word.equations import word_equation
from cpmi_fairseq.files.word.numbering import Numbering
from cpmi_fairseq.files.word.package import Properties, WordPackage, is_on, value
from cpmi_fairseq.files.word.symbols import UNKNOWN, in_font

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr", "tblPr", "trPr", "tcPr", "sectPr"}
_NOT_READ = {
    "chart": "charts",
    "relIds": "SmartArt diagrams",
    "OLEObject": "embedded objects",
    "altChunk": "embedded documents",
    "subDoc": "linked documents",
}
_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}
_FIELDS_WORD_COMPUTES = re.compile(r"\s*(EQ|SYMBOL|LISTNUM|AUTONUM\w*|MACROBUTTON)\b")
_PAGE_FIELDS = re.compile(r"\s*(PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)
_PAGE_MARK = "\1"
_PAGE_NUMBER = re.compile(r"(?:\bpage ?|[-–] ?)?\x01+(?: ?(?:of|/) ?\x01+| ?[-–])?", re.IGNORECASE)
# Word's own guess at what a picture shows is not the author's text.
_GUESSED_DESCRIPTION = re.compile(r"automatically generated|AI-generated content")

_Script = Callable[[str], str]


def read_docx(path: Path, name: object) -> SourceFile:
    with reading_as("a Word file", name), open_bytes(path, name) as file:
        check_office_file(file, path, name)
        reader = _WordReader(WordPackage(zipfile.ZipFile(file), name), Grids(name))
        text = markdown_of(reader.whole_document())
    if UNKNOWN in text:
        reader.unread["symbols that are not known"] = text.count(UNKNOWN)
    warnings = unread_warnings(reader.unread)
    for form in sorted(reader.numbering.unknown_formats):
        warnings += (f"its numbering in the format {form} is written as 1, 2, 3",)
    return SourceFile(text, is_markdown=True, warnings=warnings)


@dataclass
class _WordField:
    """A field has a code, which Word hides, and then a result, which Word shows."""

    code: str = ""
    has_result: bool = False
    form: Element | None = None


@dataclass
class _ParagraphText:
    """The text of a paragraph so far, and the text boxes that are anchored in it."""

    pieces: list[tuple[_Script, str]] = field(default_factory=list)
    boxes: list[Content] = field(default_factory=list)

    @property
    def text(self) -> str:
        runs = groupby((each for each in self.pieces if each[1]), key=lambda piece: piece[0])
        return "".join(script("".join(text for _, text in pieces)) for script, pieces in runs)


class _WordReader:
    def __init__(self, package: WordPackage, grids: Grids) -> None:
        self._package, self._grids = package, grids
        self._settings = package.part("settings")
        self.numbering = Numbering(package)
        self.unread: Counter[str] = Counter()
        self._fields: list[_WordField] = []
        self._cited: dict[str, list[tuple[str, str]]] = {kind: [] for kind in _NOTE_FORMATS}
        self._note_counts: Counter[str] = Counter()
        self._note_styles = {kind: self._note_style(kind) for kind in _NOTE_FORMATS}
        self._note_mark = ""
        self._in_margin = False

    def whole_document(self) -> list[Content]:
        body = self._blocks(self._package.document)
        if any(not each.has_result for each in self._fields):
            raise ValueError("a field has no end, and hides the text after it")
        for kind, cited in self._cited.items():
            notes = {each.get("id"): each for each in self._package.part(f"{kind}s")}
            for number, self._note_mark in list(cited):
                body += self._blocks(notes.pop(number, Element("")))
        self.unread["comments"] = len(self._package.part("comments"))
        self._in_margin = True
        return [*self._margin("header"), *body, *self._margin("footer")]

    def _margin(self, kind: str) -> Iterator[Content]:
        """The text of the page headers or footers, each once, without page numbers."""
        even = is_on(self._settings.find("evenAndOddHeaders"))
        shown = dict.fromkeys(
            each.get("id", "")
            for section in self._package.document.iter("sectPr")
            for each in section.findall(f"{kind}Reference")
            if {"first": is_on(section.find("titlePg")), "even": even}.get(
                each.get("type", ""), True
            )
        )
        blocks = (block for part in shown for block in self._blocks(self._package.part(part)))
        yield from {repr(block): block for block in blocks}.values()

    def _blocks(self, parent: Element) -> list[Content]:
        blocks: list[Content] = []
        so_far = _ParagraphText()
        for each in _shown(parent, "p", "tbl", "altChunk"):
            if each.tag == "p":
                self._read_inside(each, so_far, value(each.find("pPr/pStyle")))
                # A paragraph whose end was deleted runs on into the next.
                if _has(each, "pPr/rPr/del", "pPr/rPr/moveFrom"):
                    continue
                blocks += self._paragraph(each, so_far, parent.tag == "tc")
            elif each.tag == "tbl":
                blocks += [*paragraphs(so_far.text), *so_far.boxes, *self._table(each)]
            else:
                self.unread[_NOT_READ[each.tag]] += 1
                continue
            so_far = _ParagraphText()
        return [*blocks, *paragraphs(so_far.text), *so_far.boxes]

    def _paragraph(
        self, paragraph: Element, so_far: _ParagraphText, in_cell: bool
    ) -> list[Content]:
        style = value(paragraph.find("pPr/pStyle"))
        text = _PAGE_NUMBER.sub("", so_far.text) if self._in_margin else so_far.text
        ending = self._package.properties("rPr", style, paragraph.find("pPr/rPr"))
        if not text and is_on(ending.get("vanish")):
            return so_far.boxes
        properties = self._package.properties("pPr", style, paragraph.find("pPr"))
        label, depth = self.numbering.next_label(properties, style)
        if in_cell and label and not text:  # A column that numbers the rows.
            return [*paragraphs(label), *so_far.boxes]
        outline = value(properties.get("outlineLvl"))
        heading = (int(outline) + 1) % 10 if outline else self._package.heading_level(style)
        return [*paragraphs(text, heading, label, depth), *so_far.boxes]

    def _table(self, table: Element) -> list[Content]:
        rows: list[list[GridCell]] = []
        above: dict[int, GridCell] = {}
        for row in _shown(table, "tr"):
            if _has(row, "trPr/del"):
                continue
            column = int(value(row.find("trPr/gridBefore"), "0"))
            cells = [GridCell([], column)] if column > 0 else []
            starts: dict[int, GridCell] = {}
            for each in _shown(row, "tc"):
                span = max(1, int(value(each.find("tcPr/gridSpan"), "1")))
                cell = GridCell(self._blocks(each), span, 1, is_on(row.find("trPr/tblHeader")))
                if _continues(each, "vMerge") and column in above and not cell.blocks:
                    cell = above[column]
                    cell.rows += 1
                elif _continues(each, "hMerge") and cells and not cell.blocks:
                    cells[-1].columns += span
                else:
                    cells.append(cell)
                starts[column] = cell
                column += span
            rows.append(cells)
            above = starts
        return self._grids.blocks(rows)

    def _read_inside(self, parent: Element, so_far: _ParagraphText, style: str) -> None:
        for each in _shown(parent, "r", "oMath", "oMathPara", "fldSimple", "subDoc"):
            if each.tag == "r":
                self._read_run(each, so_far, style)
            elif each.tag == "fldSimple":
                self._fields.append(_WordField(each.get("instr", ""), has_result=True))
                self._read_inside(each, so_far, style)
                self._fields.pop()
            elif each.tag == "subDoc":
                self.unread[_NOT_READ[each.tag]] += 1
            else:
                so_far.pieces.append((str, GAP + word_equation(each) + GAP))

    def _read_run(self, run: Element, so_far: _ParagraphText, style: str) -> None:
        look = self._package.properties("rPr", style)
        look |= self._package.properties("rPr", value(run.find("rPr/rStyle")), run.find("rPr"))
        is_struck = is_on(look.get("strike")) or is_on(look.get("dstrike"))
        for each in run:
            text = self._follow_field(each) if each.tag in ("fldChar", "instrText") else ""
            if is_on(look.get("vanish")) or not all(one.has_result for one in self._fields):
                continue
            if is_struck:
                so_far.pieces.append((str, struck(_CHARACTERS.get(each.tag) or each.text or "")))
            elif each.tag == "ruby":
                self._read_inside(each, so_far, style)
            elif each.tag.endswith(("noteReference", "noteRef")):
                so_far.pieces.append((str, self._mark(each)))
            elif text := text or self._text_of(each, look, so_far):
                if self._in_margin and any(_PAGE_FIELDS.match(one.code) for one in self._fields):
                    text = _PAGE_MARK
                so_far.pieces.append((_script_of(look, text), text))

    def _text_of(self, element: Element, look: Properties, so_far: _ParagraphText) -> str:
        if element.tag == "t":
            return in_font((element.text or "").replace("\n", " "), look.get("rFonts"))
        if element.tag == "sym":
            return in_font(chr(int(element.get("char", "FFFD"), 16)), element)
        if element.tag not in ("drawing", "pict", "object", "AlternateContent"):
            return _CHARACTERS.get(element.tag, "")
        text, description, boxes = "", "", len(so_far.boxes)
        for each in _shown(element, "txbxContent", "docPr", "textpath", "t", *_NOT_READ):
            if each.tag == "txbxContent":
                so_far.boxes += self._blocks(each)
            elif each.tag == "docPr":
                description = each.get("descr", "")
            elif each.tag == "textpath":
                so_far.boxes += paragraphs(each.get("string", ""))
            elif each.tag == "t":
                text += GAP + (each.text or "") + GAP
            else:
                self.unread[_NOT_READ[each.tag]] += 1
                text += GAP
        if len(so_far.boxes) > boxes or _GUESSED_DESCRIPTION.search(description):
            return text
        return text + picture(description)

    def _follow_field(self, element: Element) -> str:
        """Opens, reads or closes a field. Returns the value of a form's field at its end."""
        step = element.get("fldCharType")
        if step == "begin":
            self._fields.append(_WordField(form=element.find("ffData")))
        elif self._fields and step == "separate":
            self._fields[-1].has_result = True
        elif self._fields and step == "end":
            ended = self._fields.pop()
            if not ended.has_result and _FIELDS_WORD_COMPUTES.match(ended.code):
                self.unread["fields that only Word can compute"] += 1
            return "" if ended.form is None else _form_value(ended.form)
        elif self._fields:
            self._fields[-1].code += element.text or ""
        return ""

    def _mark(self, element: Element) -> str:
        """The mark of a note, where the note is cited or at the note's own start."""
        if element.tag.endswith("Ref"):
            return self._note_mark + " "
        kind, mark = element.tag.removesuffix("Reference"), ""
        if element.get("customMarkFollows") not in ("1", "true", "on"):
            start, form = self._note_styles[kind]
            mark = raised(self.numbering.spelt(start + self._note_counts[kind], form))
            self._note_counts[kind] += 1
        self._cited[kind].append((element.get("id", ""), mark))
        return mark

    def _note_style(self, kind: str) -> tuple[int, str]:
        """The first number and the format of footnotes or of endnotes."""
        given = (*self._settings.findall(f"{kind}Pr"), *self._package.document.iter(f"{kind}Pr"))
        settings = {setting.tag: value(setting) for each in given for setting in each}
        return int(settings.get("numStart", 1)), settings.get("numFmt", _NOTE_FORMATS[kind])


def _shown(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, inside any wrapper, such as a link or a control."""
    # Word saves some content twice, the second time for older programs.
    is_twice = parent.tag == "AlternateContent"
    for each in [_best_alternative(parent)] if is_twice else parent:
        if each.tag in tags:
            yield each
        elif each.tag not in _NOT_SHOWN:
            yield from _shown(each, *tags)


def _best_alternative(alternatives: Element) -> Element:
    """The first alternative, which is the newest, or the last for an emoji, which is text there."""
    return alternatives[-1 if _has(alternatives, "Choice/symEx") else 0]


def _has(element: Element, *paths: str) -> bool:
    return any(element.find(path) is not None for path in paths)


def _continues(cell: Element, merge: str) -> bool:
    return any(value(each) != "restart" for each in cell.findall(f"tcPr/{merge}"))


def _script_of(look: Properties, text: str) -> _Script:
    if script := {"superscript": raised, "subscript": lowered}.get(value(look.get("vertAlign"))):
        return script
    # Converters nudge whole lines up or down, so only a short text well off the line counts.
    position = value(look.get("position"))
    if position.lstrip("-").isdecimal() and abs(int(position)) >= 4 and len(text) <= 4:
        return raised if int(position) > 0 else lowered
    return str


def _form_value(form: Element) -> str:
    """The state of a check box or the choice in a list. Neither is stored as text."""
    if (box := form.find("checkBox")) is not None:
        state = box.find("checked" if _has(box, "checked") else "default")
        return GAP + check_box(is_on(state)) + GAP
    choices = [value(each) for each in form.findall("ddList/listEntry")]
    chosen = int(value(form.find("ddList/result"), value(form.find("ddList/default"), "0")))
    return choices[chosen] if chosen < len(choices) else ""
