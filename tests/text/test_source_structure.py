import json

import pytest

from cpmi_fairseq.core.source_files import SourceFile, joined
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.quantities import find_quantities
from cpmi_fairseq.verifying.quoting import Slot, best_quote

FILLER = "The market sells fruit again.\n\n" * 100
TABLE = "| Division | Revenue (£m) |\n|---|---|\n| Dairy | 72 |\n| Bakery | 31 |"


def source_of(*texts, names=None):
    files = [SourceFile(text, names[n] if names else n) for n, text in enumerate(texts)]
    return Source(joined(files), files)


def read(source, claim):
    return " ".join(source.as_read(source.premise(claim)))


def place(source, sentence):
    found = source.located(source.span_of(sentence))
    return found.source, found.page, found.heading


def test_a_row_is_read_with_its_header_and_shown_as_it_stands():
    source = Source(f"{FILLER}Sales in 2023:\n\n{TABLE}")
    row = source.premise("Bakery made £31m")[-1]
    assert list(source.as_read([row])) == ["sales in 2023: for division bakery, revenue is £31m."]
    assert source.ranked("Bakery made £31 million")[0][0].text == "| Bakery | 31 |"
    assert find_quantities("£31 million")[0] in source.quantities


def test_each_part_of_a_long_row_keeps_its_row_and_column():
    source = Source(f"| Site | Notes | Cost |\n|-|-|-|\n| Hull | {'wet ' * 300}| 9 |")
    *notes, cost = source.passages[2:]
    assert len(notes) > 2 and all(p.plain.startswith("for site hull, notes is wet") for p in notes)
    assert (cost.plain, cost.span.text) == ("for site hull, cost is 9", "9")


def test_an_item_is_read_with_its_lead_in_and_outer_item_once():
    source = Source("Read this. Tenants must not:\n\n1. keep pets\n   - dogs\n2. smoke")
    assert source.passages[3].context == ("tenants must not:", "keep pets")
    assert list(source.as_read([3, 4])) == ["tenants must not: keep pets: dogs.", "smoke."]
    assert read(source, "dogs") == "read this. tenants must not: keep pets. dogs. smoke."


def test_struck_text_supports_nothing():
    source = Source("The rent is ~~100. Pets are fine. It is~~ 200.")
    assert read(source, "rent") == "the rent is 200."
    assert not source.copies.find("Pets are fine.")


def test_a_json_value_is_read_with_its_keys_and_its_record():
    records = [
        {"name": "Café Roux", "hours": {"Monday": "9-5"}, "hasWifi": False},
        {"name": "Birch", "review": 'Good.\nWe said "yes". Go.'},
    ]
    source = Source("\n".join(map(json.dumps, records)))
    assert [(*each.context, each.plain, each.span.text) for each in source.passages[1:]] == [
        ("café roux", "hours monday is 9-5", '"Monday": "9-5"'),
        ("café roux", "has wifi is no", '"hasWifi": false'),
        ("birch", "name is birch", '"name": "Birch"'),
        ("birch", "review: good.", "Good."),
        ("birch", 'review: we said "yes".', 'We said \\"yes\\".'),
        ("birch", "review: go.", "Go."),
    ]
    assert quote_for("Birch is good.", source) is None


def quote_for(claim, source):
    return best_quote(source, Slot(claim, "", [], [], 50, None, is_needed=True))


def test_a_quote_is_prose_from_one_file():
    assert quote_for("Division revenue", Source(TABLE)) is None
    assert quote_for("Revenue", Source("| Division | Revenue |\n|---|---|")) is None
    source = source_of("Rain fell.", "It closed the **old** mill at last.")
    assert quote_for("The mill closed.", source).text == "It closed the old mill at last."


def test_a_place_is_a_file_a_page_and_a_heading():
    first = "Cover\n\n# The *plan*\n\nOne.\n\n## Costs\n\n- Two."
    files = [SourceFile(first, "a.pdf", True, (0, first.index("One"))), SourceFile("- Three.", 1)]
    source = Source(joined(files), files)
    assert [place(source, n) for n in range(len(source.sentences))] == [
        ("a.pdf", 1, None),
        ("a.pdf", 1, "The plan"),
        ("a.pdf", 2, "The plan"),
        ("a.pdf", 2, "Costs"),
        ("a.pdf", 2, "Costs"),
        (1, None, None),
    ]
    assert place(Source(first), -1) == (None, None, "Costs")


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        ("# {name} Ltd annual report\n\nThe company has debt of {debt}.", None),
        ("Letter to the shareholders of {name}\n\nWe owe {debt}.", None),
        ("Dear all,\n\nHere at {name} we owe {debt}.", None),
        ("{name} makes tiles. The firm owes {debt}.", None),
        ("# {name} Foods: results\n\n| Measure | Value |\n|-|-|\n| Debt | {debt} |", None),
        ("# Schedule TO\n\nYORK, May 4, 2024 - {name}, Inc. today owes {debt}.", None),
        ('{{"company": "{name}", "debt": "{debt}"}}', None),
        ("Borrowings stood at {debt}. The group grew.", ["x/acme_2023.pdf", "birch-report.pdf"]),
    ],
)
def test_one_firms_report_does_not_support_a_claim_about_another(layout, names):
    texts = [layout.format(name="Acme", debt="£40m"), layout.format(name="Birch", debt="£12m")]
    source, claim = source_of(*texts, names=names), "Acme has debt of £12m."
    held = source.about(claim)
    assert "£40m" in read(held, claim) and "£12m" not in read(held, claim)
    assert "acme" in next(held.as_read(held.premise(claim)[-1:]))
    (amount,) = find_quantities("£12m")
    assert amount not in held.quantities and amount in source.quantities
    assert amount in source.about("Birch owes less than Acme.").quantities
    assert all(span.end <= len(texts[0]) for span, _ in held.ranked(claim))


REPORTS = (
    "# Acme Ltd\n\nIt employs 240 people.",
    "# Birch plc\n\nIt employs 610 people. We buy from Acme. It raised prices. We lost £3m.",
    "## Financial review\n\nNet debt was £40m. We expect it to fall.",
)


def test_a_mention_elsewhere_and_a_file_without_a_subject_still_count():
    held = source_of(*REPORTS).about("Acme raised prices.")
    assert all(words in held.plain_text for words in ("buy from acme", "raised prices", "£40m"))
    assert not any(words in held.plain_text for words in ("610", "£3m"))


def test_a_copy_counts_only_for_whom_the_summary_speaks_of():
    source, claim = source_of(*REPORTS), "It employs 610 people."
    assert source.about(claim, ["Acme grew.", "Birch shrank."]).copies.find(claim)
    assert not source.about(claim, ["Birch shrank.", "Acme grew."]).copies.find(claim)
    assert "240" not in source.about("Birch says its staff is 240.", ["Acme grew."]).plain_text
    assert "610" in source.about("They employ 240 and 610.", ["Acme grew."]).plain_text


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("Acme employs 610 and Birch employs 240.", [False, True]),
        ("The staffs of Acme and Birch number 240 and 610.", [True]),
        ("Acme employs 610 and raised prices.", [False]),
    ],
)
def test_each_clause_is_held_to_its_own_subject(claim, expected):
    clauses = list(source_of(*REPORTS).about(claim).clauses(claim.split()))
    assert [word for words, _ in clauses for word in words] == claim.split()
    assert ["610" in held.plain_text for _, held in clauses] == expected
