"""A web page gives what a browser shows, and says what it leaves out."""

import re
import unicodedata

import pytest

from tests.files.page_cases import CASES, STORY


@pytest.mark.parametrize("case", CASES)
def test_what_a_browser_shows(read_whole, case):
    markup, markdown = CASES[case]
    file = read_whole("a.html", markup)
    assert (file.text, file.is_markdown, file.warnings) == (markdown, True, ())


def test_the_words_are_those_that_chromium_shows(read_whole, browser):
    """The other cases hold what innerText lacks, or struck text, which it keeps."""
    page = browser.new_page(offline=True)
    for case in (
        "hidden text",
        "a page behind a dialog",
        "empty cells",
        "a table in a cell",
        "a table that lays out the page",
        "text beside the article",
        "line breaks and text that looks like Markdown",
        "superscripts and subscripts",
    ):
        page.set_content(CASES[case][0])
        ours = unicodedata.normalize("NFKC", read_whole("a.html", CASES[case][0]).text)
        assert re.findall(r"[^\W_]", ours) == re.findall(r"[^\W_]", page.inner_text("body")), case


@pytest.mark.parametrize(
    ("page", "left_out"),
    [
        (
            """<header><a href=/>Home</a> Island News</header><nav>Sport</nav><main>{}</main>
               <aside>Most read</aside><footer>Copyright</footer>""",
            "7 words: Home Island News; Sport; Most read; Copyright",
        ),
        (
            """<div id=top-menu><a href=/>Home</a> <a href=/s>Sport</a></div><div
               class=cookie-banner>We use cookies.</div><div class="page sidebar">{}</div>""",
            "5 words: Home Sport; We use cookies.",
        ),
        (
            "<form><table><tr><td class=menu><a href=a>Home</a><td>{}</table></form>",
            "1 word: Home",
        ),
    ],
)
def test_menus_are_left_out_with_a_warning(read_whole, page, left_out):
    body = """<script>alert("</p>")</script><h1>Pier &amp; boat</h1><p>The <a href=x>trust</a> met
              on <b>Mon</b>day.<!-- draft --><p>It voted.</p>"""
    file = read_whole("a.html", "<title>Site</title>" + page.format(body))
    assert file.text == "# Pier & boat\n\nThe trust met on Monday.\n\nIt voted."
    assert file.warnings == (f"menus and the like were left out ({left_out})",)


@pytest.mark.parametrize(
    ("markup", "warning"),
    [
        ("<iframe srcdoc=Text></iframe>", "embedded pages and objects were not read (1)"),
        ("<style>p::before {content: counter(n)}</style>", "labels that its style sheet adds"),
        (f"<div hidden>{STORY}</div>", "most of its text is hidden"),
        ("<meta charset=utf-8>caf\xe9", "characters that are not valid in its charset"),
    ],
)
def test_what_is_not_read_is_named(read_whole, markup, warning):
    (given,) = read_whole("a.html", f"<p>Text.</p>{markup}".encode("cp1252")).warnings
    assert given.startswith(warning)


@pytest.mark.parametrize(
    ("head", "text", "encoding"),
    [
        ("", "“Café”", "utf-8"),
        ("<meta charset=ISO-8859-1>", "“Café”", "utf-8-sig"),
        ("", "“Café”", "utf-16"),
        ("<meta charset=ISO-8859-1>", "“Café”", "cp1252"),
        ('<!-- <meta charset="iso-8859-1"> --><meta charset="utf-8">', "café £5", "utf-8"),
        ('<meta charset="gb2312">', "市长陈镕", "gbk"),
        (
            '<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">',
            "①日本",
            "cp932",
        ),
        ('<?xml version="1.0" encoding="koi8-r"?>', "Паром", "koi8-r"),
    ],
)
def test_a_pages_charset(read_whole, head, text, encoding):
    assert read_whole("a.htm", f"{head}<p>{text}</p>".encode(encoding)).text == text


def test_empty_elements_of_xhtml(read_whole):
    assert (
        read_whole("a.xhtml", '<title/><p>1<br/>2<script src="a"/></p><p>3</p>').text == "1\n2\n\n3"
    )


def test_elements_that_are_never_closed_lose_nothing(read_whole):
    assert read_whole("a.html", "<div>Line" * 390).text == "\n\n".join(["Line"] * 390)


def test_a_file_that_a_page_points_to_is_not_read(read_whole, tmp_path):
    (tmp_path / "other.txt").write_text("elsewhere")
    address = (tmp_path / "other.txt").as_uri()
    doctype = f'<!DOCTYPE x [<!ENTITY other SYSTEM "{address}">]>'
    page = read_whole("a.xhtml", f'{doctype}<p>Here &other;</p><iframe src="{address}"></iframe>')
    assert "Here" in page.text and "elsewhere" not in page.text
