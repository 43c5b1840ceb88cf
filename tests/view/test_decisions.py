"""Deciding sentence by sentence, in real Chromium."""

import pytest

from tests.view.pages import (
    COST,
    chosen_sentence,
    edit,
    listed,
    press,
    repaired,
    save,
    shown_id,
    texts,
)

WRONG_COST = "Repairs to the bridge will cost £9m."
MARKDOWN = (
    "# Bridge 😀\r\n\r\nIt  shut.  Pigs fly. It\u00a0rained.\n\n"
    f"Animals\n---\n\n- Cows sing.\n\n## Plants\n\n- Trees walk.\n\n## Money\n\n1. {WRONG_COST}\n"
    "2. Work *starts*\n   soon.\n3. It  shut.\n"
)
REPAIRED = (
    "# Bridge 😀\r\n\r\nIt  shut.  It\u00a0rained.\n\n"
    f"## Money\n\n1. {COST}\n2. Work *starts*\n   soon.\n"
)
CHANGES = [
    *(("dropped", text, "") for text in ("Pigs fly.", "Cows sing.", "Trees walk.")),
    ("corrected", WRONG_COST, COST),
    ("dropped", "It  shut.", ""),
]


def choose(page, words):
    page.locator(".text, .gone", has_text=words).first.click()


@pytest.fixture
def final(tmp_path):
    return lambda page: save(page, tmp_path / "review.jsonl")[0]["summary"]


def test_a_dismissed_flag_leaves_attention_until_it_is_taken_back(one_system, open_page):
    page = open_page(one_system)
    page.select_option("#show", "Needs attention")
    page.get_by_role("button", name="Dismiss").click()
    assert page.inner_text("#overview") == (
        "1 of 3 summaries needs attention: 1 unsupported. Decided: 1 dismissed."
    )
    assert texts(page, ".dismissed .verdict :is(b, .badge)") == ["Not found", "Dismissed"]
    assert "Needs attention (1)" in texts(page, "#show option")
    press(page, "ndnn")
    assert (listed(page), chosen_sentence(page)) == (["birds"], "Mice left.")
    page.keyboard.press("d")
    page.reload()
    assert page.inner_text("#overview") == "Nothing needs attention. Decided: 3 dismissed."
    assert texts(page, "#documents .state") == ["Decided", "Decided", "Supported"]
    assert page.is_disabled("#next-flag")
    page.keyboard.press("z")
    assert (shown_id(page), texts(page, ".heading .badge")) == ("birds", ["Unsupported"])


def test_an_edited_sentence_is_not_checked(page_of, open_page, final):
    page = open_page(page_of(repaired(COST, COST)))
    edit(page, "Repairs are free.")
    page.reload()
    assert texts(page, ".verdict :is(b, .badge)") == ["Not checked", "Edited"]
    assert "Supported" not in page.inner_text("#summaries") + page.inner_text("#documents")
    assert page.inner_text("#overview") == "Nothing needs attention. Decided: 1 edited."
    assert (texts(page, ".risk"), final(page)) == ([], "Repairs are free.")
    edit(page, COST)
    assert texts(page, ".verdict :is(b, .badge)") == ["Supported"]


def test_typing_is_kept_unless_it_is_cancelled(page_of, open_page, final):
    page = open_page(page_of(repaired(COST, "It shut.")))
    press(page, ["e", *" Draw", "ArrowUp", "Escape"])
    assert final(page) == "It shut."
    press(page, ["e", *" Draw"])
    assert final(page) == "It shut. Draw"
    assert page.inner_text("#progress") == "0 of 1 marked"


def test_a_repair_is_accepted_or_undone_and_then_shows_its_old_failure(page_of, open_page, final):
    page = open_page(page_of(repaired(COST, COST, WRONG_COST, [("corrected", WRONG_COST, COST)])))
    page.keyboard.press("a")
    assert (texts(page, ".heading .badge"), final(page)) == (["Supported"], COST)
    page.keyboard.press("z")
    assert texts(page, ".heading .badge") == ["Repaired"]
    page.keyboard.press("u")
    assert texts(page, ".verdict > *") == ["Unsupported", "risk 90%", "Undone"]
    assert texts(page, ".flagged, .reason") == ["£9m.", "The source differs."]
    assert (texts(page, ".heading .badge"), final(page)) == (["Decided"], WRONG_COST)
    press(page, "dz")
    assert texts(page, ".verdict .badge") == ["Undone"]


def test_a_sentence_that_failed_no_check_comes_back_as_not_checked(page_of, open_page, final):
    record = repaired(COST, COST, f"{COST} And so", [("dropped", "And so", "")])
    record.changes[0]["risk"] = record.original = None
    page = open_page(page_of(record))
    page.get_by_role("button", name="Put back").click()
    assert texts(page, ".verdict b") == ["Supported", "Not checked"]
    assert final(page) == f"{COST} And so"


def test_what_is_put_back_returns_to_its_place_with_its_markdown(page_of, open_page, final):
    page = open_page(page_of(repaired(COST, REPAIRED, MARKDOWN, CHANGES)))
    assert final(page) == REPAIRED
    choose(page, "Trees walk.")
    page.keyboard.press("u")
    assert final(page) == REPAIRED.replace("## Money", "## Plants\n\n- Trees walk.\n\n## Money")
    press(page, "nu" * 4)
    assert final(page) == MARKDOWN


def test_an_edit_changes_no_other_byte(page_of, open_page, final):
    page = open_page(page_of(repaired(COST, REPAIRED)))
    choose(page, COST)
    edit(page, "It costs $& **more**.")
    assert final(page) == REPAIRED.replace(COST, "It costs $& **more**.")
    edit(page, "")
    choose(page, "rained")
    edit(page, " ")
    assert final(page) == REPAIRED.replace(f"1. {COST}\n", "").replace("  It\u00a0rained.", "")


def test_a_concern_about_the_whole_summary_is_settled_by_a_mark(page_of, open_page):
    page = open_page(page_of({"document": COST, "summary": COST, "review": True}))
    page.keyboard.press("r")
    assert texts(page, "#documents .state") == ["Decided"]
    page.keyboard.press("r")
    assert texts(page, "#documents .state") == ["Marked for review"]


def test_no_key_decides_on_a_summary_that_the_list_covers(one_system, open_page):
    page = open_page(one_system, 390, 844)
    page.click("#open-list")
    press(page, "dw")
    assert (texts(page, ".dismissed"), page.inner_text("#progress")) == ([], "0 of 3 marked")
