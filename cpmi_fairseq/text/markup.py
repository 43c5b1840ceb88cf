"""Removing Markdown's inline marks and escapes.

A sentence is cut out of its paragraph, so its marks may be unpaired, and a CommonMark parser would
keep those as text.
"""

import html
import re

STRUCK = re.compile(r"(?<![~\\])~~(?=[^\s~])(?:[^~]|~(?!~)){1,5000}(?<=\S)~~")
_MARK = re.compile(
    rf"""\\(?P<escaped>[!-/:-@\[-`{{-~])
    |(?P<product_or_apostrophe>(?<=\d)\*+(?=\d)|(?<=\w)`(?=\w))
    |(?<!`)`(?P<code>[^`\s](?:[^`]{{0,300}}[^`\s])?)`(?!`)
    |<(?P<address>https?://[^\s<>]{{1,500}})>
    |(?P<entity>&\#?\w{{1,31}};)
    |(?P<line_break><br/?>|\\(?=\r?\n))
    |{STRUCK.pattern}
    |!?\[(?=(?:\\.|[^\[\]\\]){{0,500}}\]\()
    |\]\((?:[^()\s]|\([^()\s]{{0,100}}\)){{0,500}}(?:\ "[^"]{{0,200}}")?\)
    |(?<!\w)[*_`]+(?=\S)
    |(?<=\S)(?:[*`]+|(?:(?<!_)_+|_)(?!\w))""",
    re.VERBOSE,
)


def without_markup(text: str) -> str:
    """`text` without emphasis, code marks, links' addresses, escapes and struck words.

    No space is added or removed, so `split(" ")` gives as many words after as before.
    """
    return _MARK.sub(_unmarked, text)


def plain_line(text: str) -> str:
    """`text` without markup, on one line."""
    return " ".join(without_markup(text).split())


def _unmarked(mark: re.Match[str]) -> str:
    if mark["entity"]:
        return html.unescape(mark[0]).replace(" ", "\t")
    if mark["line_break"]:
        return "\n"
    return mark[mark.lastgroup] if mark.lastgroup else " " * mark[0].count(" ")
