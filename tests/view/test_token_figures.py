"""The layer of token figures, in real Chromium."""

import pytest

from cpmi_fairseq.core.records import Record
from tests.view.pages import figures, overflows, texts


def test_the_layer_is_off_at_first_and_explains_its_figures(one_system, open_page):
    page = open_page(one_system)
    assert texts(page, ".token, .legend") == []
    page.get_by_label("Token figures").check()
    assert "less sure the summarizer was" in page.inner_text(".legend")
    page.locator(".token", has_text="council").hover()
    assert figures(page)["Gate"].startswith("Shut: ")
    page.locator(".token", has_text="pairs").hover()
    assert figures(page) == {
        "Uncertainty": "Like a choice among 12 equally likely tokens (entropy 2.50 nats)",
        "Chance": "The summarizer gave it under 1% (log p −5.25 nats)",
        "Gate": "Open: wording that is likely even without the source was held back here",
        "Score": "−5.00 nats; the search prefers higher scores",
        "Word's risk": "1% that the source does not support it",
    }
    page.mouse.move(0, 0)
    assert not page.is_visible("#tooltip")


@pytest.mark.parametrize(
    "tokens",
    [
        ["ĠOne", "Ġpuff", "in", "</s>"],
        ["One", "puff@@", "in", "</s>"],
        ["▁One", "▁puff", "in", "<|im_end|>"],
    ],
)
def test_a_token_is_shown_as_text_and_an_unscored_end_token_not_at_all(page_of, open_page, tokens):
    trace = {"entropy": [1, 2, 3, 0], "logprob": [-1, -1, -1, 0], "gated": [False] * 4}
    page = open_page(page_of(Record("a", "One puffin", tokens=tokens, **trace)))
    page.keyboard.press("t")
    assert texts(page, ".token") == ["One", "puff", "in"]
    page.locator(".token").last.hover()
    assert page.text_content("#tooltip > p") == "in"
    assert figures(page)["Chance"] == "The summarizer gave it 37% (log p −1.00 nats)"
    assert "Mean uncertainty (entropy): 2.00 nats." in page.inner_text(".system")


def test_odd_records_are_shown_as_they_are(page_of, open_page):
    trace = {"logprob": [-1, -2, float("-inf"), -4], "rank": [1, 20, 300, 1]}
    split = Record("split", "£5", tokens=["Â", "£", "5", "</s>"], **trace)
    page = open_page(page_of(split, Record("plain", "Five pounds")))
    page.keyboard.press("t")
    page.locator(".token").first.hover()
    assert page.text_content("#tooltip > p") == "£ is written as 2 tokens"
    assert "Number 20 " in figures(page)["Rank"]
    page.locator(".token").last.hover()
    assert figures(page)["Chance"].endswith("under 1% (log p −inf nats)")
    page.keyboard.press("j")
    assert "no token figures" in page.inner_text(".system")


def test_the_keyboard_reaches_the_figures_and_a_phone_shows_them_whole(one_system, open_page):
    page = open_page(one_system, 320, 568)
    page.locator(".sentence.unsupported").focus()
    page.keyboard.press("t")
    for expected in ("Bridge", "re", "pairs", "will", "cost", "£9m"):
        page.keyboard.press("ArrowRight")
        assert page.text_content("#tooltip b") == expected
        box = page.locator("#tooltip").bounding_box()
        assert 0 <= box["x"] <= 320 - box["width"]
        assert 0 <= box["y"] <= 568 - box["height"]
    assert not overflows(page)
    page.keyboard.press("Escape")
    assert not page.is_visible("#tooltip")
