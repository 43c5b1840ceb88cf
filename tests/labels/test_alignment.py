import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.corpus.alignment import align
from cpmi_fairseq.corpus.labels import LabelledText, token_labels


def labelled(marked):
    """A star marks a hallucinated word."""
    words = marked.split()
    return LabelledText("7", [word.lstrip("*") for word in words], [w[0] == "*" for w in words])


@pytest.mark.parametrize(
    ("tokens", "marked", "expected"),
    [
        ("A Ġman Ġrem anded Ġin ĠLeeds .", "a man *remanded in *leeds.", "nnisnis"),
        ("A man re@@ manded in Leeds .", "*a *man *remanded in leeds.", "isssnnn"),
        ("It Ġcost ĠÂ£ 9 . 8 m Ġtoday", "it cost *# *9.8 *m today", "nnissssn"),
        ("It cost £ 9.@@ 8m today", "it cost # *9.8 m today", "nnnisn"),
        ("AT &amp; T &apos;s &quot; plan &quot;", r"*at&t\'s ``plan\'\'", "isssnnn"),
        ("I Ġhaven 't Ġbeen", r"i have *n\'t been", "nisn"),
        ("Sinn ĠF Ã © in Ġwon", "sinn *féin won", "nisssn"),
        ("Won Ġ æĿ ± äº¬ Ġtoday", "won *東京 today", "nisssn"),
        ("a well @-@ known <unk> case", "a *well-known zq case", "nissnn"),
        ("the cat the cat", "the cat the *cat", "nnni"),
        ("", "", ""),
    ],
)
def test_labels_follow_characters(tokens, marked, expected):
    labels = token_labels(tokens.split(), labelled(marked))
    assert "".join(label.value[0] for label in labels) == expected


@pytest.mark.parametrize("marked", ["a woman was jailed for theft in york.", ""])
def test_labels_of_another_text_are_refused(marked):
    with pytest.raises(CpmiError, match="id '7': its labels are for another text"):
        token_labels(["A", "man", "was", "jailed", "for", "fraud", "in", "Leeds"], labelled(marked))


@pytest.fixture(scope="module")
def byte_bpe():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=280, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(["ab abé £a 東東 Ġa b&amp; a@@ ab"], trainer)
    return tokenizer


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("abB£éĠ東😀@&;<>/.", min_size=1, max_size=6), min_size=1, max_size=8))
def test_spans_equal_the_tokenizers_own_offsets(byte_bpe, words):
    text = " ".join(words)
    encoding = byte_bpe.encode(text)
    alignment = align(encoding.tokens, text)
    assert alignment.match == 1
    for span, (start, end) in zip(alignment.spans, encoding.offsets, strict=True):
        start += text[start] == " "
        assert span == (start, max(end, start + 1))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text(max_size=4), max_size=8), st.text(min_size=1, max_size=20))
def test_spans_are_ordered_and_inside_any_text(tokens, text):
    spans = align(tokens, text).spans
    assert len(spans) == len(tokens)
    assert all(0 <= start <= end <= len(text) for start, end in spans)
    assert [start for start, _ in spans] == sorted(start for start, _ in spans)
