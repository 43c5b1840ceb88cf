"""What holds of any verdict, on a random model or on a scorer that only looks words up."""

import dataclasses
import json
import math
import subprocess
import sys

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmi_fairseq import CpmiError, Detector, Document, Repairer
from cpmi_fairseq.detection import deberta, tier_scorer
from cpmi_fairseq.detection.adapters import Adapters
from cpmi_fairseq.detection.claims import Claim, make_claim
from cpmi_fairseq.detection.entailment_model import EntailmentModel
from cpmi_fairseq.detection.reading import Reader
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.signals import Observer, setting_of
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.weights import Weights
from cpmi_fairseq.engine.kernels import has_compiled_kernels
from cpmi_fairseq.text.segments import claims

SOURCE = "The river rose 8% on Monday. Mr Hale said the bridge was not safe. The school closed."
CPU = torch.device("cpu")
PIECES = [*"aZ.:*#1-$ \n\u2028\x1c\u200b中İ", "He ", "Summary:", "[SEP]", "Ann: ", " may ", "5m"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=40)


@pytest.fixture(scope="module")
def tiny(tiny_weights):
    return Detector.load(tiny_weights)


@settings(max_examples=150)
@given(TEXT, TEXT)
def test_the_parts_of_a_verdict_agree_on_any_text(tiny, document, summary):
    found = tiny.check(document, summary)
    assert found.words == summary.split()
    assert found.flagged == [each >= tiny.threshold for each in found.probability]
    assert found.supported == (found.risk < tiny.threshold)
    faulty = [word for sentence in found.sentences for word in sentence.unsupported]
    flagged = [word for word, flag in zip(found.words, found.flagged, strict=True) if flag]
    assert [summary[word.start : word.end] for word in faulty] == flagged
    for sentence in found.sentences:
        assert summary[sentence.start : sentence.end] == sentence.text
        assert 0 <= sentence.risk <= found.risk <= 1
        assert sentence.supported == (sentence.risk < tiny.threshold) == (not sentence.unsupported)
        assert all(document[span.start : span.end] == span.text for span in sentence.evidence)
    (record,) = tiny.detect([Document("1", document, summary)])
    assert Detection.from_json(json.loads(json.dumps(record.to_json())), "") == record


@given(TEXT)
def test_each_sentence_of_any_source_is_supported_by_it_where_it_stands(tiny, document):
    for sentence in claims(document):
        (found,) = tiny.findings(document, document, range(sentence.start, sentence.end), 0.5)
        assert found.verdict.risk == 0


def test_a_copy_far_into_a_long_source_is_its_own_evidence(tiny):
    filler = " ".join(f"Stall {number} sells fruit." for number in range(5000))
    (found,) = tiny.check(f"{filler} {SOURCE}", "- **The school** closed").sentences
    assert (found.risk, found.evidence[0].text) == (0, "The school closed.")


@pytest.mark.parametrize(
    "part", ["The bridge was not safe.", "The river rose 8.", "The school closed?"]
)
def test_what_is_nearly_a_copy_goes_to_the_model(tiny, part):
    assert tiny.check(SOURCE, part).risk > 0


def test_a_list_gets_the_verdicts_of_prose(tiny):
    facts = ["The river rose", "A bridge will close", "Hale left"]
    listed = "Here is a summary:\n" + "\n".join(f"{n}. {fact}" for n, fact in enumerate(facts, 1))
    prose, items = tiny.check_many([(SOURCE, ". ".join(facts) + "."), (SOURCE, listed)])
    assert [each.text for each in items.sentences] == facts
    assert [each.risk for each in items.sentences] == [each.risk for each in prose.sentences]
    assert items.probability[:5] == [0] * 5


def test_nothing_passes_without_a_source_or_a_claim(tiny_weights):
    detector = Detector.load(tiny_weights, threshold=1)
    (sentence,) = detector.check(" \n", "It rose.").sentences
    assert (sentence.supported, sentence.risk, sentence.evidence) == (False, 1, [])
    for summary in ("", "Here is a summary:"):
        found = detector.check(SOURCE, summary)
        assert (found.supported, found.sentences) == (False, [])
    assert not detector.check_sentence(SOURCE, " ").supported


def test_a_sentence_at_a_time_gives_the_summarys_verdicts_and_is_remembered(tiny, monkeypatch):
    asked, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda *given: asked.append(given[1].words) or read(*given))
    texts = ["Hale said", "He closed Oslo"]
    whole = tiny.check(SOURCE, "\n\n".join(texts), threshold=0).sentences
    apart = [tiny.check_sentence(SOURCE, texts[n], texts[:n], threshold=0) for n in (0, 1)]
    assert [each.risk for each in apart] == [each.risk for each in whole]
    assert [(word.text, word.start) for word in apart[1].unsupported][-1] == ("Oslo", 10)
    assert asked == [("Hale", "said"), ("Hale", "closed", "Oslo")]


def test_the_scorer_gives_the_sentences_risk_and_the_call_its_threshold():
    class DoubtsTheWhole:
        def score(self, made, threshold):
            return [Score(0.6, [0.1, 0.3]) for _ in made]

    detector = Detector(DoubtsTheWhole(), "whole", 0.5)
    (found,) = detector.check(SOURCE, "It sank.").sentences
    assert (found.risk, [word.text for word in found.unsupported]) == (0.6, ["sank."])
    assert detector.check(SOURCE, "It sank.", threshold=0.7).supported
    with pytest.raises(CpmiError, match="from 0 to 1"):
        detector.check(SOURCE, "It sank.", threshold=2)


@pytest.mark.parametrize("bad", [None, b"It rose.", "a" * 2_000_000, "\ud800"], ids=range(4))
def test_what_is_no_text_or_too_long_is_refused_before_any_work(bad):
    detector = Detector(None, "none", 0.5)
    for call in (
        lambda: detector.check(bad, SOURCE),
        lambda: detector.check(SOURCE, bad),
        lambda: detector.check_many([(bad, SOURCE)]),
        lambda: detector.check_sentence(SOURCE, bad),
        lambda: detector.check_sentence(SOURCE, SOURCE, [bad]),
        lambda: detector.source(bad),
        lambda: Repairer(detector).repair(bad, SOURCE),
        lambda: Repairer(detector).repair(SOURCE, bad),
    ):
        with pytest.raises(CpmiError):
            call()


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        (["Ann offers a lift."], "Ann's car is red."),
        (["Ann offers a lift.", "She is kind."], "Ann's car is red."),
        (["Ann calls Tom."], "Her car is red."),
        (["Ann's sister calls."], "Her car is red."),
        (["A woman from Leeds calls."], "Her car is red."),
        ([], "Her car is red."),
    ],
)
def test_a_pronoun_is_named_only_where_one_person_can_be_meant(earlier, expected):
    source = Source("Ann: I am in Leeds\nTom: come over")
    assert make_claim(source, "Her car is red.", earlier).text == expected


def test_the_premise_joins_distant_passages_and_names_their_speakers():
    filler = "Bo: The market sells fruit again.\n" * 300
    source = Source(f"{filler}Ann: Hello. It cost $1,500,000\n{filler}Tom: Oslo paid.")
    read = list(source.as_read(source.premise("Oslo gave 1.5 million dollars")))
    assert {"tom: oslo paid.", "ann: hello.", "it cost $1,500,000."} <= set(read)
    assert len(" ".join(read).split()) < 300
    second = next(i for i, each in enumerate(source.passages) if "cost" in each.plain)
    assert list(source.as_read([second])) == ["ann: it cost $1,500,000."]


def test_sentences_are_ranked_by_how_much_of_a_claim_they_hold():
    (best, share), *others = Source(SOURCE).ranked("Hale: bridge safe")
    assert (SOURCE[best.start : best.end], share) == ("Mr Hale said the bridge was not safe.", 1)
    assert [share for _, share in others] == [0, 0]


def test_texts_without_sentence_ends_or_spaces_are_read(tiny):
    found = tiny.check("word " * 3000 + "中" * 3000, "river " * 200 + "中" * 500)
    assert len(found.probability) == 201 and 0 < found.risk <= 1
    assert all(len(span.text) < 500 for span in found.sentences[0].evidence)


@torch.inference_mode()
@pytest.mark.parametrize("is_compiled", [False, True])
def test_untrained_adapters_give_the_logits_of_hugging_face(tiny_nli, is_compiled, monkeypatch):
    if is_compiled and not has_compiled_kernels():
        pytest.skip("this processor has no compiled kernels")
    monkeypatch.setattr(deberta, "has_compiled_kernels", lambda: is_compiled)
    source = Source("The river rose. " * 9 + "The school closed.")
    setting = setting_of(Claim(source, ("the", "zq", "river."), "the bridge fell."))
    reader = Reader(EntailmentModel(tiny_nli, None, CPU), 2, "fp32")
    seen, found = Observer(reader)(setting), []
    assert (seen.reading.matches[0, 0] > 0.999).all()
    upper = reader.upper._replace(head=lambda x: found.append(reader.upper.head(x)) or found[0])
    Adapters(reader.width, 2)(upper, [seen.reading], [seen.signals])

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_nli)
    texts = " ".join(setting.prompt.passages), "the bridge fell. the zq river."
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_nli)
    logits = classifier(tokenizer(*texts, return_tensors="pt").input_ids).logits
    contradiction, entailment, neutral = logits[0].tolist()
    assert found[0][0].tolist() == pytest.approx([entailment, neutral, contradiction], abs=2e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"threshold": "low"}, "damaged"),
        ({"passage": None}, "damaged"),
        ({"tensors": {"bias": torch.tensor([torch.nan])}}, "damaged"),
        ({"layers": 40}, "40 upper layers"),
        ({"passage": {"mood": 1}}, "mood"),
        ({"tensors": {"bias": torch.ones(3)}}, "another size"),
    ],
)
def test_bad_weights_are_named(tiny_weights, tmp_path, change, message):
    path = tmp_path / "changed.safetensors"
    dataclasses.replace(Weights.read(tiny_weights), **change).write(path)
    with pytest.raises(CpmiError, match=message):
        Detector.load(path).check(SOURCE, "It closed.")


@pytest.mark.parametrize("name", ["probe.json", "cut.safetensors"])
def test_a_file_that_holds_no_adapters_is_refused(tmp_path, name):
    (tmp_path / name).write_text('{"format": "cpmi-probe", "version": 2}')
    with pytest.raises(CpmiError, match="not a file of the detector's weights"):
        Detector.load(tmp_path / name)


def test_checking_imports_no_fairseq_and_a_tier_no_transformers(tiny_weights, save_bert):
    tagger = save_bert(["supported", "hallucinated"], transformers.BertForTokenClassification)
    program = (
        "import sys; from cpmi_fairseq import Detector; assert 'torch' not in sys.modules\n"
        "for name in sys.argv[1:]:\n"
        "    assert 'transformers' not in sys.modules\n"
        "    assert Detector.load(name).check('It rose.', 'It fell.').risk\n"
        "assert 'fairseq' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, tiny_weights, tagger], check=True)


def test_the_precision_that_is_named_is_the_one_that_runs(tiny_weights):
    detectors = [Detector.load(tiny_weights, precision=each) for each in ("fp32", "int8", None)]
    assert [each.signature.split("|")[-2][10:] for each in detectors] == ["fp32", "int8", "int8"]
    exact, rounded, default = (each.check(SOURCE, "A river fell.", 0) for each in detectors)
    assert exact != rounded == default


@pytest.mark.parametrize(("is_compiled", "largest_shift"), [(True, 0.63), (False, 0.77)])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_rounding_seen_is_read_again(monkeypatch, is_compiled, largest_shift, sign):
    def rater(log_odds):
        return lambda setting: Score.throughout(setting.claim, 1 / (1 + math.exp(-log_odds)))

    def fails(rounded):
        scorer = tier_scorer.TierScorer(rater(sign * rounded), lambda: rater(sign * -0.001))
        return scorer.score([make_claim(Source(SOURCE), "Hale left.")], 0.5)[0].risk >= 0.5

    monkeypatch.setattr(tier_scorer, "has_compiled_kernels", lambda: is_compiled)
    assert fails(largest_shift) == (sign < 0) != fails(2)


@pytest.mark.parametrize("summary", ["A river fell.", "The school rose on Monday.", "Hale left."])
def test_rounding_never_decides_a_verdict(tiny_weights, summary):
    exact, rounded = (Detector.load(tiny_weights, precision=each) for each in ("fp32", "int8"))
    risks = [each.check(SOURCE, summary, threshold=0).risk for each in (exact, rounded)]
    assert risks[0] != risks[1]
    between = sum(risks) / 2
    assert rounded.check(SOURCE, summary, between) == exact.check(SOURCE, summary, between)
    repaired = (Repairer(each, None, between).repair(SOURCE, summary) for each in (exact, rounded))
    assert len({record.summary for record in repaired}) == 1
