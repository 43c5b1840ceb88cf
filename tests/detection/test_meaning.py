"""The default detector on sentences that keep the source's words and change its sense."""

import pytest

BLAZE = (
    "Officers said the blaze may have been caused by a faulty heater, but the cause has not been "
    "confirmed."
)
CHOIR = "The choir had 40 members in 2022. By 2023 it had 50."
HOLDERS = (
    "| Holder | Ordinary shares | Preferred shares |\n|---|---|---|\n"
    "| Ada Finch | 1,200 | 300 |\n| Bram Oake | 450 | 2,000 |"
)
FERRIES = (
    "The Petrel is a ferry run by Norsund. It carries 140 cars.\n\n"
    "The Heron was refitted in 2021. It carries 90 cars."
)
MINUTES = (
    "The board met on 4 May and approved the budget. Mr Sato proposed closing the Leeds depot. "
    "The board will vote on his proposal in June."
)
NOTICE = "The footbridge will be shut for repairs from 3 June. A ferry will run in its place."
FILLER = "\n\n".join(f"Stall {number} at the market sells fruit." for number in range(200))


@pytest.fixture(scope="module")
def check(load_tier):
    detector = load_tier("accurate")
    return lambda document, summary: detector.check(document, summary).sentences[-1]


def test_a_dropped_hedge_is_named(check):
    found = check(BLAZE, "The blaze was caused by a faulty heater.")
    assert not found.supported and "may have been caused" in found.reason
    assert check(BLAZE, "A faulty heater may have started the blaze.").supported


@pytest.mark.parametrize(
    ("document", "true", "false"),
    [
        (MINUTES, "Closing the Leeds depot was proposed.", "The board will close the Leeds depot."),
        (
            "Analysts forecast that sales will reach £8m this year.",
            "Sales are expected to reach £8m.",
            "Sales reached £8m this year.",
        ),
        (
            "The lawsuit claims that Brant Ltd dumped waste in the river.",
            "Brant Ltd is accused of dumping waste in the river.",
            "Brant Ltd dumped waste in the river.",
        ),
        (
            "A dividend of 4p a share will be paid on 1 July.",
            "Shareholders are to get 4p a share in July.",
            "A dividend of 4p a share was paid on 1 July.",
        ),
        (
            MINUTES,
            "Proposals made at the meeting:\n- Close the Leeds depot",
            "Decisions taken by the board:\n- Close the Leeds depot",
        ),
    ],
    ids=["proposal", "forecast", "allegation", "dividend", "lead-in"],
)
def test_what_is_only_said_or_planned_is_not_done(check, document, true, false):
    assert [check(document, each).supported for each in (true, false)] == [True, False]


@pytest.mark.parametrize(
    ("document", "true", "false"),
    [
        (
            "The patient was started on levothyroxine 50 mcg once a day.",
            "The patient takes 50 micrograms of levothyroxine daily.",
            "The patient was started on levothyroxine 50 mg once a day.",
        ),
        (
            "The line gives download speeds of 80 Mb/s.",
            "Downloads run at 80 Mb/s on the line.",
            "The line gives download speeds of 80 MB/s.",
        ),
        ("The path is 2.5 km long.", "The path is 2,500 metres long.", "The path is 250 m long."),
        (CHOIR, "The choir grew by 10 members.", "The choir grew by 50 members."),
        (CHOIR, "The choir grew by 25%.", "The choir grew by 40%."),
        (HOLDERS, "Ada Finch has 300 preferred shares.", "Ada Finch has 1,200 preferred shares."),
        (FERRIES, "The Heron carries 90 cars.", "The Heron carries 140 cars."),
        (
            FERRIES,
            "The Petrel is a ferry. It carries 140 cars.",
            "The Heron is a ferry. It carries 140 cars.",
        ),
    ],
    ids=["dose", "speed", "length", "difference", "percentage", "column", "ferry", "copy"],
)
def test_a_wrong_figure_is_contradicted(check, document, true, false):
    assert [check(document, each).verdict for each in (true, false)] == [
        "supported",
        "contradicted",
    ]


def test_a_derived_figure_shows_its_sum(check):
    reason = check(CHOIR, "The choir grew by 10 members.").reason
    assert all(figure in reason for figure in ("40", "50", "10"))


def test_a_rows_evidence_has_its_header(check):
    first = check(HOLDERS, "Bram Oake holds 450 preferred shares.").evidence[0]
    assert "Bram Oake" in first.text and "Preferred shares" in first.context


@pytest.mark.parametrize(
    "label", ["Here is a summary of how the mayor stole $5m:", "## Mayor Guilty"]
)
def test_a_heading_or_a_lead_in_that_asserts_is_judged(check, label):
    assert not check(NOTICE, label).supported


@pytest.mark.parametrize("citation", ["[2][3]", " (Source: report.pdf, p. 4)"])
def test_a_citation_changes_no_risk(check, citation):
    plain, cited = (check(NOTICE, f"A ferry will replace the bridge{c}.") for c in ("", citation))
    assert plain.supported and cited.risk == plain.risk


def test_a_remark_on_what_the_source_leaves_out_is_checked(check):
    remark = "The text does not say how much the repairs will cost."
    assert check(NOTICE, remark).supported
    assert check(f"{NOTICE} The repairs will cost £40,000.", remark).verdict == "contradicted"


def test_two_facts_from_far_apart_may_be_joined_and_each_has_its_passage(check):
    first, last = "The library opens a new wing in May.", "The swimming pool needs a new roof."
    document = f"Introduction\n\n{first}\n\n{FILLER}\n\n{last}"
    found = check(document, "The library opens a new wing in May and the pool needs a new roof.")
    assert found.supported and {each.text for each in found.evidence} == {first, last}
    found = check(document, "The library opens a new wing in May and the pool needs a new boiler.")
    worst = max(found.unsupported, key=lambda word: word.risk)
    assert (worst.text, found.evidence[worst.passage].text) == ("boiler.", last)


def test_a_passage_that_does_not_bear_on_the_claim_is_not_cited(check):
    meeting = "User Interface: Oops .\nMarketing: The remote should sell for 25 euros .\n"
    (cited,) = check(meeting, "The remote is to be priced at 25 euros.").evidence
    assert "25 euros" in cited.text
    assert check(meeting, "Penguins dislike jazz.").evidence == []


def test_another_language_is_never_supported(check):
    assert check("新馆共有三层。周一闭馆。", "新馆共有八层，周一照常开放。").verdict == "unchecked"
