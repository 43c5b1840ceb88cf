"""The penalties against whole words."""

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmi_fairseq.checkpoints.transformers_vocabulary import TransformersVocabulary
from cpmi_fairseq.rule.penalties import Penalties, TokenWords
from cpmi_fairseq.text.names import unsupported_names

PIECES = ["Jo", "hn", "son", "Ann", "e", "1", "2", "000", ".", ",", "-", "'s", "met", "The", "May"]
LEADING = [*PIECES, *(f" {piece}" for piece in PIECES), " "]
TRAILING = [*PIECES, *(f"{piece} " for piece in PIECES), " "]
INVOICE = (
    "Norvik Tools sent the invoice on 2024-05-09. The total was $3,400.00 for twelve drills. "
    "Sales rose 8% to $1,500,000 last year."
)


def penalties_along(document, pieces, surfaces=LEADING, word=0.0):
    tokens = [surfaces.index(piece) for piece in ["met", " ", *pieces, " "]]
    penalties = Penalties(TokenWords(surfaces), 1.0, word)
    rows = penalties.teacher_force(document, torch.tensor(tokens[:-1]))
    return rows[range(len(rows)), tokens[1:]].tolist()[1:]


@pytest.mark.parametrize(
    ("document", "pieces", "expected"),
    [
        ("Johnson met", [" Jo", "hn", "son", "'s"], [0, 0, 0, 0, 0]),
        ("Johnson met", [" Jo", "hn", " met"], [0, 0, 1, 0]),
        ("John met a son", [" Jo", "hn", "son"], [0, 0, 1, 0]),
        ("JOHN", [".", " The", " Ann", "e", "-", "Jo", "hn"], [0, 0, 1, 1, 0, 0, 0, 0]),
        ("1.2 and 2.1", [" 1", ".", "1"], [0, 0, 1, 0]),
        ("1.2", [" 1", ".", "2", "."], [0, 0, 0, 0, 0]),
        ("1.2", [" 1", "."], [0, 0, 1]),
        ("1000", [" 1", ",", "000"], [0, 0, 0, 0]),
    ],
)
def test_names_are_matched_as_whole_words(document, pieces, expected):
    assert penalties_along(document, pieces) == expected


@settings(max_examples=400)
@given(st.data(), st.sampled_from([LEADING, TRAILING]))
def test_a_summary_is_penalised_if_and_only_if_it_has_a_new_name(data, surfaces):
    # Without 000, whose numbers can be equal in value and differ in spelling.
    pieces = st.lists(st.sampled_from([each for each in surfaces if "000" not in each]), max_size=6)
    source, extra = data.draw(pieces), data.draw(pieces)
    summary = source[: data.draw(st.integers(0, 6))] + extra[: data.draw(st.integers(0, 2))]
    document = "".join(source)
    has_new_name = bool(unsupported_names(document, "met " + "".join(summary)))
    assert any(penalties_along(document, summary, surfaces)) == has_new_name


def test_the_word_penalty_spares_the_sources_words():
    assert penalties_along("sons", [" son", " met", "e"], word=0.5) == [0, 0.5, 0, 0]


@pytest.fixture(scope="module", params=["openai-community/gpt2", "google/flan-t5-small", "bytes"])
def cost(request, hub_model, tiny_hf):
    """The name penalty of a whole summary, with real tokenizers and with one of single bytes."""
    name = tiny_hf.lm if request.param == "bytes" else hub_model(request.param, "tokenizer.json")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    vocabulary = TransformersVocabulary(tokenizer, len(tokenizer), [tokenizer.eos_token_id])
    words = TokenWords(vocabulary.surfaces)

    def total(document, summary, word=0.0):
        tokens = [*vocabulary.stops, *vocabulary.encode(summary), *vocabulary.stops]
        if vocabulary.unknown in tokens or ("\n" in summary and "t5" in request.param):
            return None
        rows = Penalties(words, 1.0, word).teacher_force(document, torch.tensor(tokens[:-1]))
        return float(rows[range(len(rows)), tokens[1:]].sum())

    return total


@pytest.mark.parametrize(
    ("document", "summary"),
    [
        ("A piece by Dvořák was played.", "They played Dvořák’s piece."),
        ("Émile Zoë met Łukasz in São Paulo.", "Łukasz met Émile Zoë in São Paulo — twice."),
        ("Dvorak met Zoe.", "Zoë met Dvořák."),
        ("Совет закрыл мост в Москве.", "Мост в Москве закрыт."),
        ("the mayor spoke.", 'He said: "The plan is one that I like." Who knows?'),
        ("It rained. It snowed.", "1. It rained.\n2. It snowed.\n12) It rained."),
        (INVOICE, "The total was $3400 for 12 drills."),
        (INVOICE, "Sales rose 8 percent to $1.5 million, Norvik said on 9 May 2024."),
    ],
)
def test_what_the_source_holds_costs_nothing(cost, document, summary):
    assert not cost(document, summary)
    assert unsupported_names(document, summary) == []


@pytest.mark.parametrize(
    ("document", "summary", "name"),
    [
        ("The mayor may go, and he will. But who knows the whole?", "It was May.", "May"),
        ("The mayor may go, and he will. But who knows the whole?", "Will went.", "Will"),
        ("The mayor may go, and he will. But who knows the whole?", "WHO went.", "WHO"),
        ("A piece by Dvořák.", "A piece by Dvořáček.", "Dvořáček"),
        ("A piece by Emil.", "A piece by Émile.", "Émile"),
        ("It rained.", "12 people came.", "12"),
        (INVOICE, "Sales rose 9 percent to $1.6 million.", "1.6"),
    ],
)
def test_a_new_name_costs(cost, document, summary, name):
    assert cost(document, summary) != 0
    assert unsupported_names(document, summary) == [name]


def test_another_spelling_of_a_number_costs_no_word_penalty(cost):
    assert not cost(INVOICE, "Sales rose 8 percent to $1.5 million for twelve drills.", word=1.0)


def test_one_huge_word_is_looked_up_in_a_few_steps():
    words = TokenWords(LEADING)
    looked_up = []
    words.open = type("Counting", (dict,), {"get": lambda _, key, d: looked_up.append(key) or d})()
    Penalties(words, 1.0, 1.0).start(["Jo" * 500_000], beam=1)
    assert sum(map(len, looked_up)) < 1000
