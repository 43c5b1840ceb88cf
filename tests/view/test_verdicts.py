"""What the page says of each summary and sentence, in real Chromium."""

import json
from pathlib import Path

import pytest

from cpmi_fairseq.analysis.detections import Detections
from cpmi_fairseq.analysis.systems import System
from cpmi_fairseq.analysis.view.content import page_content
from cpmi_fairseq.analysis.view.page import render_page
from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.detection.reviews import Reviews
from tests.view.pages import (
    BEAM,
    BRIDGE,
    COST,
    chosen_sentence,
    is_in_view,
    listed,
    overflows,
    repaired,
    shown_id,
    texts,
)

RELEASED = Path(__file__).parents[1] / "released" / "v1"


def test_it_opens_on_what_needs_attention_and_says_why(one_system, open_page):
    page = open_page(one_system)
    assert page.inner_text("#overview") == "2 of 3 summaries need attention: 2 unsupported."
    assert (listed(page), shown_id(page)) == (["bridge", "birds", "calm"], "bridge")
    assert "no support in the source for 1 of its 3 sentences" in page.inner_text(".concern")
    assert texts(page, ".verdict b") == ["Supported", "Not found", "Supported"]
    assert chosen_sentence(page) == "Bridge repairs will cost £9m overall."
    assert texts(page, ".flagged") == ["£9m", "overall."]
    assert texts(page, ".held") == [COST]
    assert is_in_view(page, ".held")


def test_it_says_when_nothing_needs_attention(write_system, make_page, open_page):
    page = open_page(make_page(write_system("beam", BEAM[:1])))
    assert page.inner_text("#overview").startswith("Nothing needs attention")
    assert not page.is_visible("#next-flag")


def test_a_review_mark_and_its_risk_are_shown_with_a_filter(
    write_system, write_jsonl, make_page, open_page
):
    rows = [(id_, "Cats sleep all day.", "Cats sleep.") for id_ in ("plain", "marked")]
    _, detections = write_system("beam", rows)
    plain, marked = (Record(id_, summary, document=text) for id_, text, summary in rows)
    marked.review, marked.risk, marked.risk_by = True, 0.99, "judge"
    page = open_page(make_page((write_jsonl([plain.to_json(), marked.to_json()]), detections)))
    assert shown_id(page) == "marked"
    assert texts(page, ".heading .badge") == ["Marked for review"]
    assert texts(page, ".risk") == ["risk 99%"]
    assert texts(page, "#documents .figure") == ["99%", "1%"]
    page.select_option("#show", label="Marked for review (1)")
    assert listed(page) == ["marked"]


def test_a_table_keeps_its_review_marks(run_cpmi, open_page, tmp_path):
    table, path = tmp_path / "results.csv", tmp_path / "table.html"
    table.write_text("id,summary,risk,review\na,Cats nap.,0.7,no\nb,Cats fly.,0.99,yes\n")
    assert run_cpmi("view", table, "--no-detector", "-o", path).code == 0
    page = open_page(path)
    assert texts(page, "#documents .state") == ["Marked for review", "Not checked"]
    assert texts(page, "#documents .figure") == ["99%", ""]


def test_a_summary_that_was_edited_loses_its_stored_verdict(page_of, open_page):
    page = open_page(page_of(repaired(COST, COST).to_json() | {"summary": "Repairs are free."}))
    assert texts(page, ".badge, .risk") == ["Not checked"]


def test_a_share_of_new_words_is_never_shown_as_a_risk(page_of, open_page):
    ratings = {
        "named": {"risk_by": "lookup", "settings": {"risk_model": "entailment"}},
        "released": {"settings": {"risk_model": "lookup"}, "review": True},
        "rated": {"settings": {"risk_model": "lookup"}, "risk_by": "detector"},
    }
    page = open_page(page_of(*(Record(n, "Cats nap.", risk=0.8, **r) for n, r in ratings.items())))
    assert listed(page) == ["rated", "released", "named"]
    assert texts(page, "#documents .state") == ["High risk", "Marked for review", "Not checked"]
    assert texts(page, "#documents .figure") == ["80%", "", ""]
    page.click("#row-2")
    assert "80% of its words are not in the source" in page.inner_text(".concern")
    assert "risk" not in page.inner_text("#summaries")


def test_without_a_detector_nothing_looks_clean(page_of, open_page):
    rows = [{"id": id_, "document": BRIDGE, "summary": "Repairs cost £9m."} for id_ in "ba"]
    page = open_page(page_of(*rows))
    assert page.inner_text("#overview") == "Not checked: no verdict on 2 of 2 summaries."
    assert set(texts(page, ".badge, .verdict, .state")) == {"Not checked"}
    assert (texts(page, "#sort option"), listed(page)) == (["Input order"], ["b", "a"])
    assert not page.is_visible("#figures")
    assert (texts(page, ".held"), texts(page, "#passages .quiet")) == ([COST], ["Closest wording"])


def test_three_systems_show_the_settings_that_differ(write_system, make_page, open_page):
    rules = PRESETS | {"penalised": PRESETS["beam"] | {"name_penalty": 2.5, "risk_model": "fast"}}
    systems = [
        write_system(
            name, BEAM, settings={"model": "m"} | Settings().updated(rules[name]).to_json()
        )
        for name in ("beam", "penalised", "paper")
    ]
    page = open_page(make_page(*systems))
    beam, penalised, paper = (set(line.split(" · ")) for line in texts(page, ".settings"))
    assert penalised - beam == {"name_penalty 2.5", "risk_model fast"}
    assert paper - beam == {"λ 0.065602"}
    assert "beam 5" not in beam


def test_differing_words_are_a_layer(two_systems, open_page):
    page = open_page(two_systems, address="#bridge")
    assert texts(page, ".differs") == []
    page.check("#differences")
    assert texts(page, ".differs") == ["£9m", "overall.", "£2m."]


def test_a_repair_is_named_counted_and_shown_word_by_word(page_of, open_page):
    changes = [
        ("trimmed", "It shut on Monday in Oslo.", "It shut on Monday."),
        ("corrected", "Ferries run daily from here.", "Ferries run hourly from here."),
        ("dropped", "Pigs fly.", ""),
        ("quoted", "Everyone pays.", COST),
    ]
    original, summary = (" ".join(filter(None, side)) for side in [*zip(*changes, strict=True)][1:])
    page = open_page(page_of(repaired(COST, summary, original, changes)))
    assert page.inner_text("#overview") == (
        "1 of 1 summary needs attention: 1 repaired. "
        "Repair made 4 changes: 1 trimmed, 1 corrected, 1 removed, 1 quoted."
    )
    assert texts(page, ".verdict b") == ["Supported", "Supported", "Removed", "Supported"]
    labels = ["Mended: trimmed", "Corrected", "Quoted from the source"]
    assert texts(page, ".badge.changed") == labels
    assert texts(page, "del") == ["Monday in Oslo.", "daily", "Pigs fly.", "Everyone pays."]
    assert texts(page, "ins") == ["Monday.", "hourly", COST]
    assert texts(page, ".removed .reason") == ["The source differs."]
    assert texts(page, ".held") == [COST]
    assert "Changed by repair (1)" in texts(page, "#show option")


def test_a_summary_that_lost_much_says_so_and_not_its_risk(open_page, tmp_path):
    record = repaired(COST, COST, f"{COST} Pigs fly.", [("dropped", "Pigs fly.", "")])
    record.review, record.risk, record.lost = True, 0.3, 0.5
    path = tmp_path / "lost.html"
    content = page_content([System("repaired", path, [record])], Detections(), Reviews())
    path.write_text(render_page(content, "Lost"))
    page = open_page(path)
    assert "Repair removed 50% of its claims. Check what is left." in texts(page, ".concern")
    assert "risk" not in " ".join(texts(page, ".system > p, .system > .heading"))


def test_evidence_is_found_in_a_source_that_reading_has_tidied(page_of, open_page):
    record = repaired(f"\r\n  It rained.\r\n{COST}", "Repairs will cost £2m.")
    assert texts(open_page(page_of(record)), ".held") == [COST]
    record.document = None
    page = open_page(page_of(record))
    assert page.is_visible("blockquote")
    assert texts(page, "blockquote p") == [COST]


def test_empty_and_unfinished_summaries_need_attention(page_of, open_page):
    page = open_page(
        page_of(
            Record("empty", "", document="It rained."),
            Record("cut", "It", unfinished=True, truncated=True, warnings=["It is not English."]),
            Record("lead-in", "Here is a summary:"),
        )
    )
    assert texts(page, "#documents .state") == ["Empty", "Cut short", "No claim"]
    assert texts(page, ".concern") == ["The summary is empty."]
    page.keyboard.press("n")
    for note in ("A length limit cut", "source was cut", "It is not English."):
        assert note in page.inner_text("#summaries")


def test_a_passage_stays_marked_when_the_pointer_and_the_focus_leave(one_system, open_page):
    page = open_page(one_system)
    page.locator(".sentence").first.click()
    assert page.text_content(".held").startswith("The council met")
    page.locator(".flagged").first.click()
    page.hover("#source")
    page.click("#source")
    page.keyboard.press("Shift+Tab")
    assert texts(page, ".held") == [COST]
    assert is_in_view(page, ".held")


def test_further_passages_are_one_click_away(write_system, make_page, open_page):
    rows = [("a", BRIDGE, "The council met about bridge repairs, to cost £2m.")]
    page = open_page(make_page(write_system("beam", rows)))
    assert texts(page, ".held") == [COST]
    page.get_by_label("Passage 2").click()
    assert page.text_content(".held").startswith("The council met")
    assert is_in_view(page, ".held")


@pytest.mark.parametrize(("width", "height"), [(320, 568), (390, 844), (950, 700)])
def test_a_narrow_screen_shows_the_word_and_its_passage(two_systems, open_page, width, height):
    page = open_page(two_systems, width, height, "#bridge")
    page.locator(".sentence").first.click()
    page.locator(".flagged").first.click()
    assert texts(page, ".held") == [COST]
    assert is_in_view(page, ".held")
    assert is_in_view(page, ".flagged")
    assert is_in_view(page, ".marks .wrong")
    assert not overflows(page)


def test_detections_of_version_1_give_verdicts_on_sentences(write_system, make_page, open_page):
    results, detections = write_system("beam", BEAM[1:2])
    stored = json.loads(detections.read_text())
    kept = {name: stored[name] for name in ("format", "id", "words", "probability", "flagged")}
    detections.write_text(json.dumps(kept | {"version": 1}))
    page = open_page(make_page((results, detections)))
    assert texts(page, ".verdict b") == ["Supported", "Unsupported", "Supported"]
    assert (texts(page, ".held"), texts(page, "#passages .quiet")) == ([COST], ["Closest wording"])


def test_the_released_files_open(make_page, open_page):
    files = RELEASED / "results.jsonl", RELEASED / "detections.jsonl"
    page = open_page(make_page(files, options=["--no-detector"]), address="#a")
    assert page.inner_text("#source") == "the river will open."
    assert texts(page, ".risk") == []


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844), (740, 360)])
def test_a_flagged_word_leads_to_its_own_passage(write_system, make_page, open_page, width, height):
    rows = [("a", BRIDGE, "The council *sang on Monday, and bridge repairs will cost *pennies.")]
    page = open_page(make_page(write_system("beam", rows)), width, height)
    assert texts(page, ".reason") == ['The source does not mention "sang" or "pennies".']
    page.locator(".flagged").first.click()
    assert page.text_content(".held").startswith("The council met")
    assert is_in_view(page, ".held")
    page.locator(".flagged").last.press("Enter")
    assert texts(page, ".held") == [COST]
    assert is_in_view(page, ".held")
