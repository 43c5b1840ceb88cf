"""Users' text stays text, in real Chromium."""

import pytest

from tests.view.pages import overflows, shown_id, texts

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
    assert page.title() == page.text_content("h1") == page.text_content("del") == everything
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
