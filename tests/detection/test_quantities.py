from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmi_fairseq.text.dates import with_months_named
from cpmi_fairseq.text.quantities import find_quantities
from tests.text.quantities import unsupported_quantities

SOURCE = (
    "Norvik Tools sent the invoice on 2024-05-09 at 15:30. The total was $3,400.00 for twelve "
    "drills. Sales rose 8% to $1,520,000 last year, and costs to £5-7 million. Brayford won 3-1."
)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("$3,400.00", 3400, "$"),
        ("1.5 million dollars", 1_500_000, "$"),
        ("£9.8m", 9_800_000, "£"),
        ("EUR 2bn", 2 * 10**9, "€"),
        ("8 per cent", 8, "%"),
        ("Twenty-one", 21, ""),
        ("two hundred and five", 205, ""),
        ("three million four hundred thousand", 3_400_000, ""),
        ("a dozen", 12, ""),
        ("21st", 21, ""),
        ("-4.5%", "-4.5", "%"),
    ],
)
def test_a_number_is_read_whole(text, value, unit):
    (found,) = find_quantities(f"It was {text}, they said.")
    assert (found.text, found.values[0], found.unit) == (text, Decimal(value), unit)


@pytest.mark.parametrize(
    ("summary", "absent"),
    [
        ("The total was $3400 for 12 drills. Sales rose 8 percent to $1.5 million.", []),
        ("It went on May 9, 2024, or 9th of May, 9/5/2024, in May 2024, at 3.30pm, in 2024.", []),
        ("Costs were £5m to £7m for a dozen.", []),
        ("Sales rose 8% to $1.5 billion, or $1.6 million.", ["$1.5 billion", "$1.6 million"]),
        ("It was £3,400, or $8, for eleven.", ["£3,400", "$8", "eleven"]),
        ("On May 8, June 9 and 9 May 2023 at 4 pm.", ["May 8", "June 9", "9 May 2023", "4 pm"]),
        ("Only 12 may go.", []),
    ],
)
def test_quantities_are_compared_by_value(summary, absent):
    assert [each.text for each in unsupported_quantities(SOURCE, summary)] == absent


@given(st.lists(st.sampled_from([*"0159.,-/:$% ", " may ", "one ", " million", "m", "pm", "İ"])))
def test_a_text_holds_its_own_quantities_and_they_do_not_overlap(pieces):
    text, end = "".join(pieces), 0
    for found in find_quantities(text):
        assert found.start >= end and text[found.start : found.end] == found.text
        end = found.end
    assert unsupported_quantities(text, text) == []


def test_only_a_date_in_digits_gets_its_month_named():
    text = "sent 2024-05-09, ref 2024-05-09-7, part 2024-13-01"
    assert with_months_named(text) == "sent 9 may 2024, ref 2024-05-09-7, part 2024-13-01"
