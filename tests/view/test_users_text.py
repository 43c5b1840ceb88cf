"""Users' text stays text, in real Chromium."""

import pytest

from tests.view.pages import edit, overflows, shown_id, texts

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    '"><img src=x onerror=alert(2)>',
    "</title></style><svg onload=alert(3)>",
    "{{ 7 * 7 }} {% raw %} ${alert(4)} `",
    "=cmd|' /C calc'!A0 </s> <pad> &amp; &#x3c;b&#x3e;",
    "__proto__ \\u003c \\",
    "\u202egnirts שלום 東京 😀 e\u0301",
    "W" * 500,
]


@pytest.mark.parametrize("width", [1280, 320])
def test_hostile_text_stays_text(write_system, make_page, open_page, width):
    everything = " ".join(HOSTILE)
    rows = [(text, text, f"*{text}".replace(" * ", " ** ")) for text in HOSTILE]
    system = write_system(
        "x",
        rows,
        reference=everything,
        settings={"model": everything},
        warnings=[everything],
        changes=[{"action": "dropped", "text": everything, "reason": everything}],
    )
    name = "<img src=x onerror=alert(5)>"
    page = open_page(make_page(system, options=["--title", everything, "--names", name]), width)
    assert page.title() == page.text_content("h1") == everything.replace("\u202e", "\\u202e")
    assert page.text_content("del") == everything
    page.check("#figures")
    for text in HOSTILE:
        page.locator(".token").first.focus()
        assert shown_id(page) == page.text_content("#source") == text
        assert " ".join(texts(page, ".sentence .text")) == text
        assert page.text_content("#tooltip b") == text.split()[0]
        assert texts(page, "#summaries h3") == [name, "Reference summary"]
        assert page.locator("img, svg").count() == 0
        assert not overflows(page)
        page.keyboard.press("j")
    assert page.locator("script").count() == 2


def test_an_edit_stays_text(one_system, open_page):
    page = open_page(one_system)
    edit(page, " ".join(HOSTILE))
    page.reload()
    assert texts(page, ".sentence .text")[1] == " ".join(HOSTILE)
    assert page.locator("img, svg").count() == 0 and not overflows(page)


SHOWN_CODES = """root => [...root.querySelectorAll(".control")].map(
    (node) => getComputedStyle(node, "::before").content.slice(-5, -1))"""
LEFT_EDGES = """root => {
    const text = [...root.querySelectorAll("*")].flatMap((node) => [...node.childNodes])
        .find((node) => node.data?.startsWith("001"));
    return [0, 1, 2].map((place) => {
        const range = new Range();
        range.setStart(text, place);
        range.setEnd(text, place + 1);
        return range.getBoundingClientRect().left;
    });
}"""


def test_controls_are_shown_and_reorder_nothing(write_system, make_page, open_page):
    text = "Pay \u202e001\u202c now\u200f \x1b."
    page = open_page(make_page(write_system("x", [(text, text, text)])))
    for part in ("#source", ".sentence .text", "#document-id"):
        assert page.eval_on_selector(part, SHOWN_CODES) == ["202e", "202c", "200f", "001b"]
    for part in ("#source", ".sentence .text"):
        edges = page.eval_on_selector(part, LEFT_EDGES)
        assert edges[0] < edges[1] < edges[2]


def test_hebrew_keeps_its_direction_marks(write_system, make_page, open_page):
    text = "המחיר הוא 5 USD\u200f."
    page = open_page(make_page(write_system("x", [("a", text, text)])))
    assert page.text_content("#source") == text and page.locator(".control").count() == 0
