"""A repaired summary means what it meant, has whole marks, and is as `detect` finds it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cpmi_fairseq import Detector, Repairer
from cpmi_fairseq.detection import claims
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.verifying.correcting import is_wholesale
from tests.verifying.conftest import WordsOfTheSource
from tests.verifying.test_repair import BRIDGE, REPAIRS, RIGHT, SOURCE, WRONG, actions

FIRMS = "Acme makes bolts. Norvik went bankrupt last year. It owed £4m."


def repaired(source, summary, **options):
    return Repairer(Detector(WordsOfTheSource(), "words", 0.5), **options).repair(source, summary)


def test_a_pronoun_gets_the_name_of_the_subject_that_was_dropped():
    record = repaired(FIRMS, "Acme makes bolts. Norvik adored zebras and jazz. It owed £4m.")
    assert record.summary == "Acme makes bolts. Norvik owed £4m."


def test_a_sentence_that_got_its_subject_can_still_be_mended():
    summary = (
        "Acme makes bolts. Norvik, a zebra firm, adored jazz. It went bankrupt last year in Leeds."
    )
    assert repaired(FIRMS, summary).summary == "Acme makes bolts. Norvik went bankrupt last year."


def test_a_pronoun_stays_where_its_subject_does():
    record = repaired(FIRMS, "Norvik went bankrupt. Norvik adored zebras and jazz. It owed £4m.")
    assert record.summary == "Norvik went bankrupt. It owed £4m."


def test_a_pronoun_goes_where_its_subject_cannot_be_named():
    record = repaired(FIRMS, "Acme makes bolts. Some zebras adore jazz. It makes bolts.")
    assert record.summary == "Acme makes bolts."


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("**{wrong} {right}**", "**{right}**"),
        ("**{right} {wrong}** {other}", "**{right}** {other}"),
        ("{right} *{wrong} {wrong}* {other}", "{right} {other}"),
        ("**Closure:** {wrong} {right}", "**Closure:** {right}"),
        ("- **Closure:** {wrong} {wrong}\n- {other}", "- {other}"),
        ('{other} "{right} {wrong}"', '{other} "{right}"'),
        ("[{wrong} {right}](/bridge)", "[{right}](/bridge)"),
        (
            "{right}\n\n**Repairs:** Repairs to the bridge will cost £9m.",
            "{right}\n\n**Repairs:** {quote}",
        ),
        ("{right} **Repairs to the bridge will cost £9m. {other}**", "{right} **{quote} {other}**"),
        ("{right} Repairs to the bridge will cost £9m [2].", "{right} {cited}"),
        ("The council closed the [old bridge in Leeds](/bridge).", BRIDGE),
    ],
)
def test_marks_labels_and_citations_stay_whole(summary, expected):
    parts = {"wrong": WRONG[0], "right": RIGHT[0], "other": RIGHT[1], "quote": REPAIRS}
    parts["cited"] = f"{REPAIRS[:-1]} [2]."
    source = f"{SOURCE} It is a closure."
    assert repaired(source, summary.format(**parts)).summary == expected.format(**parts)


PIECES = st.lists(
    st.sampled_from([*RIGHT, *WRONG, "Repairs to the bridge will cost £9m."]),
    min_size=1,
    max_size=3,
)
BLOCKS = st.tuples(
    st.sampled_from(["{}", "- {}", "**{}**", "- *{}*", "## Notes\n\n{}", "**Bridge:** {}"]), PIECES
)


@given(st.lists(BLOCKS, min_size=1, max_size=6))
def test_any_result_is_sound_markdown_and_is_what_detect_finds(parts):
    record = repaired(SOURCE, "\n\n".join(form.format(" ".join(own)) for form, own in parts))
    assert "*" not in MarkdownIt().render(record.summary)
    found = Detector(WordsOfTheSource(), "words", 0.5).check(SOURCE, record.summary)
    assert (found.supported, found.risk) == (record.supported, record.risk)
    assert [(s.start, s.end, s.risk) for s in found.sentences] == [
        (s["start"], s["end"], s["risk"]) for s in record.sentences
    ]


class DoubtsWhatComesLate:
    """It rejects "Repairs cost £2m." only in a summary that is longer than any window."""

    def score(self, claims, threshold):
        return [
            Score.throughout(each, 0.9 * ("£2m" in each.text and each.first_word > 60))
            for each in claims
        ]


def test_a_sentence_that_fails_only_in_the_finished_summary_is_dropped():
    opening = " ".join([RIGHT[0]] * 20)
    record = Repairer(Detector(DoubtsWhatComesLate(), "late", 0.5)).repair(
        SOURCE, f"{opening} {RIGHT[2]}"
    )
    assert (record.summary, record.supported, actions(record)) == (opening, True, ["dropped"])


def test_an_item_far_down_a_list_is_still_read_under_its_lead_in():
    class Records:
        contexts = []  # noqa: RUF012

        def score(self, claims, threshold):
            self.contexts += [each.context for each in claims if each.text.startswith("Zebras")]
            return [Score.throughout(each, 0.0) for each in claims]

    summary = "Traders must not:\n" + "".join(f"- Zebras graze at gate {n}.\n" for n in range(30))
    Repairer(Detector(Records(), "records", 0.5)).repair(SOURCE, summary)
    assert set(Records.contexts) == {"Traders must not:"}


def test_the_text_that_is_parsed_grows_in_line_with_the_summary(monkeypatch):
    segments, sizes = claims.segments, []
    monkeypatch.setattr(claims, "segments", lambda text: sizes.append(len(text)) or segments(text))
    parsed = []
    for count in (15, 60):
        sizes.clear()
        repaired(SOURCE, " ".join([RIGHT[0], WRONG[0], RIGHT[1]] * count))
        parsed.append(sum(sizes))
    assert parsed[1] < 5 * parsed[0]


@pytest.mark.parametrize(
    "source",
    [
        "| Item | Price |\n|---|---|\n| Desk lamp | £20 |",
        '{\n  "item": "desk lamp",\n  "price": 20\n}',
        'An order:\n\n"item": "desk lamp",\n"price": 20',
        "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000",
    ],
)
def test_markup_and_data_are_never_quoted(source):
    assert repaired(source, "The item is a desk lamp that zebras adore.").summary in (
        "",
        "An order:",
    )


def test_a_myth_is_never_quoted_without_its_denial():
    source = (
        "Cold weather gives people colds in the winter. This is a myth. Viruses cause them all."
    )
    quote = repaired(source, "Cold weather gives people zebras.").summary
    assert quote == source.rpartition(" Viruses")[0]


def test_a_quoted_rule_keeps_its_exception():
    rule = "The tenant must pay for all repairs to the flat. This does not apply to the roof."
    assert repaired(rule, "The tenant must pay for all zebras and repairs.").summary == rule


def test_a_bare_rule_is_not_quoted_for_one_with_an_exception():
    rule, opening = "The local tax will rise by 3% in April.", "The council met."
    summary = f"{opening} The tax will rise by 3% in April except for zebras."
    assert repaired(f"{opening} {rule}\n\nCarers pay the old rate.", summary).summary == opening
    with_it = f"{rule} Carers are exempt."
    assert repaired(f"{opening} {with_it}", summary).summary == f"{opening} {with_it}"


def test_a_quote_never_completes_another_lead_in():
    source = (
        "Do not:\n\n- Take this medicine with alcohol.\n\nTake this medicine with food every day."
    )
    same = repaired(source, "Do not:\n\n- Take this medicine with zebra alcohol.")
    assert same.summary == "Do not:\n\n- Take this medicine with alcohol."
    other = repaired(source, "Do not:\n\n- Take this medicine with zebra food every day.")
    assert "food" not in other.summary


def test_a_summary_that_lost_over_a_fifth_is_marked_and_fails_the_gate(
    detector, run_cpmi, write_jsonl
):
    five = " ".join([*RIGHT, RIGHT[0], WRONG[0]])
    assert (repaired(SOURCE, five).lost, repaired(SOURCE, five).review) == (0.2, False)
    rows = write_jsonl([{"document": SOURCE, "summary": five}])
    assert run_cpmi("repair", rows, "--fail-on-review").code == 0
    rows = write_jsonl([{"document": SOURCE, "summary": f"{five} {WRONG[1]}"}])
    assert run_cpmi("repair", rows).code == 0
    result = run_cpmi("repair", rows, "--fail-on-review", "--format", "text")
    assert result.code == 1 and "1 marked for review" in result.err
    for line in ("0: [REVIEW] ", f"dropped: {WRONG[0]}", f"dropped: {WRONG[1]}", "lost 33% of its"):
        assert line in result.out


@pytest.mark.parametrize(
    ("correction", "is_refused"),
    [
        ("The board may close the Leeds plant in May.", False),
        ("The board will close the Leeds plant in May if no buyer is found.", False),
        ("Directors discussed the future of several sites.", True),
        ("The board will close the Leeds plant in May, " + "and it said much more " * 4, True),
    ],
)
def test_a_wholesale_rewrite_is_no_correction(correction, is_refused):
    assert is_wholesale("The board will close the Leeds plant in May.", correction) == is_refused
