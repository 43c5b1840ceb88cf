"""The saved review, from the page to the commands and back, in real Chromium."""

import json

import pytest

from cpmi_fairseq import Detector
from tests.stand_ins import load_instead
from tests.view.pages import (
    COST,
    WordsOfTheSource,
    as_in_another_browser,
    edit,
    load,
    press,
    repaired,
    save,
    texts,
)


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    load_instead(monkeypatch, Detector(WordsOfTheSource(), "words", 0.5))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "review.jsonl"


def test_a_review_loads_in_another_browser(two_systems, open_page, path):
    page = open_page(two_systems, address="#birds")
    press(page, "dwn")
    edit(page, "Rats left.")
    page.keyboard.press("r")
    rows, overview = save(page, path), page.inner_text("#overview")
    as_in_another_browser(page)
    assert page.inner_text("#overview") != overview
    assert load(page, path) == "Loaded 6 summaries from review.jsonl."
    assert (page.inner_text("#overview"), save(page, path)) == (overview, rows)


def test_a_file_that_cannot_be_read_changes_nothing(one_system, open_page, path, tmp_path):
    page = open_page(one_system)
    page.keyboard.press("d")
    *rows, last = save(page, path)
    press(page, "zw")
    before, start = save(page, path), "".join(json.dumps(row) + "\n" for row in rows)

    def ending_with(**fields):
        return start + json.dumps(last | {"reviewed": last["reviewed"] | fields})

    for text, why in [
        (ending_with(version=2), "line 3 is from a newer version"),
        (ending_with(decisions=[{"start": 0}]), "line 3 is damaged"),
        (ending_with()[:-9], "line 3 is damaged"),
        ((tmp_path / "beam.jsonl").read_text(), "line 1 is not from a saved review"),
        ("\n", "it is empty"),
    ]:
        path.write_text(text)
        assert load(page, path).startswith(f"review.jsonl was not loaded: {why}")
    page.reload()
    assert save(page, path) == before


def test_loading_adds_to_the_review_and_asks_before_it_overrules(one_system, open_page, path):
    page = open_page(one_system, address="#birds")
    page.keyboard.press("d")
    save(page, path)
    edit(page, "Gulls bred.")
    press(page, "nd")
    page.evaluate("() => { window.confirm = () => false; }")
    assert "was not loaded" in load(page, path)
    assert texts(page, ".verdict .badge") == ["Edited", "Dismissed"]
    page.evaluate("() => { window.confirm = () => true; }")
    load(page, path)
    assert texts(page, ".verdict .badge") == ["Dismissed", "Dismissed"]


def test_rows_whose_text_or_source_changed_are_left_out(one_system, open_page, path, write_jsonl):
    page = open_page(one_system)
    press(page, "dnd")
    calm, bridge, birds = save(page, path)
    as_in_another_browser(page)
    changed = write_jsonl([calm, bridge | {"document": "No."}, birds | {"summary": "No."}])
    assert load(page, changed).endswith("Left out 2 whose source or text is not on this page.")
    assert "Decided" not in page.inner_text("#overview")


def test_the_gate_passes_once_each_flag_is_dismissed_or_mended(
    write_jsonl, run_cpmi, open_page, path, tmp_path
):
    rows = [{"id": "a", "document": COST, "summary": "- Pigs fly.\n- Repairs cost £9m."}]
    run_cpmi("view", write_jsonl(rows), "-o", tmp_path / "first.html")
    page = open_page(tmp_path / "first.html")
    press(page, "dn")
    for words, code in (("Repairs cost £8m.", 1), ("Repairs cost £2m.", 0)):
        edit(page, words)
        save(page, path)
        assert run_cpmi("detect", path, "--fail-on-unsupported").code == code
    page.keyboard.press("r")
    save(page, path)
    assert run_cpmi("view", path, "-o", tmp_path / "second.html").code == 0
    page = open_page(tmp_path / "second.html")
    assert texts(page, ".verdict :is(b, .badge)") == ["Not found", "Dismissed", "Supported"]
    assert page.inner_text("#progress") == "1 of 1 marked"
    page.keyboard.press("z")
    page.reload()
    assert texts(page, ".heading .badge") == ["Unsupported"]


def test_a_sentence_put_back_fails_the_gate_unless_dismissed(page_of, run_cpmi, open_page, path):
    record = repaired(COST, COST, f"Pigs fly. {COST}", [("dropped", "Pigs fly.", "")])
    page = open_page(page_of(record))
    for key, code in (("u", 1), ("d", 0)):
        page.keyboard.press(key)
        save(page, path)
        assert run_cpmi("detect", path, "--fail-on-unsupported").code == code


def test_a_review_keeps_its_documents_files(run_cpmi, open_page, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ferry.txt").write_bytes("The ferry 😀 sails daily.\r\n".encode())
    (tmp_path / "costs.md").write_text("# Costs\n\n| Item | Spent |\n|---|---|\n| Hall | 450 |\n")
    (tmp_path / "summary.md").write_text("The ferry sails. The hall spent 900.\n")
    sources = "ferry.txt", "costs.md", "--summary", "summary.md"
    run_cpmi("view", *sources, "-o", "view.html")
    page = open_page(tmp_path / "view.html")
    page.keyboard.press("d")
    save(page, path)
    first, again = (json.loads(run_cpmi("detect", *args).out) for args in (sources, [path]))
    assert again["sentences"][1].pop("dismissed") is True
    assert again == first and again["sentences"][1]["evidence"][0]["source"] == "costs.md"
    assert json.loads(run_cpmi("repair", path).out)["files"] == first["files"]
