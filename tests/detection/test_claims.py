"""What is read of a summary: its claims, their contexts, and which may pass unread."""

import random
import time

import pytest

from cpmi_fairseq import Detector, Repairer
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.detection.claims import claims_of, make_claim
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.citations import citations
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.verifying.editing import merged

NOTICE = "The library opens at nine. Its reading room was painted in June. Fines rose to £2."
TRAMS = "The Lark is a tram. It seats 60.\n\nThe Wren was rebuilt. It seats 45."
TABLE = "| Shop | Sales 2025 (£ million) | Mood |\n|---|---|---|\n| Old Town | 5 | very **good** |"
CITATIONS = [
    "[2][3]",
    "[^1]",
    "[4, 7]",
    "[1], [2]",
    "[[1]](https://example.org)",
    "[1](https://example.org)",
    "(Source: notes.pdf, p. 4)",
    "(see p. 12)",
    "(Ito et al., 2020)",
    "(Ito & Rao, 2019; Berg, 2021a)",
    "[Ito et al., 2020](https://example.org/a_(b))",
    "([Ito 2020](https://example.org))",
    "【4:0†notes】",
]
PIECES = [
    *["It seats 60. ", "The Lark is a tram. ", "He left", "That is a myth. ", "Do not:", "Ann: "],
    *["\n", "\n", "\n\n", "\n- ", "\n  - ", "\n## ", "\n1. ", "**", "**Cost:** ", " ", ". ", '"'],
    *[
        "Here is a summary",
        " of how",
        "Key points",
        ":",
        "|",
        " | ",
        "~~",
        "\xa0",
        "&nbsp;",
        "<br>",
    ],
    *[f"\n\n{TABLE}\n", "\n| a  b | [1] 2 |", "\n[^1]: notes.pdf\n", "\n```\n", *CITATIONS],
]


class Strangers:
    """Doubts the words that neither the source nor a copy vouches for."""

    def __init__(self):
        self.asked = []

    def score(self, made, threshold):
        self.asked += made
        risks = [[0.9 * (word not in c.source.text) for word in c.words] for c in made]
        return [Score(max(words), words) for words in risks]


def made(summary, source=NOTICE):
    return [claim for _, claim in claims_of(Source(source), summary)]


def random_texts(count):
    draw = random.Random(0)
    return ["".join(draw.choices(PIECES, k=draw.randrange(1, 16))) for _ in range(count)]


@pytest.mark.parametrize(
    ("summary", "context"),
    [
        ("Fines rose. The library opens.", ""),
        ("Fines rose. Acme raised its prices.", ""),
        ("Fines rose. This year, loans fell.", ""),
        ("Readers must not:\n- eat\n- sing", "Readers must not:"),
        ("Rules changed. Readers may:\n\n1. borrow\n   - maps", "Readers may: borrow:"),
        ("## Ideas that failed\n- Open late", "Ideas that failed:"),
        ("## Hours\nThe library opens late.", ""),
        ("Readers may:\n- borrow\n\nFines rose.", ""),
        ("- **East wing:** Work began. Costs rose.", "East wing:"),
        ("**East wing.** Work began.", "East wing:"),
        ("- **East wing:** Work began.\n- Costs rose.", ""),
        ("Here is a summary:\n- Fines rose", ""),
        ("Here is a short summary of the article in 50 words:\n\nIt rained.", ""),
        ("## Key points\n- Fines rose", ""),
        ("## Lark\nKey points:\n- Seats 60", "Lark:"),
        ("Fines rose. The Lark is a tram [1]. It seats 60.", "The Lark is a tram."),
        ("The Lark runs. It is red. It is new. It seats 60.", "The Lark runs. It is new."),
        ("Acme grew. In 2020, the company moved.", "Acme grew."),
        ("Acme grew.\n## Outlook\nIt will move.", "Acme grew. Outlook:"),
        ("Acme grew.\n## Birch\nIt will move.", "Birch:"),
        ("Acme grew. It plans to:\n- move", "Acme grew. It plans to:"),
        ("Fines rose. This upset readers.", "Fines rose."),
    ],
)
def test_a_claim_carries_what_it_hangs_from(summary, context):
    assert made(summary)[-1].context == context


def test_a_long_context_keeps_its_subject_and_its_negation():
    filler = "very " * 100
    context = made(f"Acme is {filler}old. It is {filler}sure that staff must not:\n- sing")[
        -1
    ].context
    assert context.startswith("Acme is") and context.endswith("staff must not:")
    assert len(context.split()) <= 40


def test_a_sentence_checked_alone_has_the_context_that_it_has_in_prose():
    earlier = ["The Lark runs.", "It is red."]
    whole = made(" ".join([*earlier, "It seats 60."]))[-1]
    assert make_claim(whole.source, "It seats 60.", earlier) == whole


def test_a_row_is_written_out_with_each_value_in_its_own_place():
    row = made(TABLE)[-1]
    assert row.text == "For Shop Old Town, Sales 2025 is £5 million, Mood is very good"
    assert row.words[3:] == ("", "Sales 2025 is £5 million,", "", "Mood is very", "good", "")


def test_an_item_is_held_to_the_file_that_its_heading_names():
    texts = ["# Acme Ltd\nAcme owes £4m.", "# Birch Ltd\nBirch owes £9m."]
    source = Source("\n\n".join(texts), [SourceFile(text) for text in texts])
    _, claim = claims_of(source, "## Acme\n- Debt is £9m")[-1]
    assert "£4m" in claim.source.open_text and "£9m" not in claim.source.open_text


@pytest.mark.parametrize(
    "label",
    [
        "## Next steps",
        "## Financial performance overview",
        "## Staffing",
        "## Risks, costs and open questions",
        "## Reading room",
        "## What happens next?",
        "**Action items**",
        "Key decisions:",
        "Decisions taken at the meeting:",
        "The main issues raised were:",
        "Here is a summary:",
        "Here is a summary of the library's report in three bullet points:",
    ],
)
def test_a_topic_claims_nothing(label):
    assert [claim.text for claim in made(f"{label}\n- Fines rose")] == ["Fines rose"]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("## Librarian Guilty", "Librarian Guilty"),
        ("## Fines Fall", "Fines Fall"),
        ("## Library opens room", "Library opens room"),
        ("## Arson attack", "Arson attack"),
        ("**£2 fines**", "£2 fines"),
        ("The library shut two rooms:", "The library shut two rooms:"),
        ("Here is a summary of how the clerk took £1.5m:", "the clerk took £1.5m:"),
        ("Here is a summary of the arson trial:", "the arson trial:"),
    ],
)
def test_a_heading_or_a_lead_in_that_asserts_is_checked(label, text):
    assert [claim.text for claim in made(f"{label}\n- Fines rose")] == [text, "Fines rose"]


def test_repair_goes_through_the_claims_that_are_checked():
    repairer = Repairer(Detector(Strangers(), "strangers", 0.5))
    assert "Arson" not in repairer.repair(NOTICE, "## Arson attack\nFines rose to £2.").summary


@pytest.mark.parametrize("citation", CITATIONS)
@pytest.mark.parametrize("layout", ["Fines rose {}. Loans fell.", "Fines rose. {} Loans fell."])
def test_a_citation_is_no_part_of_a_claim(layout, citation):
    summary = layout.format(citation)
    assert [claim.text for claim in made(summary)] == ["Fines rose.", "Loans fell."]
    assert all(each in citation for each in citations(summary)) and citations(summary)


@pytest.mark.parametrize(
    "aside", ["(March, 2020)", "(born 1950)", "[2024]", "(up 4)", "(95% CI [12, 18])", "[0, 1]"]
)
def test_other_brackets_are_checked(aside):
    assert [claim.text for claim in made(f"Fines rose {aside}.")] == [f"Fines rose {aside}."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fines rose.[1] Loans fell.", ["Fines rose.[1]", "Loans fell."]),
        ("**Fines rose. Loans fell.** Few came", ["**Fines rose.", "Loans fell.**", "Few came"]),
        ("_Fines rose._ Loans fell.", ["_Fines rose._", "Loans fell."]),
        ("Ito et al. found *E. coli* there.", ["Ito et al. found *E. coli* there."]),
        ("Fines rose.[^1]\n\n[^1]: notes.pdf, p. 4", ["Fines rose.[^1]"]),
    ],
)
def test_a_sentence_ends_after_its_citation_or_emphasis(text, expected):
    assert [claim.text for claim in claims(text)] == expected


@pytest.mark.parametrize(
    ("source", "summary"),
    [
        ("Never:\n- Leave the stove on.", "Leave the stove on."),
        ("Never:\n- Leave the stove on.", "Always:\n- Leave the stove on."),
        ("One idea came up. Sell the van.", "Decisions taken:\n- Sell the van."),
        ("## Rejected\n- Sell the van.", "## Agreed\n- Sell the van."),
        ("- [ ] Sell the van.", "- [x] Sell the van."),
        (TRAMS, "The Wren was rebuilt. It seats 60."),
        (TRAMS, "It seats 60."),
        ("Ann: Hi. I paid.\nTom: Hi. Good.", "Tom: Hi. I paid."),
        ("Bats are blind. That is a myth.", "Bats are blind."),
        ("Bats are blind. In fact, they see well.", "Bats are blind."),
        ("One myth is common. Bats are blind.", "Bats are blind."),
        ('"Bats are blind. Owls are deaf," the leaflet claimed.', "Bats are blind."),
        (TABLE, TABLE.replace("Sales", "Losses")),
        ("The line runs at 80 Mb/s.", "The line runs at 80 MB/s."),
        ("The laser draws 5mW.", "The laser draws 5MW."),
    ],
)
def test_a_copy_that_means_something_else_is_read(source, summary):
    assert not made(summary, source)[-1].copied


@pytest.mark.parametrize(
    ("source", "summary", "expected"),
    [
        (NOTICE, "Here is a summary:\n- **Fines** rose to £2 [1]", [2]),
        (TRAMS, "The Wren was rebuilt. It seats 45.", [3]),
        ("Never:\n- Run.\n- Shout.", "**Never**\n1. Shout", [2]),
        ("Never:\n- Run.\n\nAlways:\n- Run.", "Always:\n- Run.", [3]),
        ("Bats are blind. That is a myth. Owls hunt.", "Owls hunt.", [2]),
    ],
)
def test_a_copy_that_means_the_same_passes_unread(source, summary, expected):
    assert list(made(summary, source)[-1].copied) == expected


def test_any_source_passes_unread_as_its_own_summary():
    for text in random_texts(400):
        assert all(claim.copied for claim in made(text, text)), text


def test_any_claims_words_run_parallel_to_its_sentence():
    source = Source(TRAMS)
    for summary in random_texts(400):
        found = claims_of(source, summary)
        assert set(claims(summary)) <= {sentence for sentence, _ in found}
        for sentence, claim in found:
            assert summary.split()[claim.place] == sentence.text.split(), summary
            assert len(claim.context.split()) <= 40


def test_a_place_gets_the_verdict_of_the_whole_check_and_no_other_is_scored():
    for summary in random_texts(60):
        detector = Detector(Strangers(), "strangers", 0.5)
        whole = detector.check(TRAMS, summary).sentences
        asked, detector.scorer.asked = detector.scorer.asked, []
        places = (range(each.start, each.end) for each in whole)
        assert [detector.findings(TRAMS, summary, at, 0.5)[0].verdict for at in places] == whole
        assert detector.scorer.asked == asked


def test_a_place_may_hold_several_claims_or_none():
    detector, summary = Detector(Strangers(), "strangers", 0.5), "## Trams\nIt seats 7. It seats 8."
    both = merged([each.verdict for each in detector.findings(TRAMS, summary, None, 0.5)], summary)
    assert (both.text, both.supported) == ("It seats 7. It seats 8.", False)
    assert [word.text for word in both.unsupported] == ["7.", "8."]
    assert detector.findings(TRAMS, summary, range(8), 0.5) == []


@pytest.mark.parametrize("sentence", ["It seats 60. ", "- He left [1]\n"])
def test_the_time_grows_with_the_length_of_the_summary(sentence):
    def seconds(count):
        text, start = f"Ann runs:\n{sentence * count}", time.process_time()
        made(text, text)
        return time.process_time() - start

    assert seconds(2000) < 30 * seconds(200)
