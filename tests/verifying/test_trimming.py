"""Phrases that a sentence can lose, and those that it cannot. The faulty word has a star."""

import pytest

from cpmi_fairseq.verifying.trimming import trimmed


def trim(marked):
    places = [place for place, word in enumerate(marked.split()) if "*" in word]
    return trimmed(marked.replace("*", ""), places)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("The club has signed Ann Lee on a *two-year deal.", "The club has signed Ann Lee."),
        ("A man has been arrested in *Birmingham.", "A man has been arrested."),
        ("A school in *Leeds has been closed by floods.", "A school has been closed by floods."),
        ("*Rory Voeckler won the final stage.", "Voeckler won the final stage."),
        ("A *13-year-old actor has won a prize.", "An actor has won a prize."),
        ("The mill has had a *£5m upgrade.", "The mill has had an upgrade."),
        ("iPhone sales have risen sharply in *Leeds.", "iPhone sales have risen sharply."),
        ("An *Italian firm has bought the mill.", "A firm has bought the mill."),
        ("On *Monday, the council closed the bridge.", "The council closed the bridge."),
        (
            "The old mill closed in *Leeds, England, after a fire.",
            "The old mill closed after a fire.",
        ),
        ("Dana Orwick, *52, has left the firm.", "Dana Orwick has left the firm."),
        ("The firm (*NTL) has closed its mill.", "The firm has closed its mill."),
        ("*Ann Lee has opened a shop in *York.", "Lee has opened a shop."),
    ],
)
def test_a_phrase_goes_and_the_rest_stands(marked, expected):
    assert trim(marked) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "The firm that makes the drills is based in *Leeds.",
        "The council has *closed the old bridge.",
        "The council has closed the old *bridge.",
        "The man was accused by police of *murder.",
        "The new drug must not be taken during *Ramadan.",
        "The team has never won a match since *March.",
        "The firm was visited by *Vice President Harris today.",
        "The council has *not closed the old bridge.",
        "The firm has opened shops in *Leeds and York.",
        "If the bridge closes after the *storm, trade will fall.",
        "She should stop taking warfarin when her *INR exceeds *5.",
        "The drug lowered blood pressure in *Asian women with diabetes.",
        "The tenant left after *six months' notice.",
        "The landlord repaid the deposit, *excluding interest.",
        "The fee was waived except in *Wales.",
        "Take the tablets with food on *Mondays.",
        "Smoking is banned in *Ward 4.",
        "The parties agreed to waive the fee in *March.",
        "Holders of *Ordinary Shares may vote.",
        "The group's sales rose 8% in *Wales.",
        "The patient took the *10 mg dose daily.",
        'The mayor said "we closed it in *March" to reporters.',
    ],
)
def test_what_a_sentence_needs_is_never_cut(marked):
    assert trim(marked) is None
