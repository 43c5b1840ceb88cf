"""The objective's options against their formulas."""

import shutil

import pytest
import torch
import transformers

from cpmi_fairseq import Detector, Document, Settings, Summarizer
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary
from cpmi_fairseq.checkpoints.spelling import DictionaryVocabulary
from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.core.settings import PENALTY, PRIOR, RISK, fields_in
from cpmi_fairseq.corpus.labels import LabelledText
from cpmi_fairseq.corpus.tokenizer import load_tokenizer
from cpmi_fairseq.decoding import decoders
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.rule.keywords import keywords
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.tasks.cpmi_flags import CpmiConfig
from cpmi_fairseq.tuning.initial_tokens import InitialTokens
from tests.fairseq_tools import PLUGIN, best_for, run_here
from tests.tiny_models import sentences

DOCUMENTS = sentences(5, shortest=8)
OPTIONS = {
    "cad": {**PRESETS["cad"]},
    "adacad": {**PRESETS["adacad"], "lambda": 0.05},
    "keywords": {"keyword_tokens": 5, "tau": 2.5, "lambda": 0.4},
    "own keywords": {"keyword_tokens": 5, "tau": 2.5, "prior": "self", "plausibility": 0.3},
    "penalties": {"name_penalty": 0.3, "word_penalty": 0.2, "tau": 2.5},
}


@pytest.fixture(scope="module")
def summarizer(tiny_pair):
    return Summarizer.load(tiny_pair.model, tiny_pair.lm)


@pytest.mark.parametrize("name", OPTIONS)
def test_a_batch_equals_plain_decoding_alone_and_rescoring(tiny_pair, summarizer, name):
    options = OPTIONS[name]
    plain = Summarizer.load(tiny_pair.model, tiny_pair.lm, tuned=False, **options)
    scorer = plain._decoders.scorer(plain.settings)
    token_of, wrap = scorer.models.vocabulary.token_of, scorer.models.source_format.wrap
    for record in summarizer.summarize(DOCUMENTS, **options):
        assert record.tokens == plain.summarize([record.document])[0].tokens
        tokens = [token_of[token] for token in record.tokens]
        trace = scorer.hypothesis(wrap(record.document), tokens)["trace"]
        assert record.score == pytest.approx(trace["score"].tolist(), abs=1e-4)
        assert record.score != pytest.approx(record.logprob, abs=1e-3)


@torch.no_grad()
@pytest.mark.parametrize("preset", ["cad", "adacad"])
def test_context_aware_decoding_from_hugging_faces_logits(tiny_hf, summarizer, preset):
    model = transformers.BartForConditionalGeneration.from_pretrained(tiny_hf.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_hf.model)
    target = tokenizer(DOCUMENTS[1]).input_ids
    prefix = torch.tensor([[2, *target[:-1]]])
    p, r = (
        model(tokenizer(text, return_tensors="pt").input_ids, decoder_input_ids=prefix)
        .logits[0, 1:]
        .softmax(dim=1)
        for text in (DOCUMENTS[0], "")
    )
    entropy = lambda each: torch.special.entr(each).sum(dim=1, keepdim=True)  # noqa: E731
    divergence = entropy((p + r) / 2) - (entropy(p) + entropy(r)) / 2
    assert divergence.min() < 0.2 < divergence.max()
    alpha = 0.2 if preset == "cad" else divergence.clamp(min=0.2)
    expected = ((1 + alpha) * p.log() - alpha * r.log()).log_softmax(dim=1)
    (record,) = summarizer.score(DOCUMENTS[:1], DOCUMENTS[1:2], **PRESETS[preset] | {"lambda": 0.2})
    assert record.score == pytest.approx(expected[range(len(p)), target[1:]].tolist(), abs=1e-3)


def test_self_needs_no_second_model(tiny_pair, summarizer):
    alone = Summarizer.load(tiny_pair.model, "self", tau=2.5).summarize(DOCUMENTS)
    assert alone[0].settings["prior"] == "self" and "lm" not in alone[0].settings
    expected = summarizer.summarize(DOCUMENTS, prior="self", tau=2.5)
    assert [record.score for record in alone] == [record.score for record in expected]


def test_plausibility_keeps_a_large_weight_from_promoting_junk():
    log_p = torch.tensor([[0.6, 0.3, 0.0999, 0.0001]]).log()
    log_q = torch.tensor([[0.9, 0.01, 0.09, 1e-12]]).log()

    def best(plausibility, penalty=None):
        objective = Objective(1, 0, plausibility=plausibility)
        return int(objective([log_p.clone()], lambda _: log_q.clone(), penalty).scores().argmax())

    assert [best(0), best(0.1), best(0.6)] == [3, 1, 0]
    assert best(0.6, torch.tensor([[5.0, 0, 0, 0]])) == 1


@torch.no_grad()
def test_the_lm_reads_the_keywords_before_the_summary(tiny_hf, tiny_pair, summarizer):
    document, summary = "with the storm, a river and the river will close the storm river", "town"
    tokenizer = load_tokenizer("gpt2", tiny_pair.model)
    spelling = DictionaryVocabulary(load_dictionary(tiny_pair.model / "dict.txt"), tokenizer)
    source = torch.tensor(spelling.encode(document))
    size = len(tokenizer.encode("a river storm")) - 1
    assert spelling.text(keywords(source, spelling, size)) == "river storm"

    model = transformers.GPT2LMHeadModel.from_pretrained(tiny_hf.lm)
    encode = transformers.AutoTokenizer.from_pretrained(tiny_hf.lm).encode
    prompt = [model.config.eos_token_id, *encode(" river storm\n")]
    expected = model(torch.tensor([prompt])).logits[0, -1].log_softmax(0)[encode(summary)[0]]
    (record,) = summarizer.score([document], [summary], keyword_tokens=size)
    assert record.lm_logprob[0] == pytest.approx(float(expected), abs=1e-3)


def test_risk_is_the_detectors_or_absent(summarizer, tiny_weights):
    plain = [*summarizer.summarize([DOCUMENTS[0], ""]), *summarizer.score(["A river."], ["A."])]
    assert not any({"risk", "risk_by", "review"} & record.to_json().keys() for record in plain)
    options = {"risk_model": str(tiny_weights), "review_above": 0.5}
    written, empty = summarizer.summarize([DOCUMENTS[0], ""], **options)
    (scored,) = summarizer.score(DOCUMENTS[:1], ["The river fell."], **options)
    detector = Detector.load(tiny_weights, threshold=0.5)
    for record in (written, scored):
        risk = detector.check(record.document, record.summary).risk
        assert (record.risk, record.review, record.risk_by) == (
            risk,
            risk > 0.5,
            detector.signature,
        )
    assert (written.tokens, empty.risk) == (plain[0].tokens, None)


@pytest.mark.parametrize(
    ("settings", "tier"),
    [
        ({}, None),
        ({"review_above": 0.5}, "accurate"),
        ({"risk_model": "entailment"}, "accurate"),
        ({"risk_model": "accurate"}, "accurate"),
        ({"risk_model": "fast", "verify": True}, "fast"),
    ],
)
def test_each_name_of_a_risk_model_is_a_tier_of_the_detector(settings, tier):
    assert Settings(**settings).detector == tier


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("summarize --risk-model lookup", "risk_model must be accurate, fast"),
        ("summarize --risk-model judge", "risk_model must be accurate, fast"),
        ("summarize --preset faithful", "neither a settings file nor a preset"),
        ("summarize --rerank 4", "unrecognized"),
        ("summarize --preset beam --max-risk 0.1", "--max-risk needs checking"),
        ("summarize --tau 2 --mend-tries 0", "--mend-tries needs checking"),
        ("score --beam 2", "unrecognized"),
        ("score --verify", "unrecognized"),
        ("score --batch-size 2", "unrecognized"),
        ("tune -o out --review-above 0.5", "unrecognized"),
        ("repair --precision int8", "--precision needs --model"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(run_cpmi, flags, message):
    verb, *rest = flags.split()
    result = run_cpmi(verb, "examples/pairs.jsonl", *rest)
    assert result.code == 2 and message in result.err


def test_fairseq_has_every_option_and_gives_the_same_summaries(
    tiny_pair, summarizer, tiny_weights, tmp_path
):
    assert all(hasattr(CpmiConfig, f"cpmi_{name}") for name in fields_in(PRIOR, PENALTY, RISK))
    (tmp_path / "typed").write_text("\n".join(DOCUMENTS))
    flags = "--bpe gpt2 --beam 3 --min-len 3 --max-len-b 12 --lm-path self"
    flags += " --cpmi-preset cad --cpmi-name-penalty 2 --cpmi-review-above 0.5"
    flags += f" --cpmi-risk-model {tiny_weights}"
    files = ("--input", tmp_path / "typed", "--cpmi-trace", tmp_path / "trace")
    model = ("--path", tiny_pair.model / "model.pt")
    run_here("interactive", tiny_pair.model, *PLUGIN, *model, *files, *flags.split())
    options = {**PRESETS["cad"], "name_penalty": 2, "review_above": 0.5}
    options |= {"risk_model": str(tiny_weights)}
    expected = summarizer.summarize(DOCUMENTS, **options)
    traced = list(read_results(tmp_path / "trace"))
    assert [(r.tokens, r.risk, r.review) for r in traced] == [
        (r.tokens, r.risk, r.review) for r in expected
    ]


def test_a_preset_states_the_whole_rule_at_loading_and_in_a_call(tiny_pair, summarizer):
    loaded = Summarizer.load(tiny_pair.model, "self", name_penalty=2.5)
    loaded.settings = loaded.settings.updated({"risk_model": "fast"})
    (record,) = loaded.summarize(DOCUMENTS[:1], preset="cad")
    assert (record.settings["risk_model"], record.settings["name_penalty"]) == ("none", 0)
    assert record.tokens == summarizer.summarize(DOCUMENTS[:1], **PRESETS["cad"])[0].tokens


def test_top_p_samples_from_a_distribution_under_penalties(summarizer):
    from fairseq.search import Sampling

    masses = []

    class Watched(Sampling):
        def step(self, step, lprobs, *rest):
            masses.extend(lprobs.exp().sum(dim=2).flatten().tolist() if step == 2 else [])
            return super().step(step, lprobs, *rest)

    settings = summarizer.settings.updated({"lambda": 0, "name_penalty": 5, "word_penalty": 5})
    strategy = Watched(summarizer._decoders.models.dictionary, sampling_topp=0.9)
    options = {"search_strategy": strategy, "min_len": 0, "max_len_b": 5}
    best_for(summarizer._decoders.generator(settings, **options), [torch.tensor([9, 8, 2])])
    assert masses == pytest.approx([1.0], abs=0.01)


def test_without_a_weight_the_default_language_model_is_not_loaded(
    tiny_pair, run_cpmi, write_jsonl, tmp_path, monkeypatch
):
    monkeypatch.setattr("cpmi_fairseq.checkpoints.vocabulary.Vocabulary.is_gpt2", True)
    monkeypatch.setattr(decoders, "load_lm", lambda *_: pytest.fail("it was loaded"))
    rows = write_jsonl([{"document": text, "summary": text[:20]} for text in DOCUMENTS])
    flags = ("--model", tiny_pair.model, "--lambda", 0)
    assert run_cpmi("score", rows, *flags).code == 0
    search = ("--search", "name_penalty=0,1", "--faithfulness", "names", "-o", tmp_path / "tuned")
    assert run_cpmi("tune", rows, *flags, *search).code == 0


def test_a_released_barts_risk_is_rated_on_its_words(
    tiny_pair, summarizer, tiny_weights, tmp_path, monkeypatch
):
    bare = tmp_path / "bare"
    shutil.copytree(tiny_pair.model, bare, ignore=lambda *_: ["encoder.json", "vocab.bpe"])
    monkeypatch.setattr("cpmi_fairseq.checkpoints.locate.cached_folder", lambda *_: tiny_pair.model)
    tokenizer = load_tokenizer("gpt2", tiny_pair.model)
    (tmp_path / "typed").write_text("\n".join(" ".join(tokenizer.encode(x)) for x in DOCUMENTS))
    files = ("--input", tmp_path / "typed", "--cpmi-trace", tmp_path / "trace")
    files += ("--cpmi-risk-model", tiny_weights)
    run_here(
        "interactive", bare, *PLUGIN, "--path", bare / "model.pt", *files, "--cpmi-preset", "model"
    )
    expected = summarizer.summarize(DOCUMENTS, lambda_=0, risk_model=str(tiny_weights))
    assert [(r.summary, r.risk) for r in read_results(tmp_path / "trace")] == [
        (r.summary, r.risk) for r in expected
    ]


@pytest.mark.parametrize(
    "changes", [{"prior": "self"}, {"word_penalty": 2.0}, {"keyword_tokens": 3}]
)
def test_tuning_on_labels_scores_with_the_trials_own_rule(summarizer, changes):
    document = Document("a", DOCUMENTS[0], "zebra crossing")
    labels = {"a": LabelledText("a", ["zebra", "crossing"], [True, False])}
    settings = summarizer.settings.updated({"tau": 0, "lambda": 0.5, **changes})
    (tally,) = InitialTokens(summarizer, [document], labels).tallies(settings)
    (record,) = summarizer.score([document], **settings.to_json())
    assert tally.amount == pytest.approx(record.normalized_score[0], abs=1e-4)
