"""`cpmi repair` and Repairer, with a detector whose right answers are plain."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmi_fairseq import Detector, Document, Record, Repairer
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.verifying.drafts import Draft
from cpmi_fairseq.verifying.verifier import Verifier
from tests.stand_ins import ByWords
from tests.verifying.conftest import WordsOfTheSource

BRIDGE = "The town council closed the old bridge after a storm."
REPAIRS = "Repairs to the bridge will cost £2m and take a year."
SOURCE = (
    f"{BRIDGE} It had stood for a century. {REPAIRS} Traders on the river fear for their shops."
)
RIGHT = ["The council closed the bridge.", "Traders fear for  their shops.", "Repairs cost £2m."]
WRONG = ["Penguins invaded Mars yesterday.", "Zebras adore jazz."]


def actions(record):
    return [change["action"] for change in record.changes]


def test_trim_quote_and_drop(detector):
    summary = (
        "Here is a summary:\r\n\r\n"
        "* The council closed the **old** bridge in Birmingham.\r\n"
        "* Penguins invaded Mars yesterday.\r\n"
        "* Repairs to the bridge will cost £9m.\r\n"
        "* Traders fear for  their shops"
    )
    record = Repairer(detector).repair(SOURCE, summary)
    assert record.summary == (
        "Here is a summary:\r\n\r\n* The council closed the **old** bridge.\r\n"
        f"* {REPAIRS}\r\n* Traders fear for  their shops"
    )
    assert actions(record) == ["trimmed", "dropped", "quoted"]
    assert record.changes[0]["unsupported"] == ["Birmingham."]
    assert [sentence["quoted"] for sentence in record.sentences] == [False, True, False]
    assert (record.original, record.supported) == (summary, True)


@given(st.permutations([*RIGHT, *WRONG]), st.sampled_from([" ", "\n", "\n\n", "\r\n- ", "  "]))
def test_supported_sentences_and_their_layout_stay(sentences, gap):
    marker = "- " if "-" in gap else ""
    repairer = Repairer(Detector(WordsOfTheSource(), "words", 0.5))
    record = repairer.repair(SOURCE, marker + gap.join(sentences))
    assert record.summary == marker + gap.join(each for each in sentences if each in RIGHT)
    for each, text in [
        *((s, record.summary) for s in record.sentences),
        *((c, record.original) for c in record.changes),
    ]:
        assert text[each["start"] : each["end"]] == each["text"]
    spans = [span for sentence in record.sentences for span in sentence["evidence"]]
    assert spans and all(SOURCE[span["start"] : span["end"]] == span["text"] for span in spans)


def test_a_source_with_text_never_gets_an_empty_summary(detector):
    assert Repairer(detector).repair(SOURCE, " ".join(WRONG)).summary == BRIDGE
    assert Repairer(detector).repair("closed", WRONG[0]).summary == "closed."
    empty = Repairer(detector).repair("", WRONG[0])
    assert (empty.summary, empty.supported) == ("", False)


def test_a_quote_makes_sense_alone(detector):
    quote = Repairer(detector).repair(SOURCE, "Zebras stood for a century.").summary
    assert quote == f"{BRIDGE} It had stood for a century."
    chat = "Ann: Are you coming?\nTom: No. My late train leaves at nine tonight.\nAnn: Fine."
    quote = Repairer(detector).repair(chat, "Zebras take the late train at nine.").summary
    assert quote == "Tom: No. My late train leaves at nine tonight."


def test_the_dial_and_the_budget(detector):
    summary = "The council closed the old bridge in Birmingham."
    assert actions(Repairer(detector, max_risk=0.95).repair(SOURCE, summary)) == []
    assert actions(Repairer(detector, mend_tries=0).repair(SOURCE, summary)) == ["quoted"]
    # At 0.06 a first try with a risk of 0.05 passes, and a mend with the same risk does not.
    assert actions(Repairer(detector, max_risk=0.06).repair(SOURCE, RIGHT[0])) == []
    assert actions(Repairer(detector, max_risk=0.06).repair(SOURCE, summary)) == ["quoted"]


def our_draft(source, summary, is_cut=False):
    return Draft(Document("", source), Record("", summary, unfinished=is_cut), is_ours=True)


def checked(detector, summary, answers, tries=4, **draft):
    asked = []

    def correct(corrections):
        if corrections[0].objection:  # This writer follows no instructions.
            return [[]]
        asked.extend(corrections)
        return [[answers[len(asked) - 1]]]

    verifier = Verifier(detector, detector.threshold, tries, correct)
    (record,) = verifier.verify([our_draft(SOURCE, summary, **draft)])
    return record.summary, asked


def test_a_sentence_is_written_again_from_its_fault_and_after_what_was_kept(detector):
    summary = "The council closed the old bridge in Birmingham. Traders adore their shops."
    text, (asked,) = checked(detector, summary, [RIGHT[1]])
    assert text == f"The council closed the old bridge. {RIGHT[1]}"
    assert (asked.before, asked.opening) == ("The council closed the old bridge. ", "Traders")
    assert asked.barred == ("adore",)


@pytest.mark.parametrize("tries", [1, 2])
def test_mending_stops_at_its_budget(detector, tries):
    answers = ["The council painted the bridge.", "The council sold the bridge."]
    text, asked = checked(detector, "The council adored the bridge.", answers, tries)
    assert text == BRIDGE
    assert len(asked) == tries
    # The quote is checked in its place, and then the finished summary.
    assert detector.scorer.checked[1:] == [*answers[:tries], BRIDGE, BRIDGE]


def test_our_own_summary_neither_repeats_itself_nor_breaks_off(detector):
    summary = f"{RIGHT[0]} {RIGHT[0]} Traders fear for"
    assert checked(detector, summary, [], is_cut=True)[0] == RIGHT[0]
    assert checked(detector, "The council closed the", [], is_cut=True)[0] == BRIDGE
    assert checked(detector, "Here is a summary:", [])[0] == BRIDGE


def test_a_sentence_that_leans_on_a_replaced_one_is_written_again(detector):
    summary = "The council adored the old bridge. They fear for their shops."
    text, asked = checked(detector, summary, ["no", "no", RIGHT[1]])
    assert (text, asked[-1].before) == (f"{BRIDGE} {RIGHT[1]}", f"{BRIDGE} ")


def test_the_command_resumes_and_says_what_changed(detector, run_cpmi, write_jsonl, tmp_path):
    rows = [{"document": SOURCE, "summary": each} for each in (RIGHT[0], "Repairs will cost £9m.")]
    output = tmp_path / "out.jsonl"
    first = run_cpmi("repair", write_jsonl(rows[:1]), "-o", output)
    second = run_cpmi("repair", write_jsonl(rows), "-o", output)
    assert "0 changed, 1 sentences kept" in first.err
    assert "1 changed, 1 quoted, 1 summaries kept from an earlier run" in second.err
    assert [record.summary for record in read_results(output)] == [RIGHT[0], REPAIRS]
    text = run_cpmi("repair", write_jsonl(rows[1:]), "--format", "text", "--cite").out
    assert f"«{REPAIRS}» [1]\n  [1] {REPAIRS}\n  quoted: Repairs will cost £9m.\n" in text
    assert run_cpmi("repair", write_jsonl(rows), "-o", output, "--max-risk", 0.2).code == 2


def test_the_command_with_a_summarizer(detector, run_cpmi, write_jsonl, tiny_pair):
    rows = write_jsonl([{"document": SOURCE, "summary": f"{RIGHT[0]} Traders adore their shops."}])
    record = json.loads(run_cpmi("repair", rows, "--model", tiny_pair.model).out)
    assert record["summary"].startswith(RIGHT[0]) and "adore" not in record["summary"]
    assert record["settings"]["model"] == str(tiny_pair.model)


def test_without_a_summarizer_it_imports_no_fairseq():
    program = "import sys; from cpmi_fairseq import Repairer; assert 'fairseq' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_half_an_invented_name_is_never_left_behind():
    class DoubtsTheName(ByWords):
        def probabilities(self, document, summary):
            return [
                0.9 * ("League" in summary and word in ("League", "One"))
                for word in summary.split()
            ]

    repairer = Repairer(Detector(DoubtsTheName(), "name", 0.5))
    source = "Rovers pulled one back and won the cup on Saturday."
    assert repairer.repair(source, "League One side Rovers won the cup.").summary == source


def test_new_words_must_do_better_than_a_trim(detector):
    detector = Detector(detector.scorer, "words", 0.1)
    assert checked(detector, "The council closed the old bridge in Leeds.", [])[0] != BRIDGE
    assert checked(detector, "The council adored the bridge.", RIGHT[:1] * 2)[0] == BRIDGE


def ours(detector, source, summary, **draft):
    (record,) = Verifier(detector, 0.5, 0).verify([our_draft(source, summary, **draft)])
    return record.summary


@pytest.mark.parametrize(
    ("ending", "is_cut"),
    [
        (" Repairs cost Dr.", True),
        (" Traders fear for the", False),
        ("\n2.", True),
        ("\n\n**Key points:**", True),
        ("\n-", True),
        (" The council closed the shops on the river:\n- Zebras adore jazz.", False),
    ],
)
def test_our_own_summary_ends_with_a_whole_sentence(detector, ending, is_cut):
    assert ours(detector, f"{SOURCE} Dr Lee agreed.", RIGHT[0] + ending, is_cut=is_cut) == RIGHT[0]


def test_a_quote_brings_no_sentence_that_is_already_there(detector):
    assert ours(detector, SOURCE, f"{BRIDGE} Zebras stood for a century.") == BRIDGE


@pytest.mark.parametrize(
    "text",
    [
        "The Senate approved the bill on Monday. The Senate did not approve the bill on Monday.",
        "Revenue in the northern region rose 8%. Revenue in the southern region rose 8%.",
    ],
)
def test_sentences_that_differ_in_one_word_both_stay(detector, text):
    assert ours(detector, text, text) == text


def test_no_pronoun_outlives_its_subject(detector):
    summary = f"{RIGHT[0]} Zebras adore jazz. They fear the storm. They fear for their shops."
    assert ours(detector, SOURCE, summary) in (RIGHT[0], f"{RIGHT[0]} {SOURCE.rpartition('. ')[2]}")


@pytest.mark.parametrize(
    "source", ["so we talked about the thing " * 2000, "Let me know if you can come."]
)
def test_a_source_without_sentences_gives_a_short_stretch(detector, source):
    summary = ours(detector, source, WRONG[0])
    assert 0 < len(summary) < 500 and summary[:-1] in source


def test_a_table_keeps_its_header_and_gains_no_prose(detector):
    table = "| Item | Zebra |\n|---|---|\n| Repairs | £2m |\n"
    assert (
        Repairer(detector).repair(SOURCE, table + "| Repairs to the bridge | £9m |\n").summary
        == table
    )


def test_a_quoted_item_keeps_its_lead_in(detector):
    rules = "Tenants must not:\n\n- Keep pets in the flat overnight.\n- Smoke in the hall."
    record = Repairer(detector).repair(rules, "Tenants keep cats as pets in the flat overnight.")
    assert record.summary == "Tenants must not: Keep pets in the flat overnight."


@pytest.mark.parametrize("rule", ["|-|-|", "|:--|--:|", "---|---"])
@pytest.mark.parametrize("bar", ["|", ""])
def test_a_header_that_fails_stays_and_is_not_called_supported(detector, rule, bar):
    table = f"{bar}Zebras | Cost{bar}\n{rule}\n{bar}Repairs | £2m{bar}\n"
    record = Repairer(detector).repair(SOURCE, f"{table}{bar}Repairs to the bridge | £9m{bar}\n")
    assert (record.summary, record.supported) == (table, False)
    assert not detector.check(SOURCE, record.summary).supported


@pytest.mark.parametrize(
    "line", ["- [x] {}", "100. {}", "(ii) {}", "## 1. {}", "{}\n=====", "> - {}", "**1.** {}"]
)
def test_a_dropped_line_leaves_nothing_behind(detector, line):
    record = Repairer(detector).repair(SOURCE, f"{line.format(WRONG[0])}\n\n{BRIDGE}")
    assert record.summary == BRIDGE


@pytest.mark.parametrize("heading", ["## 1. Zebra results", "**1. Zebras**", "2. **Zebras**"])
def test_a_numbered_topic_is_no_claim(detector, heading):
    summary = f"{heading}\n\n{RIGHT[0]}"
    assert Repairer(detector).repair(SOURCE, summary).summary == summary


class DoubtsDecisions:
    """It rejects whatever is told under a lead-in with "Decisions"."""

    def score(self, claims, threshold):
        return [Score.throughout(each, 0.9 * ("Decisions" in each.context)) for each in claims]


def test_a_sentence_and_its_quote_are_checked_under_their_lead_in():
    detector = Detector(DoubtsDecisions(), "decisions", 0.5)
    summary = f"{RIGHT[0]}\n\nDecisions:\n- Repairs to the bridge will cost £2m.\n\n{RIGHT[1]}"
    record = Repairer(detector).repair(SOURCE, summary)
    assert actions(record) == ["dropped"]
    again = detector.check(SOURCE, record.summary).sentences
    assert [each.risk for each in again] == [each["risk"] for each in record.sentences]


@pytest.mark.parametrize(
    "label", ["## Next steps\n\n", "Key points:\n", "## Notes\n\n**Other:**\n"]
)
def test_a_label_goes_with_the_last_item_under_it(detector, label):
    rest = f"## Costs\n\n- {RIGHT[2]}"
    first = f"{RIGHT[0]}\n\n"
    record = Repairer(detector).repair(SOURCE, f"{first}{label}- {WRONG[0]}\n\n{rest}")
    assert record.summary == first + rest
    record = Repairer(detector).repair(SOURCE, f"{first}{label}- {WRONG[0]}\n- {RIGHT[2]}")
    assert record.summary == f"{first}{label}- {RIGHT[2]}"


def test_a_list_goes_with_its_lead_in(detector):
    summary = f"{RIGHT[0]}\n\nZebras should avoid these:\n- The river\n- The shops\n\n{RIGHT[2]}"
    assert Repairer(detector).repair(SOURCE, summary).summary == f"{RIGHT[0]}\n\n{RIGHT[2]}"
