"""The text of a web page, without its menus and scripts. Nothing is fetched or run."""

import re
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.files import decode
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.files.libraries import reading_as
from cpmi_fairseq.files.markup import parse_html, text_of
from cpmi_fairseq.files.packed import read_bytes

MAX_PAGE_BYTES = 32_000_000

_CHARSET = re.compile(rb"<meta[^>]{1,200}charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_NEVER_TEXT = {
    *("title", "script", "style", "noscript", "template", "svg", "canvas", "iframe"),
    *("object", "audio", "video", "button", "select", "textarea", "dialog", "nav", "aside", "rt"),
}
_ROLES_AROUND_TEXT = {
    *("navigation", "menu", "menubar", "search", "banner", "contentinfo", "complementary"),
    *("dialog", "alertdialog", "toolbar"),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# What the classes and ids of older pages call the parts that newer ones mark with tags.
_NAMES_AROUND_TEXT = re.compile(
    r"(?:(?:site|page|main|top|global)[-_]?)?"
    r"(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer|masthead|cookies?|sr-only)"
    r"(?:[-_](?:bar|banner|notice|consent|links))?",
    re.IGNORECASE,
)


def read_html(path: Path, name: object) -> str:
    raw = read_bytes(path, name, MAX_PAGE_BYTES)
    with reading_as("a web page", name):
        declared = _CHARSET.search(raw[:4096])
        charset = declared[1].decode().lower() if declared else "utf-8"
        is_utf8 = charset == "utf-8" or raw.startswith(b"\xef\xbb\xbf")
        # Browsers read Latin-1 as Windows' superset of it, and pages rely on that.
        charset = "cp1252" if charset == "iso-8859-1" else charset
        page = parse_html(decode(raw, name) if is_utf8 else raw.decode(charset), name)
        # Far too much text is refused before the slower work of sorting it.
        if (
            _size(page) - sum(map(_size, page.iter("script", "style")))
            > 2 * MAX_DOCUMENT_CHARACTERS
        ):
            raise too_long(name)
        return text_of(_content_of(page))


def _content_of(page: Any) -> Any:
    """The page's main part, with all that surrounds its text removed."""
    for element in [each for each in page.iterdescendants() if _is_never_text(each)]:
        element.drop_tree()
    marked = (page.xpath("//main | //*[@role='main']"), page.xpath("//article"))
    root = next((found[0] for found in marked if len(found) == 1 and _size(found[0])), page)
    # An article beside far more text is a teaser or a comment.
    if root.tag == "article" and 2 * _size(root) < _size(page) - _linked_size(page):
        root = page
    # A wrapper may have a class such as "sidebar", so much text overrules a name.
    much = _size(root) / 3
    for element in [each for each in root.iterdescendants() if _is_around_text(each, much)]:
        element.drop_tree()
    return root


def _is_never_text(element: Any) -> bool:
    return (
        element.tag in _NEVER_TEXT
        or element.get("role") in _ROLES_AROUND_TEXT
        or element.get("hidden") not in (None, "until-found")
        or element.get("aria-hidden") == "true"
        or bool(_HIDING_STYLE.search(element.get("style", "")))
    )


def _is_around_text(element: Any, much_text: float) -> bool:
    names = f"{element.get('class', '')} {element.get('id', '')}".split()
    if element.tag == "footer" or any(map(_NAMES_AROUND_TEXT.fullmatch, names)):
        return element.tag == "footer" or _size(element) - _linked_size(element) < much_text
    if element.tag == "header":
        return not element.xpath("ancestor::article | ancestor::main | ancestor::section | .//h1")
    is_menu_like = element.tag in ("ul", "ol", "div", "p", "td")
    return is_menu_like and len(element.findall(".//a[@href]")) > 1 and _has_only_links(element)


def _has_only_links(element: Any) -> bool:
    between = element.xpath(".//text()[not(ancestor::a[@href])]")
    return not any(character.isalnum() for text in between for character in text)


def _size(element: Any) -> int:
    return sum(map(len, element.text_content().split()))


def _linked_size(element: Any) -> int:
    return sum(map(_size, element.iterfind(".//a[@href]")))
