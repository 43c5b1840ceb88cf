"""Figures are worked out from the evidence by arithmetic, with no model."""

import random

import pytest

from cpmi_fairseq.detection.figures import Figures, work_out
from cpmi_fairseq.detection.source import Source

CHOIR = "The choir had 40 members in 2022. By 2023 it had 50."
SHOPS = """| Shop | 2022 (£m) | 2023 (£m) | Staff |
|---|---|---|---|
| Harbour | 60 | 72 | 110 |
| Market | 30 | 27 | 45 |
| Station | 10 | 15 | 22 |"""


def check(source: str, claim: str) -> Figures:
    parsed = Source(source)
    return work_out(claim.split(" "), list(parsed.as_read(parsed.premise(claim))), source)


def at(claim: str, indices: frozenset[int]) -> str:
    return " ".join(claim.split(" ")[index] for index in sorted(indices))


@pytest.mark.parametrize(
    ("source", "claim", "respelt"),
    [
        ("The path is 2.5 km long.", "The path is 2,500 metres long.", "The path is 2.5 km long."),
        ("The path is 2,500 m long.", "It is 2.5 km long.", "It is 2,500 m long."),
        ("The bill was $3,400.00.", "It cost $3400.", "It cost $3,400.00."),
        ("Reply within 14 days.", "Reply within two weeks.", "Reply within 14 days."),
        ("Twelve swans came.", "There were 12 swans.", "There were twelve swans."),
        ("It costs €25.", "It costs (25 euros) now.", "It costs (€25) now."),
        ("Reply in 14 working days.", "Reply in two weeks.", "Reply in two weeks."),
        ("We stay three nights.", "We stay 3 days.", "We stay 3 days."),
    ],
)
def test_an_equal_quantity_is_spelt_as_the_evidence_spells_it(source, claim, respelt):
    found = check(source, claim)
    assert len(found.words) == len(claim.split(" "))
    assert " ".join(filter(None, found.words)) == respelt
    assert not found.wrong


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("50 mcg", "50 mg"),
        ("80 Mb/s", "80 MB/s"),
        ("80 Mbps", "80 MB/s"),
        ("£300", "$300"),
        ("six days", "six weeks"),
        ("£900 a year", "£900 per month"),
        ("$2.4 million", "$2.4 billion"),
    ],
)
def test_the_same_number_in_another_unit_is_wrong(theirs, ours):
    claim = f"The agreed limit is {ours} here."
    found = check(f"The agreed limit was set at {theirs} for now.", claim)
    assert at(claim, found.wrong) == ours
    assert found.reason == f'The source says "{theirs}"; the summary says "{ours}".'


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("The line speed is 80 Mb/s.", "The line speed is 80 megabits per second."),
        ("The line speed is 80 MB/s.", "The line speed is 80 MB/s."),
        ("The trial dose was 50 mcg, and later 50 mg.", "The trial dose was 50 mg."),
        ("The road works took two days, then 14 days.", "The road works took two weeks."),
        ("The parcel weight is 30 lb.", "The parcel weight is 30 pounds."),
        ("The club paid a fee of £5 million.", "The club paid a fee of £5m."),
        ("The guest stayed for three nights.", "The guest stayed for three days."),
        ("The choir grew from 40 in 2020 to 50 in 2022.", "The choir grew by 5 a year."),
        ("The choir grew from 70 to 90.", "The choir grew by 30%."),
        ("The tax rate rose from 4% to 6%.", "The tax rate rose by 2%."),
        ("Sales rose from 40 to 50.", "Exports of cheese grew by 50."),
    ],
)
def test_a_figure_that_may_be_right_is_left_to_the_model(source, claim):
    assert not check(source, claim).wrong


def test_a_unit_is_not_wrong_if_the_source_gives_it_outside_the_evidence():
    evidence = "the daily dose was 50 mcg."
    words = ["The", "daily", "dose", "was", "50", "mg."]
    assert work_out(words, [evidence], evidence).wrong
    assert not work_out(words, [evidence], f"{evidence} Later it was 50 milligrams.").wrong
    assert not work_out(words, [evidence], f"{evidence}\n| Dose (mg) |\n|---|\n| 50 |").wrong


def test_a_change_is_shown_with_its_sum():
    assert check(CHOIR, "The choir grew by 10 members.")[1:] == (
        ("the change from 40 to 50 is a rise of 10, or 25%.",),
        {4},
        set(),
        "The source gives 40 and 50, a rise of 10.",
    )


@pytest.mark.parametrize("figure", ["50", "15", "50%"])
def test_a_change_that_is_not_the_difference_is_wrong(figure):
    found = check(CHOIR, f"The choir grew by {figure}.")
    assert (found.wrong, found.derived) == ({4}, set())
    assert found.workings == ("the change from 40 to 50 is a rise of 10, or 25%.",)


@pytest.mark.parametrize(
    ("source", "claim", "figure", "working"),
    [
        (CHOIR, "The choir grew by a quarter.", "a quarter.", "a rise of 10, or a quarter"),
        (SHOPS, "Harbour's sales rose by 20%.", "20%.", "from £60m to £72m"),
        (SHOPS, "The shops have 177 staff in all.", "177", "110, 45 and 22 together"),
        (SHOPS, "Harbour has 65 more staff than Market.", "65", "110 is 65 more than 45"),
        ("Of 61 lambs, 20 died.", "About a third of the lambs died.", "a third", "about 32.8%"),
        ("Fares went from £2 to £4.", "Fares doubled.", "doubled.", "£4 is twice £2"),
        ("The race is 10 km.", "The race is 6.2 miles.", "6.2 miles.", "about 6.21 miles"),
        ("Rent is £700 a month for a year.", "Rent totals £8,400.", "£8,400.", "comes to £8,400"),
        ("Power failed from 09:10 to 10:40.", "Power was off 90 minutes.", "90 minutes.", "after"),
    ],
)
def test_a_figure_that_fits_is_derived(source, claim, figure, working):
    found = check(source, claim)
    assert at(claim, found.derived) == figure
    assert working in found.workings[0]
    assert found.reason.startswith("The source gives")


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        (CHOIR, "The choir fell by 10."),
        (CHOIR, "The choir had 90 members."),
        (CHOIR, "The choir grew by 10 kg."),
        (CHOIR, "The choir grew by 20%."),
        (CHOIR, "The choir grew by more than 10."),
        (SHOPS, "Market's sales rose by 20%."),
        (SHOPS, "Market has 65 more staff than Harbour."),
        (SHOPS, "The shops have 155 staff in all."),
        ("The hall seats 300. The ferry takes 120.", "Exports total 420."),
    ],
)
def test_a_sum_that_only_happens_to_match_is_not_derived(source, claim):
    assert not check(source, claim).derived


@pytest.mark.parametrize(
    ("source", "claim", "right"),
    [
        (SHOPS, "The shops have 190 staff in all.", "a total of 177."),
        ("Rent is £700 a month for twelve months.", "Rent totals £9,000.", "comes to £8,400."),
    ],
)
def test_a_total_that_does_not_fit_is_shown_the_right_one(source, claim, right):
    found = check(source, claim)
    assert found.workings[0].endswith(right)
    assert not found.derived | found.wrong


def test_any_stated_change_is_derived_only_in_its_own_direction():
    rng = random.Random(22)
    for _ in range(100):
        old, new = rng.sample(range(100, 1800), 2)
        source = f"Orders went from {old} to {new}."
        right, reverse = ("rose", "fell") if new > old else ("fell", "rose")
        gap = abs(new - old)
        assert check(source, f"Orders {right} by {gap}.").derived == {3}
        assert not check(source, f"Orders {reverse} by {gap}.").derived
        assert check(source, f"Orders {right} by {gap * 2 + 5000}.").wrong == {3}


def test_any_words_give_parallel_words_and_a_copy_is_never_wrong():
    rng = random.Random(75)
    pieces = "0 1 2.5 40 50 -3 £5m $0.00 10% one half twice a an per to from by of total grew more "
    pieces += f"each mg mcg days year Mb/s MB 09:30 2022 and İ , . ( times {'9' * 30} .{'0' * 19}1"
    choices = [*pieces.split(), ""]
    for _ in range(500):
        words, other = (rng.choices(choices, k=rng.randrange(25)) for _ in range(2))
        own, source = (" ".join(filter(None, each)) for each in (words, other))
        found = work_out(words, [source.lower()], source)
        assert len(found.words) == len(words)
        assert len(found.workings) <= 2
        assert not found.derived & found.wrong
        assert all(words[index] for index in found.derived | found.wrong)
        assert not work_out(words, [own.lower()], own).wrong


@pytest.mark.parametrize(
    ("claim", "word"),
    [
        ("Market's takings rose from £30m to £27m.", "rose"),
        ("Harbour's takings fell sharply from £60m in 2022 to £72m in 2023.", "fell"),
        ("Harbour rose from £60m to £72m, and Market grew to £27m from £30m.", "grew"),
        ("Market took £27m in 2023, up from £30m.", "up"),
        ("Station saw a drop in takings from 10 to 15 million pounds.", "drop"),
        ("The doctor reduced her dose from 500 mg to 1 g.", "reduced"),
    ],
)
def test_a_move_that_goes_against_its_own_figures_is_wrong(claim, word):
    found = check(SHOPS, claim)
    assert at(claim, found.wrong) == word
    assert found.reason.startswith(f'The summary says "{word}", but the change from ')


@pytest.mark.parametrize(
    "claim",
    [
        "Sales fell from 2019 to 2021.",
        "Demand drops from 9am to 5pm.",
        "The server was down from 2 to 4.",
        "You can sign up from 9 to 5.",
        "Staff face cuts from 5% to 10%.",
        "Weight fell from 6 months to 12 months.",
        "Memory declined from 60 to 80 years of age.",
        "The rise slowed from 5% to 3%.",
        "Growth in sales went from 5% to 3%.",
        "The song climbed from 12 to 3 in the charts.",
        "The temperature rose from -8 to -2 degrees.",
        "The prize rose from $900 to $1.2 million.",
        "Its readers grew from 900 to 1.2 million.",
        "The rent rose from £900 a year to £100 a month.",
        "Sales fell by 5%, down from 3% last year.",
    ],
)
def test_a_move_that_only_seems_to_go_backwards_is_left_to_the_model(claim):
    assert not check("The report came out in May.", claim).wrong


def test_a_source_may_count_downwards():
    assert not check("Her golf improved: she rose from 12 to 3.", "She rose from 12 to 3.").wrong


def test_a_move_is_wrong_just_when_its_figures_go_the_other_way():
    chance = random.Random(0)
    for _ in range(100):
        old, new = (f"£{each:,}" for each in sorted(chance.sample(range(1, 10**5), 2)))
        for word, is_wrong in (("rose", False), ("fell", True)):
            for ends in (f"from {old} to {new}", f"to {new} from {old}"):
                assert bool(check(CHOIR, f"Fees {word} {ends}.").wrong) == is_wrong


@pytest.mark.parametrize(
    ("claim", "workings"),
    [
        ("Market's takings rose in 2023.", ("the change from £30m to £27m is a fall.",)),
        ("Station grew.", ("the change from £10m to £15m is a rise.",)),
        ("Market is a shop.", ()),
        ("Market's staff grew.", ()),
    ],
)
def test_a_claim_of_a_move_is_read_beside_the_way_that_its_row_went(claim, workings):
    assert check(SHOPS, claim).workings == workings
