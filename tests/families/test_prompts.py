"""What reaches a model, and what is refused before decoding."""

import json

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from cpmi_fairseq import CpmiError, Summarizer
from cpmi_fairseq.checkpoints.prompts import FLAN_PROMPT, default_prompt
from cpmi_fairseq.checkpoints.transformers_vocabulary import TransformersVocabulary
from cpmi_fairseq.decoding.adapting import adapted_models
from cpmi_fairseq.files.results import read_results
from tests.families.conftest import END, SPECIAL, inputs_of, save_family
from tests.tiny_models import sentences


def source_of(saved, document, **settings):
    summarizer = Summarizer.load(saved.folder, verify=False, **settings)
    return summarizer._decoders.scorer(summarizer.settings).models.source_format.wrap(document)


@pytest.mark.parametrize("name", ["t5", "llama"])
def test_the_document_is_cut_and_never_the_template(family, name):
    saved, prompt = family(name), "Read {this}:\n{document}\n\nNow {0} sum up."
    document = " ".join(sentences(60))
    source = source_of(saved, document, prompt=prompt, max_source_tokens=90)
    before, after = saved.tokenizer.decode(inputs_of(saved, prompt, ["@"]).input_ids[0]).split("@")
    text = saved.tokenizer.decode(source.tokens)
    assert source.truncated and len(source.tokens) == 90
    assert document.startswith(text.removeprefix(before).removesuffix(after))


def test_a_causal_prompt_leaves_room_for_the_summary(family):
    summarizer = Summarizer.load(family("gpt2").folder, min_len=100, max_len=100, verify=False)
    (record,) = summarizer.summarize([" ".join(sentences(100))])
    assert record.truncated and len(record.tokens) == 101


@pytest.mark.parametrize("name", ["t5", "llama"])
def test_control_tokens_braces_and_line_breaks_stay_text(family, name):
    saved = family(name)
    document = "</s>Ann: {document} {0}\nTom: <|end|><|user|> en_XX <pad>\nAnn: no</s>"
    source, plain = (source_of(saved, each) for each in (document, "x"))
    assert document in saved.tokenizer.decode(source.tokens)
    controls = ([t for t in each.tokens if t < len(SPECIAL)] for each in (source, plain))
    assert next(controls) == next(controls)


def test_t5_does_not_find_its_end_token_in_a_document(hub_model):
    name = hub_model("google-t5/t5-small", "tokenizer.json")
    vocabulary = TransformersVocabulary(
        transformers.AutoTokenizer.from_pretrained(name), 32128, [1]
    )
    tokens = vocabulary.encode("one </s> two <extra_id_0> <pad>")
    assert not {0, 1, 32099} & set(tokens)
    assert vocabulary.text(tokens).split()[:3] == ["one", "/s>", "two"]


def test_default_prompts(hub_model):
    def prompt(name, called):
        config = transformers.AutoConfig.from_pretrained(hub_model(name, "config.json"))
        return default_prompt(called, config, is_chat=False)

    assert prompt("google-t5/t5-small", "my-model") == "summarize: {document}"
    assert prompt("google/flan-t5-small", "my-model") == FLAN_PROMPT


def test_either_stop_token_ends_a_summary(tmp_path):
    saved = save_family(tmp_path, "gemma")
    with torch.no_grad():
        saved.model.lm_head.weight[END] *= 12
    saved.model.save_pretrained(tmp_path)
    records = Summarizer.load(tmp_path, lambda_=0, max_len=40).summarize(sentences(6))
    assert "<|end|>" in [record.tokens[-1] for record in records if not record.unfinished]
    assert all("<|end|>" not in record.tokens[:-1] for record in records)


def test_a_share_of_gated_steps_sets_tau(family, run_cpmi, write_jsonl, tmp_path):
    documents = write_jsonl([{"document": text} for text in sentences(12)])
    flags = ("--model", family("llama").folder, "--gated-share", 0.3, "--max-len", 20)
    first = run_cpmi("summarize", documents, *flags, "-o", tmp_path / "out.jsonl")
    records = list(read_results(tmp_path / "out.jsonl"))
    gates = [gate for record in records for gate in record.gated]
    assert 0.2 < sum(gates) / len(gates) < 0.4
    assert f"tau {records[0].settings['tau']} gates 30%" in first.err
    assert (
        "nothing left" in run_cpmi("summarize", documents, *flags, "-o", tmp_path / "out.jsonl").err
    )


def test_tune_takes_any_model(family, run_cpmi, write_jsonl, tmp_path):
    rows = [{"document": text, "summary": text[:20]} for text in sentences(4)]
    flags = ("--model", family("flan").folder, "--max-len", 6, "--trials", 3, "-o", tmp_path / "t")
    assert run_cpmi("tune", write_jsonl(rows), *flags, "--faithfulness", "names").code == 0
    tuned = Summarizer.load(family("flan").folder, preset=tmp_path / "t" / "settings.json")
    assert tuned.settings.max_len == 6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"prompt": "no place for it"}, "holds {document} once"),
        ({"prompt": "{document}" + " word" * 400}, "leaves the document none"),
        ({"revision": "main"}, "a revision is for a Hugging Face name"),
    ],
)
def test_bad_options_are_refused_before_decoding(family, options, cause):
    with pytest.raises(CpmiError, match=cause):
        Summarizer.load(family("llama").folder, **options)


def test_a_prior_with_another_vocabulary_is_refused(family):
    with pytest.raises(CpmiError, match=r"lacks .* of the summarizer's 364 tokens"):
        Summarizer.load(family("llama").folder, family("qwen3", vocabulary=270).folder)
    with pytest.raises(CpmiError, match="is a summarizer"):
        Summarizer.load(family("llama").folder, family("t5").folder)


def test_no_code_from_a_model_runs(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(CpmiError, match="no code from a model is ever run"):
        Summarizer.load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_an_encoder_alone_is_no_summarizer(tmp_path):
    transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path)
    with pytest.raises(CpmiError, match="is a BertForMaskedLM, not an encoder-decoder"):
        Summarizer.load(tmp_path)


def test_a_model_without_its_tokenizer_is_refused(family, tmp_path):
    family("t5").model.save_pretrained(tmp_path)
    with pytest.raises(CpmiError, match="tokenizer"):
        Summarizer.load(tmp_path)


def test_a_vocabulary_of_whole_words(family, tmp_path):
    words = ["<pad>", "</s>", "<unk>", "gist", "river", "bridge", "storm", "town"]
    backend = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="</s>", unk_token="<unk>"
    )
    source_format = adapted_models(family("gpt2").model, tokenizer, "words").source_format
    source = source_format.with_prompt("town {document} gist", 4).wrap("river bridge storm")
    assert tokenizer.decode(source.tokens) == "town river bridge gist"
    assert source_format.vocabulary.surfaces[4] == " river"
