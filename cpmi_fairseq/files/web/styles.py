"""The few CSS properties that change what a web page says: what is hidden, struck or raised."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cpmi_fairseq.files.libraries import library

Style = dict[str, str]

# A browser's own rules, and then well-known classes whose rules a saved page may lack.
_BROWSER_RULES = """
    head, title, script, style, noscript, template, noembed, noframes, datalist, rt, rp, audio,
    video, canvas, defs, desc, metadata, symbol, dialog:not([open]),
    [hidden]:not([hidden=until-found]) { display: none }
    address, article, aside, blockquote, body, caption, center, dd, details, dialog, dir, div, dl,
    dt, fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hgroup, hr,
    legend, li, main, menu, nav, ol, p, pre, search, section, summary, table, td, th, tr, ul, xmp
    { display: block }
    button, label, math, text { display: inline-block }
    del, s, strike { text-decoration: line-through }
    pre, xmp, textarea { white-space: pre }
    ul, menu { list-style: disc }
    ol { list-style: decimal }
    .sr-only, .visually-hidden, .screen-reader-text, .katex-html { display: none }
    .sdfootnotesym, .sdendnotesym, .MsoFootnoteReference { vertical-align: super }
"""
_LIST_TYPES = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
_PROPERTY = re.compile(
    r"(display|visibility|vertical-align|white-space|content|float)|(text-decoration)(?:-line)?"
    r"|(list-style)(?:-type)?|((?:margin|padding)(?:-left|-right|-inline)?)"
)
# Matching these takes time that grows with the square of a page's length.
_SLOW_SELECTOR = re.compile(r"~(?!=)|:has\(|-of-type|\sof\s")


class PageStyles:
    """The cascade over a page's own <style> elements and attributes. No other file is read."""

    def __init__(self, root: Any, name: object) -> None:
        self._css, self._selectors = library("tinycss2", name), library("cssselect2", name)
        self.root = self._selectors.ElementWrapper.from_html_root(root)
        self._browser, self._page = self._selectors.Matcher(), self._selectors.Matcher()
        self._attributes: dict[str, list[tuple[bool, str, str]]] = {}
        self._add(self._browser, _BROWSER_RULES, "")
        for sheet in root.iter("style"):
            self._add(self._page, sheet.text or "", sheet.get("media", ""))

    def style_of(self, node: Any) -> Style:
        """An element's own properties. `content` is text that a rule adds before or after it."""
        element = node.etree_element
        declared = [each for *_, rule in self._browser.match(node) for each in rule]
        if element.tag in ("ol", "li") and element.get("type") in _LIST_TYPES:
            declared.append((False, "list-style", _LIST_TYPES[element.get("type")]))
        for *_, pseudo_element, rule in self._page.match(node):
            declared += [each for each in rule if (each[1] == "content") == bool(pseudo_element)]
        if attribute := element.get("style"):
            if attribute not in self._attributes:
                self._attributes[attribute] = list(self._declarations(attribute))
            declared += self._attributes[attribute]
        return {name: value for _, name, value in sorted(declared, key=lambda each: each[0])}

    def _add(self, matcher: Any, sheet: Any, media: str, is_sure: bool = True) -> None:
        """Rules for some screens only may show text, but never hide it."""
        if "print" in media and not re.search("screen|all|not", media):
            return
        is_sure = is_sure and "(" not in media
        for rule in self._css.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
            if rule.type == "error" or rule.content is None:
                continue
            prelude = self._css.serialize(rule.prelude)
            if rule.type == "at-rule":
                if rule.lower_at_keyword in ("media", "supports", "layer", "container"):
                    self._add(matcher, rule.content, prelude.lower(), is_sure)
                continue
            declared = [
                each
                for each in self._declarations(rule.content)
                if is_sure or each[2] not in ("none", "hidden")
            ]
            if declared and not _SLOW_SELECTOR.search(prelude):
                with suppress(self._selectors.SelectorError):
                    for selector in self._selectors.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, declared)

    def _declarations(self, block: Any) -> Iterator[tuple[bool, str, str]]:
        """Whether each declaration that matters is important, its property, and its value."""
        for each in self._css.parse_blocks_contents(block):
            if each.type == "declaration" and (known := _PROPERTY.fullmatch(each.lower_name)):
                value = self._css.serialize(each.value).strip().lower()
                yield each.important, known[known.lastindex or 0], value
