"""The XML parts of a Word file, and the styles that its paragraphs and runs inherit."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long

# Word spends up to 30 bytes of XML on a character.
_MAX_XML_BYTES = 32 * MAX_DOCUMENT_CHARACTERS
_TEXT_RUN = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")

Properties = dict[str, Element]


class WordPackage:
    """Tags and attributes lose their namespaces, in which alone Word's two standards differ."""

    def __init__(self, archive: zipfile.ZipFile, name: object) -> None:
        self._archive, self._name = archive, name
        self._bytes = self._characters = 0
        main = self._targets("")["officeDocument"]
        self.document = self._parse(main)
        if self.document.tag != "document":
            raise ValueError(f"it holds a {self.document.tag}")
        self._parts = self._targets(main)
        styles = self.part("styles")
        self._styles = {each.get("styleId", ""): each for each in styles.findall("style")}
        self._inherited: dict[tuple[str, str], Properties] = {}

    def part(self, kind_or_id: str) -> Element:
        """The part that the document refers to. It is empty if the file has no such part."""
        return self._parse(self._parts[kind_or_id]) if kind_or_id in self._parts else Element("")

    def properties(self, kind: str, style: str, own: Element | None = None) -> Properties:
        """The `kind` of properties, `pPr` or `rPr`, that a style gives and `own` overrides."""
        if (kind, style) not in self._inherited:
            inherited = self._inherited[kind, style] = {}
            for each in reversed(list(self._lineage(style))):
                inherited.update(_by_tag(each.find(kind)))
        return {**self._inherited[kind, style], **_by_tag(own)}

    def heading_level(self, style: str) -> int:
        """The level of a style by its name, which Word stores in English in every language."""
        for each in self._lineage(style):
            name = value(each.find("name")).lower()
            if name == "toc heading":
                break
            if found := re.fullmatch(r"heading ([1-9])|title", name):
                return int(found[1] or 1)
        return 0

    def _lineage(self, style: str) -> Iterator[Element]:
        seen = set()
        while style in self._styles and style not in seen:
            seen.add(style)
            yield self._styles[style]
            style = value(self._styles[style].find("basedOn"))

    def _targets(self, part: str) -> dict[str, str]:
        """The parts that `part` refers to, each under its id and under its kind."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if part and listing not in self._archive.namelist():
            # Some programs list no parts, and rely on their usual names.
            beside = (each for each in self._archive.namelist() if each.startswith(folder))
            return {posixpath.basename(each).removesuffix(".xml"): each for each in beside}
        return {
            key: posixpath.normpath(posixpath.join(folder, each.get("Target", ""))).lstrip("/")
            for each in self._parse(listing)
            if each.get("TargetMode") != "External"
            for key in (each.get("Id", ""), each.get("Type", "").rpartition("/")[2])
        }

    def _parse(self, part: str) -> Element:
        self._bytes += self._archive.getinfo(part).file_size
        if self._bytes > _MAX_XML_BYTES:
            raise too_long(self._name)
        xml = self._archive.read(part)
        # Far too much text is refused before the slower parsing.
        self._characters += len(b"".join(_TEXT_RUN.findall(xml)).decode(errors="ignore"))
        if self._characters > 2 * MAX_DOCUMENT_CHARACTERS:
            raise too_long(self._name)
        parser = XMLParser(target=_WithoutEntities())
        parser.feed(xml)
        root: Element = parser.close()
        for each in root.iter():
            each.tag = each.tag.rpartition("}")[2]
            if each.keys():
                each.attrib = {key.rpartition("}")[2]: text for key, text in each.items()}
        return root


class _WithoutEntities(TreeBuilder):
    def doctype(self, *_: object) -> None:
        raise ValueError("its XML declares a document type")


def value(element: Element | None, default: str = "") -> str:
    return default if element is None else element.get("val", default)


def is_on(switch: Element | None) -> bool:
    return switch is not None and value(switch) not in ("0", "false", "off")


def _by_tag(properties: Element | None) -> Properties:
    """A list's id and level are inherited separately, so they count as properties themselves."""
    if properties is None:
        return {}
    return {
        each.tag: each
        for child in properties
        for each in (child if child.tag == "numPr" else [child])
    }
