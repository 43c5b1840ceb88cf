import unicodedata

import pytest

from cpmi_fairseq.text.names import unsupported_names
from cpmi_fairseq.text.segments import segments
from cpmi_fairseq.text.words import normalize, terms
from tests.text.quantities import unsupported_quantities


@pytest.mark.parametrize(
    ("written", "fused"),
    [
        ("48²", "482"),
        ("10⁵", "105"),
        ("$750³", "7503"),
        ("2019.³", "2019.3"),
        ("¹250", "1250"),
        ("1½", "11"),
        ("101₂", "1012"),
    ],
)
def test_a_raised_or_lowered_digit_joins_no_number(written, fused):
    source = f"It was {written} then."
    assert fused in unicodedata.normalize("NFKC", source)  # As a tokenizer would read it.
    assert fused not in unicodedata.normalize("NFKC", normalize(source))
    assert fused not in terms(source)
    assert unsupported_names(source, f"It was {fused}.") == [fused]
    assert unsupported_quantities(normalize(source), f"It was {fused}.")
    assert not unsupported_names(source, source)


def test_a_footnotes_mark_hides_nothing_and_is_no_number():
    source = "Acme¹ paid $750³ and £5 million⁴ on 3 May 2019.² It left."
    summary = "Acme paid $750 and £5,000,000 on 3 May 2019."
    assert not unsupported_names(source, summary)
    assert not unsupported_quantities(normalize(source), summary)
    assert unsupported_quantities(normalize(source), "It paid 4.")
    assert len(segments(source)) == 2
