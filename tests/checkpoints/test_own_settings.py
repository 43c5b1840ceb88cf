"""A model's own generation settings and start marker, through conversion, export and the cache."""

import json
import shutil

import pytest
import torch
import transformers

from cpmi_fairseq import CpmiError, Summarizer
from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.checksums import write_checksums
from cpmi_fairseq.core.errors import CpmiWarning
from cpmi_fairseq.files.results import read_results
from tests.fairseq_tools import PLUGIN, run_here
from tests.tiny_models import save_bart, sentences

DOCUMENTS = sentences(3, shortest=30)


def by_transformers(folder, **options):
    model = transformers.BartForConditionalGeneration.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    outputs = (model.generate(**tokenizer(x, return_tensors="pt"), **options) for x in DOCUMENTS)
    return [tokenizer.convert_ids_to_tokens(output[0, 2:]) for output in outputs]


def tokens_of(model, **options):
    records = Summarizer.load(model, lambda_=0, **options).summarize(DOCUMENTS)
    return [record.tokens for record in records]


def test_new_token_limits_and_bad_words_are_honoured(tmp_path):
    own = {"forced_bos_token_id": 0, "num_beams": 1, "min_new_tokens": 6, "max_new_tokens": 9}
    free = by_transformers(save_bart(tmp_path / "free", own))
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path / "free").convert_tokens_to_ids
    folder = save_bart(
        tmp_path / "hf", {**own, "bad_words_ids": [ids(free[0][:1]), ids(free[1][1:3])]}
    )
    assert tokens_of(folder) == by_transformers(folder) != free


def test_what_is_not_honoured_is_named_in_one_warning(tmp_path, run_cpmi, write_jsonl):
    folder = save_bart(tmp_path / "hf", {"max_length": 6, "encoder_repetition_penalty": 1.3})
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["[TURN]"])
    tokenizer.save_pretrained(folder)
    arguments = ("summarize", write_jsonl([{"document": "a"}]), "--model", folder, "--lambda", 0)
    for _ in ("converting", "from the cache"):
        (warning,) = [line for line in run_cpmi(*arguments).err.splitlines() if "warning" in line]
        assert "encoder_repetition_penalty" in warning and "[TURN]" in warning


def test_a_cached_model_that_ignored_its_repetition_penalty_is_made_again(tmp_path, monkeypatch):
    def unreachable(*_):
        raise CpmiError("unreachable")

    monkeypatch.setenv("CPMI_CACHE", str(tmp_path))
    own = {"forced_bos_token_id": 0, "num_beams": 1, "max_length": 12, "repetition_penalty": 3.0}
    folder = save_bart(tmp_path / "hf", own)
    (honoured,) = Summarizer.load(folder, lambda_=0).summarize(DOCUMENTS[:1])
    (card,) = tmp_path.glob("models/*/cpmi.json")
    stored = {**json.loads(card.read_text()), "version": 2, "ignored": ["repetition_penalty"]}
    del stored["repetition_penalty"]
    card.write_text(json.dumps(stored))
    write_checksums(card.parent)
    with monkeypatch.context() as offline, pytest.warns(CpmiWarning, match="repetition_penalty"):
        offline.setattr("cpmi_fairseq.checkpoints.hub.load_config", unreachable)
        (ignored,) = Summarizer.load(folder, lambda_=0).summarize(DOCUMENTS[:1])
    assert ignored.tokens != honoured.tokens
    assert ignored.settings["model_fingerprint"] != honoured.settings["model_fingerprint"]
    assert tokens_of(folder) == by_transformers(folder)


def test_a_start_marker_that_is_learnt_and_not_forced(tmp_path):
    folder = save_bart(tmp_path, {"num_beams": 1, "max_length": 8})
    model = transformers.BartForConditionalGeneration.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    pairs = tokenizer(
        sentences(16), text_target=["the river"] * 16, padding=True, return_tensors="pt"
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(30):
        optimizer.zero_grad()
        model(**pairs).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    assert (
        tokens_of(folder)
        == by_transformers(folder)
        == [[*tokenizer.tokenize("the river"), "</s>"]] * 3
    )


def test_a_bart_that_fairseq_cannot_express_runs_as_it_is(tmp_path):
    own = {"forced_bos_token_id": 0, "num_beams": 1, "max_length": 9}
    folder = save_bart(tmp_path, own, activation_function="silu")
    assert tokens_of(folder) == by_transformers(folder)


def test_the_forced_marker_scores_nothing_as_in_transformers(tiny_hf, tiny_pair):
    model = transformers.BartForConditionalGeneration.from_pretrained(tiny_hf.model)
    inputs = transformers.AutoTokenizer.from_pretrained(tiny_hf.model)(
        DOCUMENTS[0], return_tensors="pt"
    )
    options = {"forced_eos_token_id": None, "max_length": 14, "min_length": 14, "length_penalty": 0}
    output = model.generate(**inputs, **options, output_scores=True, return_dict_in_generate=True)
    summarizer = Summarizer.load(tiny_pair.model, lambda_=0, min_len=12, max_len=12)
    generator = summarizer._decoders.text_generator(summarizer.settings)
    totals = [
        h["positional_scores"][:-1].sum()
        for h in generator.generate(None, {"net_input": {"src_tokens": inputs.input_ids}})[0]
    ]
    assert float(max(totals)) == pytest.approx(float(output.sequences_scores), abs=1e-3)


def test_a_bare_checkpoint_runs_with_or_without_the_marker(tiny_pair, tmp_path):
    bare = shutil.copytree(tiny_pair.model, tmp_path / "bare", ignore=lambda *_: ["cpmi.json"])
    own = ModelCard.read(tiny_pair.model).generation
    with_marker = tokens_of(tiny_pair.model)
    assert tokens_of(bare, bos=True, **own) == with_marker != tokens_of(bare, **own)
    (tmp_path / "typed").write_text("\n".join(DOCUMENTS))
    flags = ["--cpmi-bos", "--bpe", "gpt2", "--beam", 3, "--min-len", 3, "--max-len-b", 12]
    files = ("--input", tmp_path / "typed", "--cpmi-trace", tmp_path / "trace")
    run_here("interactive", bare, *PLUGIN, "--path", bare / "model.pt", *files, *flags)
    assert [record.tokens for record in read_results(tmp_path / "trace")] == with_marker


def test_an_untrained_model_is_exported_as_it_was(tiny_pair, tmp_path, run_cpmi):
    model = tiny_pair.model
    flags = ("--dictionary", model / "dict.txt", "--tokenizer-from", model, "--started-from", model)
    assert run_cpmi("export", model, "-o", tmp_path / "out", *flags).code == 0
    assert tokens_of(tmp_path / "out") == tokens_of(model)


def _zero_some_weights(folder):
    with (folder / "model.pt").open("r+b") as file:
        file.seek(60_000)
        file.write(bytes(16_384))


def _cut_the_merges(folder):
    (folder / "vocab.bpe").write_bytes(
        b"\n".join((folder / "vocab.bpe").read_bytes().split(b"\n")[:30])
    )


DAMAGE = [_zero_some_weights, _cut_the_merges, lambda folder: (folder / "cpmi.json").unlink()]


@pytest.fixture
def cached(tiny_hf, tmp_path, monkeypatch):
    monkeypatch.setenv("CPMI_CACHE", str(tmp_path))
    expected = Summarizer.load(tiny_hf.model, lambda_=0).summarize(DOCUMENTS)
    (card,) = tmp_path.glob("models/*/cpmi.json")
    return card.parent, expected


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(tiny_hf, cached, damage):
    folder, expected = cached
    damage(folder)
    with pytest.warns(CpmiWarning, match="was damaged"):
        assert Summarizer.load(tiny_hf.model, lambda_=0).summarize(DOCUMENTS) == expected


@pytest.mark.parametrize("damage", [None, *DAMAGE])
def test_a_released_cache_without_its_source_is_kept_only_if_whole(
    tiny_hf, cached, damage, monkeypatch
):
    def unreachable(*_):
        raise CpmiError("unreachable")

    folder, expected = cached
    (folder / "checksums.json").unlink()
    monkeypatch.setattr("cpmi_fairseq.checkpoints.hub.load_config", unreachable)
    if damage is None:
        assert Summarizer.load(tiny_hf.model, lambda_=0).summarize(DOCUMENTS) == expected
        assert json.loads((folder / "checksums.json").read_text())["version"] == 1
    else:
        damage(folder)
        with pytest.raises(CpmiError, match="is damaged, and cannot be made again"):
            Summarizer.load(tiny_hf.model, lambda_=0)
