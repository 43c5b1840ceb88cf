"""Which parts of a web page belong to its site and not to its text: menus, banners, footers."""

import re
from xml.etree.ElementTree import Element

from cpmi_fairseq.files.web.tree import size_of

_MENUS = {"nav", "search", "navigation", "menu", "menubar", "toolbar"}
_AROUND_THE_TEXT = {"header", "footer", "aside", "banner", "contentinfo", "complementary"}
_COOKIE_NOTICE = re.compile(r"cookies?[-_]?(?:bar|banner|notice|consent)", re.IGNORECASE)
# What the classes and ids of older pages call the parts that newer ones mark with tags.
_MENU_NAME = re.compile(
    r"(?:(?:site|page|main|top|global)[-_]?)?"
    r"(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer|masthead)(?:[-_](?:bar|links))?",
    re.IGNORECASE,
)


def furniture_of(root: Element) -> set[Element]:
    """Only what the page itself marks counts, and never a part that holds the page's title."""
    texts = {each for each in root.iter() if _role(each) in ("main", "article")}
    found, waiting = set(), [(each, bool(texts)) for each in root.findall("body/*")]
    while waiting:
        element, is_outside = waiting.pop()
        if _is_furniture(element, is_outside) and not any(
            _role(each) in ("main", "h1") for each in element.iter()
        ):
            found.add(element)
        else:
            is_outside = is_outside and element not in texts and element.tag != "section"
            waiting += [(each, is_outside) for each in element]
    return found


def _is_furniture(element: Element, is_outside_the_text: bool) -> bool:
    role = _role(element)
    if role in _MENUS and element.tag != "menu":
        return True
    if is_outside_the_text and role in _AROUND_THE_TEXT:
        return True
    names = f"{element.get('class', '')} {element.get('id', '')}".split()
    if any(map(_MENU_NAME.fullmatch, names)):
        return 2 * sum(map(size_of, element.iterfind(".//a[@href]"))) > size_of(element)
    return any(map(_COOKIE_NOTICE.fullmatch, names))


def _role(element: Element) -> str:
    return element.get("role") or element.tag
