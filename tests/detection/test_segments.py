import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmi_fairseq.text.markup import without_markup
from cpmi_fairseq.text.segments import claims, segments
from cpmi_fairseq.text.transcripts import is_dialogue

FACTS = ["Sales rose 8% last year", "Brayford beat Elmstead 3-1", "12 drills were sold"]


def texts(text):
    return [claim.text for claim in claims(text)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize("marker", ["{}. ", "{}) ", "- ", "  * ", "• ", "> - ", ""])
@pytest.mark.parametrize(
    "lead_in", ["Here is a summary:", "Sure! Here's the summary in 95 words:", "## Key points"]
)
def test_a_list_holds_the_same_claims_as_prose(lead_in, marker, line_end):
    items = [marker.format(number) + fact for number, fact in enumerate(FACTS, start=1)]
    assert texts(line_end.join([lead_in, *items, "", "I hope this helps!"])) == FACTS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Here is a summary: Sales rose.", ["Sales rose."]),
        ("**Summary:** Sales rose.\n\n---\n## Costs\nThey fell.", ["Sales rose.", "They fell."]),
        ("The firm closed two plants:\n- Leeds", ["The firm closed two plants:", "Leeds"]),
        ("# Manager arrested\nShe denies it.", ["Manager arrested", "She denies it."]),
        ("Here is where he died.", ["Here is where he died."]),
    ],
)
def test_only_what_speaks_of_the_summary_is_no_claim(text, expected):
    assert texts(text) == expected


def test_wrapped_prose_keeps_its_sentences():
    prose = "The manager of Norvik Tools, Dana Orwick, met Prime Minister Jo Hale. She left Leeds."
    for width in range(35, 80):
        assert [" ".join(t.split()) for t in texts(textwrap.fill(prose, width))] == texts(prose)


def test_each_sentence_of_a_turn_has_its_speaker():
    found = segments("Ann: hi. I am late\nproject manager: ok\nDr. Lee: Fine.")
    assert [(each.speaker, each.text) for each in found] == [
        ("Ann", "Ann: hi."),
        ("Ann", "I am late"),
        ("project manager", "project manager: ok"),
        ("Dr. Lee", "Dr. Lee: Fine."),
    ]


def test_markup_is_dropped_and_text_is_kept():
    assert (
        without_markup("**Sales** of [a_b](http://x.y) _rose_, 2 * 3") == "Sales of a_b rose, 2 * 3"
    )


@given(st.lists(st.sampled_from([*"aBİ.:!*#1- \n\r\u2028\u2029\x85\xa0", "Summary:", "Sure!"])))
def test_segments_are_whole_words_in_order_and_leave_out_only_markers(pieces):
    text, end = "".join(pieces), 0
    for each in segments(text):
        assert each.start >= end and text[each.start : each.end] == each.text == each.text.strip()
        assert not text[each.start - 1 : each.start].strip() or each.start == 0
        assert not text[each.end : each.end + 1].strip()
        assert "B" not in text[end : each.start]
        end = each.end
    assert "B" not in text[end:]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann: hi. I am late.\nTom: ok", True),
        ("Name: Ann\nAge: 40\nTown: Hull\nJob: vet\nPet: cat", False),
        ("Update: it rained. The match is off.", False),
    ],
)
def test_a_form_or_one_label_is_no_dialogue(text, expected):
    assert is_dialogue(segments(text)) == expected
