"""`accurate` and `fast`, with their real models."""

import json
import random
import re

import pytest
from sklearn.metrics import roc_auc_score

from cpmi_fairseq import Detector
from cpmi_fairseq.checkpoints.hub_files import file_of
from cpmi_fairseq.detection import entailment_model
from cpmi_fairseq.detection.weights import TIERS, Weights
from tests.default_dtype import float64_by_default

INVOICE = (
    "Norvik Tools sent the invoice on 2024-05-09. The total was $3,400.00 for twelve drills. "
    "Sales rose 8% to $1,500,000 last year. The manager, Dana Orwick, said the firm was not in "
    "danger of closing. Brayford beat Elmstead 3-1 in the works cup."
)
CHAT = (
    "Ann: are you coming tonight?\nTom: can't, my car broke down\n"
    "Ann: I can pick you up at 7\nTom: great, thanks! I'll bring wine"
)
TRIAL = (
    "Mr Okafor, 54, was found guilty of fraud at the crown court. The former councillor took "
    "£40,000 from a charity over two years. His colleague, Jane Hill, was cleared."
)


@pytest.fixture(scope="module", params=TIERS)
def tier(request):
    return request.param


@pytest.fixture(scope="module")
def detector(tier, load_tier):
    return load_tier(tier)


@pytest.mark.parametrize(
    ("document", "summary", "evidence"),
    [
        (INVOICE, "The total was $3400 for 12 drills.", "The total"),
        (INVOICE, "Sales rose 8 percent to $1.5 million.", "Sales rose"),
        (INVOICE, "The invoice was sent on May 9, 2024.", "Norvik Tools"),
        (INVOICE, "Elmstead lost to Brayford.", "Brayford beat"),
        (CHAT, "Ann will pick Tom up at 7.", "Ann: I can"),
        (TRIAL, "A former councillor has been found guilty of fraud.", "Mr Okafor"),
    ],
)
def test_a_true_sentence_in_other_words_is_supported(detector, document, summary, evidence):
    (found,) = detector.check(document, summary).sentences
    assert found.supported and found.evidence[0].text.startswith(evidence)


@pytest.mark.parametrize(
    ("document", "summary", "word"),
    [
        (INVOICE, "Sales rose 8% to $1.5 billion.", "billion."),
        (INVOICE, "The invoice was sent on 9 June 2024.", "June"),
        (TRIAL, "Former councillor David Okafor has been found guilty of fraud.", "David"),
        (TRIAL, "A former Leeds councillor has been found guilty of fraud.", "Leeds"),
    ],
)
def test_an_invented_word_is_the_worst(detector, document, summary, word):
    (found,) = detector.check(document, summary).sentences
    assert max(found.unsupported, key=lambda each: each.risk).text == word


@pytest.mark.parametrize(
    ("document", "summary"),
    [
        (INVOICE, "Dana Orwick said the firm was in danger of closing."),
        (INVOICE, "Elmstead beat Brayford 3-1."),
        (TRIAL, "Jane Hill was found guilty of fraud."),
    ],
)
def test_a_falsehood_in_the_sources_own_words_is_unsupported(detector, document, summary):
    assert not detector.check(document, summary).supported


def test_swapped_speakers_are_unsupported(detector):
    assert not detector.check(CHAT, "Tom will pick Ann up at 7.").supported


def test_a_pronoun_is_read_with_the_sentence_before(detector):
    assert detector.check_sentence(CHAT, "He will bring wine.", ["Tom has no car."]).supported
    assert not detector.check_sentence(CHAT, "She will bring wine.", ["Ann has a car."]).supported


def test_a_claim_may_draw_on_both_ends_of_a_long_source(detector):
    filler = " ".join(f"Stall {number} at the market sells fruit." for number in range(2000))
    first, last = "Harbour Foods will close its Leeds bakery.", "The bakery employs 240 people."
    summary = "Harbour Foods will close a bakery that employs 240 people."
    (found,) = detector.check(f"{first} {filler} {last}", summary).sentences
    assert found.supported and {span.text for span in found.evidence[:2]} == {first, last}
    assert not detector.check(f"{first} {filler}", summary).supported


def test_a_callers_default_type_changes_no_verdict(detector):
    with float64_by_default():
        assert detector.check(TRIAL, "Jane Hill has been cleared.").supported
        assert not detector.check(TRIAL, "Mr Okafor took £90,000 from a school.").supported


def test_the_model_is_the_commit_that_the_weights_were_fitted_on(detector, tier, monkeypatch):
    weights = Weights.read(TIERS[tier])
    assert re.fullmatch("[0-9a-f]{40}", weights.revision)
    assert f"|model:{weights.model}@{weights.revision}|" in detector.signature
    asked = []

    def noting(*wanted):
        path = file_of(*wanted)
        asked.append((wanted[-1], path.parent.name))
        return path

    if tier == "fast":
        monkeypatch.setattr(entailment_model, "file_of", noting)
        Detector.load(tier)
        assert len(asked) >= 3 and set(asked) == {(weights.revision, weights.revision)}


def test_only_the_larger_model_rounds_by_default(detector, tier):
    precision = {"accurate": "int8", "fast": "fp32"}[tier]
    assert f"|precision:{precision}|" in detector.signature


# Each floor is about two standard errors below what the tier scores on this sample.
FLOORS = {"accurate": 0.75, "fast": 0.7}


def test_it_ranks_summaries_as_people_do(detector, tier, shared_data):
    rows = []
    for name in ("defacto.test", "dialogue.test"):
        lines = (shared_data / "human-labels" / f"{name}.jsonl").read_text("utf-8").splitlines()
        short = [row for row in map(json.loads, lines) if len(row["summary"].split()) <= 30]
        for label in (True, False):
            rows += random.Random(0).sample([r for r in short if r["faithful"] == label], 10)
    # At a threshold of 0 no risk is near it, so the model runs once a sentence.
    risks = [detector.check(row["document"], row["summary"], 0).risk for row in rows]
    assert roc_auc_score([not row["faithful"] for row in rows], risks) >= FLOORS[tier]


REPORTS = [
    "# Halden Foods: annual report\n\nThe company runs nine bakeries. Net debt fell to £4.2m.",
    "# Corvin Mining: annual report\n\nWe operate two quarries. Our net debt rose to £31m.",
]


@pytest.mark.parametrize(
    ("summary", "is_true"),
    [
        ("Corvin Mining's net debt rose to £31m.", True),
        ("Halden Foods has net debt of £4.2m, and Corvin Mining has net debt of £31m.", True),
        ("Halden Foods's net debt rose to £31m.", False),
        ("Halden Foods has net debt of £31m, and Corvin Mining has net debt of £4.2m.", False),
        ("Corvin Mining operates two quarries. The company runs nine bakeries.", False),
    ],
)
def test_one_firms_report_supports_no_claim_about_another(detector, summary, is_true):
    assert detector.check(REPORTS, summary).supported == is_true


def test_an_exponent_makes_no_other_number(detector):
    source = "The plot measures 48² metres and cost the council $750³ last year."
    assert not detector.check(source, "The plot measures 482 metres.").supported
    assert not detector.check(source, "The plot cost the council $7503.").supported
    assert detector.check(source, "The plot cost the council $750.").supported


ACCOUNTS = (
    "| Item | Income | Spending |\n|---|---|---|\n| Hall repairs | | £450 |\n| Rents | £820 | |"
)


@pytest.mark.parametrize(
    ("document", "true", "false"),
    [
        (
            "The manager proposed closing the Leeds depot. The board will vote on it in March.",
            "The board will vote on closing the Leeds depot.",
            "The company closed the Leeds depot.",
        ),
        (
            "The firm expects profits to reach £5m next year.",
            "The firm forecasts profits of £5m.",
            "The firm's profits reached £5m.",
        ),
        (
            "The tenant must never sublet the flat.",
            "The tenant may not sublet the flat.",
            "The tenant may sublet the flat.",
        ),
        (
            "The Tenant pays the Landlord £950 a month.",
            "The Landlord receives £950 a month.",
            "The Landlord pays the Tenant £950 a month.",
        ),
        (
            "The Petrel is a ferry. It carries 140 cars.\n\nThe Heron is old. It carries 90 cars.",
            "The Heron carries 90 cars.",
            "The Heron carries 140 cars.",
        ),
        (ACCOUNTS, "Spending on hall repairs was £450.", "Income from hall repairs was £450."),
    ],
    ids=["proposal", "forecast", "never", "payer", "ferry", "column"],
)
def test_a_changed_meaning_is_told_from_its_true_twin(detector, document, true, false):
    assert [detector.check(document, each).supported for each in (true, false)] == [True, False]
