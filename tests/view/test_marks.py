"""A reviewer's marks, in real Chromium."""

from cpmi_fairseq import Detector
from tests.stand_ins import load_instead
from tests.view.pages import (
    BEAM,
    BIRDS,
    BRIDGE,
    WordsOfTheSource,
    edit,
    listed,
    save,
    shown_id,
    texts,
)


def marks_in(rows):
    return [(row["id"], mark["faithful"]) for row in rows for mark in row["reviewed"]["marks"]]


def test_marks_outlast_a_reload_and_are_saved_for_cpmi_detect(
    one_system, open_page, run_cpmi, tmp_path, monkeypatch
):
    page = open_page(one_system)
    for key in "rwjrrj":
        page.keyboard.press(key)
    page.get_by_role("button", name="Right").click()
    page.reload()
    assert page.inner_text("#progress") == "2 of 3 marked"
    assert texts(page, "#documents .given") == ["✗ wrong", "", "✓ right"]
    assert texts(page, ".marks [aria-pressed=true]") == ["Right R"]
    summary = "The council met. Bridge repairs will cost £9m overall. Work starts."
    rows = save(page, tmp_path / "review.jsonl")
    assert [(row["document"], row["summary"]) for row in rows[:2]] == [
        (BEAM[0][1], "Cats sleep."),
        (BRIDGE, summary),
    ]
    assert marks_in(rows) == [("calm", True), ("bridge", False)]
    detector = Detector(WordsOfTheSource(), "words", 0.5)
    load_instead(monkeypatch, detector)
    assert "accuracy 100.0%" in run_cpmi("detect", tmp_path / "review.jsonl").err


def test_a_mark_is_no_label_for_the_text_as_it_was_then_edited(
    one_system, open_page, run_cpmi, tmp_path, monkeypatch
):
    load_instead(monkeypatch, Detector(WordsOfTheSource(), "words", 0.5))
    page, path = open_page(one_system), tmp_path / "review.jsonl"
    page.keyboard.press("w")
    edit(page, "Repairs will cost £2m.")
    assert texts(page, ".marks [aria-pressed=true]") == []
    save(page, path)
    assert "labels" not in run_cpmi("detect", path).err
    page.keyboard.press("r")
    save(page, path)
    assert "0 of 0 unfaithful summaries, and 0 of 1 faithful" in run_cpmi("detect", path).err
    page.keyboard.press("z")
    assert texts(page, ".marks [aria-pressed=true]") == ["Wrong W"]


def test_each_system_has_its_own_mark(two_systems, open_page, tmp_path):
    page = open_page(two_systems, address="#birds")
    page.keyboard.press("w")
    page.locator(".sentence").last.click()
    page.keyboard.press("r")
    saved = marks_in(save(page, tmp_path / "review.jsonl"))
    assert saved == [("birds-beam", False), ("birds-cpmi", True)]


def test_a_document_that_is_there_twice_has_one_mark(page_of, open_page):
    page = open_page(page_of(*[{"id": "a", "document": BIRDS, "summary": "Puffins bred."}] * 2))
    page.keyboard.press("r")
    assert texts(page, "#documents .given") == ["✓ right"] * 2


def test_working_through_the_unmarked_skips_none(one_system, open_page):
    page = open_page(one_system)
    page.select_option("#show", "Not yet marked")
    for key in "wjw":
        page.keyboard.press(key)
    assert shown_id(page) == "birds"
    page.select_option("#show", label="Marked wrong (2)")
    assert listed(page) == ["bridge", "birds"]


def test_a_mark_holds_only_for_the_text_that_was_marked(page_of, open_page):
    rows = [{"id": id_, "document": BIRDS, "summary": "Puffins bred."} for id_ in "ab"]
    first = open_page(page_of(*rows))
    for key in "rjr":
        first.keyboard.press(key)
    second = open_page(page_of(rows[0], rows[1] | {"summary": "Ravens bred."}))
    assert texts(second, "#documents .given") == ["✓ right", ""]
    second.evaluate("window.confirm = () => true")
    second.click("#open-help")
    second.click("#clear")
    first.get_by_text("1 of 2 marked").wait_for()


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(one_system, open_page, tmp_path):
    page = open_page(one_system)
    assert not page.is_visible("#storage-warning")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    page.keyboard.press("w")
    assert page.is_visible("#storage-warning")
    edit(page, "It is free.")
    page.keyboard.press("r")
    rows = save(page, tmp_path / "review.jsonl")
    assert rows[1]["summary"] == "The council met. It is free. Work starts."
    assert marks_in(rows) == [("bridge", False), ("bridge", True)]
