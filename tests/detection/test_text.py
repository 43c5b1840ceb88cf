import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmi_fairseq.text.names import unsupported_names
from cpmi_fairseq.text.segments import cut_at_sentences
from cpmi_fairseq.text.windows import windows
from cpmi_fairseq.text.words import terms

PROSE = st.text(alphabet="abİ.!?\"' \n\u2028\u2029\xa01", max_size=200)


def count_words(text):
    return len(text.split())


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize(
    "sentences",
    [
        ["Cats sleep.", "Dogs bark!", "Do fish?", "No"],
        ["Dr. Smith met George W. Bush at 3 p.m. on Jan. 5.", "It cost £9.8m."],
        ["The U.S. economy grew in 2007.", "He said no.", "She is No. 1 now."],
        ['"We will win."', "He left (for good).", "They stayed ."],
        ['"Why?" she asked.', "Well... nobody knew."],
    ],
)
def test_sentences_split_alike_in_either_case(sentences, case):
    assert cut_at_sentences(case(" ".join(sentences))) == [case(text) for text in sentences]


def test_an_abbreviation_can_end_a_sentence():
    assert len(cut_at_sentences("She moved to the U.S. He stayed.")) == 2


def test_a_blank_line_ends_a_sentence_and_a_wrapped_line_does_not():
    assert cut_at_sentences("Title\r\n\r\nThe river\nrose.") == ["Title", "The river rose."]


@given(PROSE)
def test_splitting_keeps_every_word(text):
    assert [word for part in cut_at_sentences(text) for word in part.split()] == text.split()


@given(PROSE, st.integers(3, 30))
def test_windows_fit_and_leave_nothing_out(text, limit):
    def count_letters(part):
        return len("".join(part.split()))

    found = windows(text, count_letters, limit)
    assert all(count_letters(window) <= limit for window in found)
    read = iter("".join(found))
    assert all(letter in read for letter in "".join(text.split()))


def test_windows_overlap_by_a_sentence():
    assert windows("Aa bb. Cc dd. Ee ff. Gg hh.", count_words, 6) == [
        "Aa bb. Cc dd. Ee ff.",
        "Ee ff. Gg hh.",
    ]


def test_retokenised_text_has_the_terms_of_the_original():
    assert terms("``greece\\'s # 9,800 m\\'\\'plan") == terms("“Greece’s £9800 million” plan")


@pytest.mark.parametrize(
    ("summary", "absent"),
    [
        ("A man from Leeds's suburbs paid £1500 to JOSE.", []),
        ("Anna paid 500 to Lee.", ["Anna", "500", "Lee"]),
        ("He left. They paid G4S 3.5% in May.", ["G4S", "3.5", "May"]),
        ("Jose\u0301 paid anna 3.55.", []),
        ("", []),
    ],
)
def test_the_look_up_compares_whole_words(summary, absent):
    document = "Annabel of Leeds gave José 1,500 pounds, or 3.55 for each G 4 S."
    assert unsupported_names(document, summary) == absent
