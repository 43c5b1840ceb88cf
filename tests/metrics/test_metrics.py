import random

import pytest

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics import bertscore
from cpmi_fairseq.metrics.metric import MetricOptions
from cpmi_fairseq.metrics.registry import METRICS


def score(name, summary, **fields):
    return METRICS[name](MetricOptions()).score([Record("0", summary, **fields)])[0]


def test_swapped_sentences_halve_rouge_l_but_not_rouge_lsum():
    scores = score("rouge", "Dogs bark. Cats sleep.", reference="Cats sleep. Dogs bark.")
    assert (scores["rougeL"].amount, scores["rougeLsum"].amount) == (0.5, 1.0)


def test_rouge_stems_and_says_so():
    assert score("rouge", "dog barking", reference="Dogs barked")["rouge2"].amount == 1
    assert "stemming:porter" in METRICS["rouge"](MetricOptions()).signature


def test_rouge_l_is_the_f1_of_the_longest_common_subsequence():
    def longest(a, b):
        if not a or not b:
            return 0
        return (
            1 + longest(a[1:], b[1:]) if a[0] == b[0] else max(longest(a[1:], b), longest(a, b[1:]))
        )

    generator = random.Random(0)
    for _ in range(50):
        a, b = (generator.choices(["cat", "dog", "owl"], k=generator.randint(1, 7)) for _ in "ab")
        found = score("rouge", " ".join(a), reference=" ".join(b))["rougeL"].amount
        assert found == pytest.approx(2 * longest(a, b) / (len(a) + len(b)))


@pytest.mark.parametrize(
    ("summary", "copied", "trigrams"),
    [("the CAT sat, on a rug", 2, 4), ("mat the on sat", 0, 2), ("The cat", 0, 0), ("", 0, 0)],
)
def test_copied_trigrams(summary, copied, trigrams):
    found = score("copying", summary, document="The cat sat on the mat.")
    assert found["copied_trigrams"] == (copied, trigrams)


@pytest.mark.parametrize(
    ("summary", "new"),
    [("They met Okafor in Leeds.", 0), ("They met Smith and Jones.", 1), ("They paid 41.", 1)],
)
def test_a_summary_with_new_names_counts_once(summary, new):
    found = score("names", summary, document="They met Okafor in Leeds and paid 14 pounds.")
    assert found["new_names"] == (new, 1)


def test_bertscore(hub_model):
    hub_model(bertscore.MODEL)
    pairs = [
        (
            "28-year-old chef found dead in San Francisco mall",
            "28-Year-Old Chef Found Dead at San Francisco Mall",
        ),
        ("A tag like </s> is text.", "A tag like </s> is text."),
        ("", "Cats sleep."),
        ("Cats sleep.", " "),
        ("Cats sleep. </s>", "Cats sleep."),
        ("word " * 600, "Cats sleep."),
    ]
    records = [Record("0", summary, reference=reference) for summary, reference in pairs]
    metric = bertscore.BertScore(MetricOptions())
    scores = [[tally.amount for tally in metric.score([record])[0].values()] for record in records]
    published, same, no_summary, no_reference, tagged, too_long = scores

    # The figures that bert-score's own tests give for this pair.
    assert published == pytest.approx([0.98433, 0.98238, 0.98336], abs=2e-5)
    assert same == pytest.approx([1, 1, 1], abs=1e-5)
    assert no_summary == no_reference == [0, 0, 0]
    assert tagged[0] < 0.95
    assert 0 < too_long[2] < 0.9
    batched = [[tally.amount for tally in row.values()] for row in metric.score(records[:5])]
    assert batched == [pytest.approx(row, abs=1e-5) for row in scores[:5]]
