"""Keys, clicks, Find and Back do only what the reviewer meant, in real Chromium."""

import pytest

from tests.view.pages import (
    BIRDS,
    COST,
    chosen_sentence,
    is_in_view,
    listed,
    overflows,
    shown_id,
    texts,
)


@pytest.mark.parametrize("control", ["#sort", "#show", "#find"])
def test_letters_typed_in_a_control_are_no_shortcuts(one_system, open_page, control):
    page = open_page(one_system)
    page.keyboard.press("w")
    page.focus(control)
    for key in "rdj":
        page.keyboard.press(key)
    assert page.inner_text("#progress") == "1 of 3 marked"
    assert texts(page, ".marks [aria-pressed=true]") == ["Wrong W"]
    assert (shown_id(page), texts(page, ".dismissed")) == ("bridge", [])


def test_a_double_click_or_a_held_key_counts_once(one_system, open_page):
    page = open_page(one_system, 390, 844)
    page.dblclick(".marks .wrong")
    assert texts(page, ".marks [aria-pressed=true]") == ["Wrong W"]
    page.keyboard.down("r")
    page.keyboard.down("r")
    assert texts(page, ".marks [aria-pressed=true]") == ["Right R"]
    page.get_by_role("button", name="Dismiss").dblclick()
    assert page.locator(".sentence.dismissed").count() == 1
    page.dblclick("#open-list")
    assert page.is_visible("#documents")


def test_tab_goes_from_a_flag_to_its_evidence_and_back(two_systems, open_page):
    page = open_page(two_systems, address="#bridge")
    page.focus(".sentence.unsupported")
    for key, goal in (("Tab", "#source"), ("Shift+Tab", ".sentence.unsupported")):
        for _ in range(8):
            if not page.locator(f"{goal}:focus").count():
                page.keyboard.press(key)
            assert chosen_sentence(page) == "Bridge repairs will cost £9m overall."
        assert page.locator(f"{goal}:focus").count() == 1
    assert texts(page, ".held") == [COST]


def test_find_opens_nothing_until_enter_and_then_prefers_the_id(page_of, open_page):
    sources = {"a": "Rats left.", "b": "Gate 7 shut.", "7": BIRDS}
    page = open_page(
        page_of(*({"id": id_, "document": text, "summary": "So."} for id_, text in sources.items()))
    )
    page.locator("#find").press_sequentially("7")
    assert (shown_id(page), listed(page)) == ("a", ["7", "b"])
    page.keyboard.press("Enter")
    assert shown_id(page) == "7"
    page.fill("#find", "rats")
    page.keyboard.press("Enter")
    assert (shown_id(page), listed(page)) == ("7", ["a", "7"])


def test_back_to_a_document_that_is_not_listed_lists_it(one_system, open_page):
    page = open_page(one_system)
    page.select_option("#show", "Supported")
    assert listed(page) == ["calm"]
    page.go_back()
    assert (shown_id(page), page.input_value("#show")) == ("bridge", "All")
    assert listed(page) == ["bridge", "birds", "calm"]


def test_back_from_another_page_leaves_the_list_as_the_controls_say(one_system, open_page):
    page = open_page(one_system)
    page.select_option("#sort", label="Input order")
    page.select_option("#show", "Needs attention")
    page.fill("#find", "council")
    page.check("#figures")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(200)
    shown = listed(page), page.locator(".token").count()
    for control in ("#sort", "#figures"):
        page.dispatch_event(control, "change")
    assert (listed(page), page.locator(".token").count()) == shown


@pytest.mark.parametrize(("width", "height"), [(740, 360), (568, 320), (932, 430)])
def test_a_phone_held_sideways_shows_a_flag_beside_its_passage(
    one_system, open_page, width, height
):
    page = open_page(one_system, width, height)
    for part in (".held", ".flagged", ".marks .wrong", "#next-flag", "#save"):
        assert is_in_view(page, part), part
    assert page.locator("#source").bounding_box()["height"] > height / 3
    assert page.evaluate("document.documentElement.scrollHeight") == height
    assert not overflows(page)
