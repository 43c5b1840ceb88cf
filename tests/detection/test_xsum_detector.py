import json

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmi_fairseq import CpmiError, Document
from cpmi_fairseq.detection import fitting, load_detector
from cpmi_fairseq.detection.deberta import Deberta
from cpmi_fairseq.detection.entailment import Entailment
from cpmi_fairseq.detection.features import features
from cpmi_fairseq.detection.logistic import DEFAULT_COEFFICIENTS, Coefficients

ARTICLE = (
    "Harbour Foods will close its bakery in Leeds next spring, the company said on Tuesday. "
    "About 240 people work at the site. Its chief executive, Maria Okafor, blamed energy costs. "
    "The union leader Tom Brennan called the decision a disgrace. A plant in Bristol stays open."
)


def detect(detector, document, summary):
    return next(detector.detect([Document("1", document, summary)]))


def auroc(scores, labels):
    gaps = np.subtract.outer(scores[labels], scores[~labels])
    return (np.sign(gaps).mean() + 1) / 2


@pytest.fixture(scope="module")
def tiny(tiny_coefficients):
    return load_detector(tiny_coefficients)


@pytest.fixture(scope="module")
def default(hub_model):
    hub_model(Coefficients.read(DEFAULT_COEFFICIENTS).model)
    return load_detector("xsum")


@pytest.mark.parametrize("length", [1, 2, 9, 150])
def test_the_encoder_agrees_with_hugging_face(tiny_nli, length):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_nli)
    tokens = torch.randint(5, 100, (length,), generator=torch.Generator().manual_seed(length))
    with torch.no_grad():
        expected = torch.cat(model(tokens[None], output_hidden_states=True).hidden_states)
        found = Deberta(model, "fp32").hidden_states(tokens)
    torch.testing.assert_close(found, expected, atol=2e-4, rtol=0)


def test_claim_signals_are_the_models_verdict_on_the_pair(tiny_nli):
    source, claim = "the river bridge will close.", "the school will open, zq."
    inputs = transformers.AutoTokenizer.from_pretrained(tiny_nli)(
        source, claim, return_tensors="pt"
    )
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_nli)
    contradiction, entailment, neutral = model(**inputs).logits[0].tolist()
    signals = Entailment(tiny_nli, "fp32", torch.device("cpu")).signals(source, claim.split())
    assert signals["claim_neutral"] == pytest.approx(neutral - entailment, abs=1e-3)
    assert signals["claim_contradicted"] == pytest.approx(contradiction - entailment, abs=1e-3)
    assert list(signals["static_similarity"] > 0.999) == [True, False, True, False, False]


def test_contexts_look_the_way_that_they_are_named():
    found = features({"position": np.array([0.0, 1.0, 0.0])})
    assert found["position.before"] == pytest.approx([0, 1 / 1.6, 0.6 / 1.96])
    assert found["position.after"] == pytest.approx([0.6 / 1.96, 1 / 1.6, 0])
    assert found["position.sentence"] == pytest.approx([1 / 3] * 3)


@settings(max_examples=60)
@given(st.text(max_size=80), st.text(max_size=40))
def test_any_text_gets_one_probability_a_word(tiny, document, summary):
    found = detect(tiny, document, summary)
    assert found.words == summary.split()
    assert len(found.probability) == len(found.words)
    assert all(0 <= probability <= 1 for probability in found.probability)
    assert found.flagged == [probability >= tiny.threshold for probability in found.probability]


def test_case_plays_no_part(tiny):
    summary = "Harbour Foods is leaving the U.S. It will cut 300 jobs in YORK."
    cased, lowered = detect(tiny, ARTICLE, summary), detect(tiny, ARTICLE.lower(), summary.lower())
    assert cased.probability == lowered.probability


def test_each_sentence_is_read_on_its_own(tiny):
    first, second = "The bakery will close.", "A plant in York stays open."
    apart = [detect(tiny, ARTICLE, text).probability for text in (first, second)]
    assert detect(tiny, ARTICLE, f"{first} {second}").probability == apart[0] + apart[1]


def test_fitting_recovers_a_known_model():
    random = np.random.default_rng(0)
    columns = {f"x{n}": random.normal(n, 1 + n, 40_000) for n in range(8)}
    logits = 1.0 + 0.8 * columns["x1"] - 0.3 * columns["x5"]
    labels = random.random(len(logits)) < 1 / (1 + np.exp(-logits))
    found = fitting.fit("model", columns | {"constant": np.ones(len(labels))}, labels, count=2)
    assert found.weights == pytest.approx({"x1": 0.8, "x5": -0.3}, abs=0.03)
    assert found.intercept == pytest.approx(1.0, abs=0.08)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"intercept": "1"}, 'number under "intercept"'),
        ({"weights": {}}, "weights"),
        ({"weights": {"mood": 1}}, "mood"),
    ],
)
def test_bad_coefficients_are_named(tiny_coefficients, tmp_path, change, message):
    path = tmp_path / "changed.json"
    path.write_text(json.dumps(json.loads(tiny_coefficients.read_text()) | change))
    with pytest.raises(CpmiError, match=message):
        detect(load_detector(path), ARTICLE, "It closed.")


def test_a_faithful_summary_is_left_alone(default):
    summary = "Harbour Foods is to shut its Leeds bakery, where about 240 people work."
    assert not any(detect(default, ARTICLE, summary).flagged)


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("Harbour Foods will close its bakery in {} next spring.", "Leeds", "Glasgow"),
        ("About {} people work at the Leeds bakery.", "240", "900"),
    ],
)
def test_an_invented_name_or_number_is_flagged(default, template, right, wrong):
    place = template.split().index("{}")
    assert not detect(default, ARTICLE, template.format(right)).flagged[place]
    assert detect(default, ARTICLE, template.format(wrong)).flagged[place]


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("Harbour Foods will close its bakery in {} next spring.", "Leeds", "Bristol"),
        ("The union leader Tom {} called the decision a disgrace.", "Brennan", "Okafor"),
    ],
)
def test_a_misplaced_name_of_the_source_is_the_most_doubted_word(default, template, right, wrong):
    # It can stay under the threshold all the same: a limit that docs/detection.md states.
    place = template.split().index("{}")
    before, after = (
        detect(default, ARTICLE, template.format(name)).probability for name in (right, wrong)
    )
    assert after[place] == max(after) > 3 * max(before)


def test_support_far_into_a_long_source_is_found(default):
    filler = " ".join(f"Stall {number} at the market sells fruit." for number in range(1000, 2000))
    summary = "Maria Okafor blamed energy costs."
    assert not any(detect(default, f"{filler} {ARTICLE}", summary).flagged)
    assert all(detect(default, filler, summary).flagged)


def test_it_ranks_human_labels_better_than_a_look_up(default, shared_data):
    def odd_rows(name):
        with (shared_data / "xsum-faith" / name).open(encoding="utf-8") as file:
            return [row for row in map(json.loads, file) if int(row["id"]) % 2]

    articles = {row["id"]: row["document"] for row in odd_rows("articles.jsonl")}
    short = [row for row in odd_rows("word_labels.jsonl") if len(articles[row["id"]]) < 800][::5]
    scores, absent, labels = [], [], []
    for row in short:
        document = articles[row["id"]]
        scores += detect(default, document, " ".join(row["words"])).probability
        absent += [float(word.strip(".,") not in document.lower()) for word in row["words"]]
        labels += map(bool, row["labels"])
    found, looked_up = (auroc(np.array(values), np.array(labels)) for values in (scores, absent))
    assert found > max(0.75, looked_up + 0.08)
