"""A reviewer's marks, in real Chromium."""

import json

from cpmi_fairseq import Detector
from tests.stand_ins import load_instead
from tests.view.pages import BEAM, BIRDS, BRIDGE, WordsOfTheSource, listed, shown_id, texts


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_marks_outlast_a_reload_and_are_saved_for_cpmi_detect(
    one_system, open_page, run_cpmi, tmp_path, monkeypatch
):
    page = open_page(one_system)
    assert page.is_disabled("#save")
    for key in "rwjrrj":
        page.keyboard.press(key)
    page.get_by_role("button", name="Right").click()
    page.reload()
    assert page.inner_text("#progress") == "2 of 3 marked"
    assert texts(page, "#documents .given") == ["✗ wrong", "", "✓ right"]
    assert texts(page, ".marks [aria-pressed=true]") == ["Right R"]
    summary = "The council met. Bridge repairs will cost £9m overall. Work starts."
    assert save(page, tmp_path / "marks.jsonl") == [
        {"id": "calm", "document": BEAM[0][1], "summary": "Cats sleep.", "faithful": True},
        {"id": "bridge", "document": BRIDGE, "summary": summary, "faithful": False},
    ]
    detector = Detector(WordsOfTheSource(), "words", 0.5)
    load_instead(monkeypatch, detector)
    assert "accuracy 100.0%" in run_cpmi("detect", tmp_path / "marks.jsonl").err


def test_each_system_has_its_own_mark(two_systems, open_page, tmp_path):
    page = open_page(two_systems, address="#birds")
    page.keyboard.press("w")
    page.locator(".sentence").last.click()
    page.keyboard.press("r")
    saved = [(row["id"], row["faithful"]) for row in save(page, tmp_path / "marks.jsonl")]
    assert saved == [("birds-beam", False), ("birds-cpmi", True)]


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
    assert len(save(page, tmp_path / "marks.jsonl")) == 1
