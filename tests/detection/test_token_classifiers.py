import argparse
import re
import shutil

import pytest
import torch
import transformers

from cpmi_fairseq import CpmiError, Document
from cpmi_fairseq.detection.token_classifier import TokenScorer
from cpmi_fairseq.metrics.checkers.loading import load_checker

SOURCE, SUMMARY = "The river bridge will close.", "A café’s £5 school opens, Monday."
HEAD = "classification_heads.sentence_classification_head"
# Hugging Face's RoBERTa, as fairseq 0.9 names it.
OLD_NAMES = {
    "embeddings.word_embeddings": "embed_tokens",
    "embeddings.position_embeddings": "embed_positions",
    "embeddings.LayerNorm": "emb_layer_norm",
    "encoder.layer": "layers",
    "attention.self.query": "self_attn.q_proj",
    "attention.self.key": "self_attn.k_proj",
    "attention.self.value": "self_attn.v_proj",
    "attention.output.dense": "self_attn.out_proj",
    "attention.output.LayerNorm": "self_attn_layer_norm",
    "intermediate.dense": "fc1",
    "output.dense": "fc2",
    "output.LayerNorm": "final_layer_norm",
}


def probabilities(name, source=SOURCE, summary=SUMMARY, **options):
    (found,) = load_checker(name, **options).detect([Document("1", source, summary)])
    return found.probability


def worst_of_each_word(inputs, by_token):
    tokens = list(zip(inputs.sequence_ids(), inputs.offset_mapping[0].tolist(), strict=True))
    return [
        max(
            float(value)
            for (side, (_, end)), value in zip(tokens, by_token, strict=True)
            if side == 1 and word.start() <= end <= word.end()
        )
        for word in re.finditer(r"\S+", SUMMARY)
    ]


@pytest.fixture(scope="module")
def released(tiny_hf, tiny_pair, tmp_path_factory):
    """A folder laid out as Zhou et al.'s archive, and what Hugging Face's RoBERTa makes of it."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_hf.model)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer),
        intermediate_size=24,
        max_position_embeddings=130,
        layer_norm_eps=1e-5,
        **sizes,
    )
    torch.manual_seed(0)
    model = transformers.RobertaModel(config, add_pooling_layer=False).eval()
    dense, out_proj = torch.nn.Linear(16, 16), torch.nn.Linear(16, 2)
    for parameter in model.requires_grad_(False).parameters():
        parameter.add_(0.3 * torch.randn_like(parameter))
    model.embeddings.token_type_embeddings.weight.zero_()

    weights = {}
    for name, weight in model.state_dict().items():
        old = re.sub("|".join(OLD_NAMES), lambda match: OLD_NAMES[match[0]], name)
        if old != name:
            weights[f"encoder.sentence_encoder.{old}"] = weight
    heads = {f"{HEAD}.dense": dense, f"{HEAD}.out_proj": out_proj}
    heads |= {"encoder.lm_head.dense": dense, "encoder.lm_head.layer_norm": torch.nn.LayerNorm(16)}
    for prefix, module in heads.items():
        weights |= module.state_dict(prefix=f"{prefix}.")
    weights["encoder.lm_head.weight"] = model.embeddings.word_embeddings.weight
    weights["encoder.lm_head.bias"] = torch.zeros(len(tokenizer))
    args = argparse.Namespace(
        arch="roberta_large",
        task="sentence_prediction",
        criterion="token_prediction",
        input0="doc",
        encoder_layers=2,
        encoder_embed_dim=16,
        encoder_ffn_embed_dim=24,
        encoder_attention_heads=2,
        activation_fn="gelu",
        pooler_activation_fn="tanh",
        max_positions=128,
    )
    folder = tmp_path_factory.mktemp("xsum.roberta")
    state = {"args": args, "model": weights, "optimizer_history": [], "extra_state": {}}
    torch.save(state, folder / "checkpoint.pt", _use_new_zipfile_serialization=False)
    (folder / "data" / "doc").mkdir(parents=True)
    shutil.copy(tiny_pair.model / "dict.txt", folder / "data" / "doc")
    for name in ("encoder.json", "vocab.bpe"):
        shutil.copy(tiny_pair.model / name, folder)

    inputs = tokenizer(SOURCE, SUMMARY, return_offsets_mapping=True, return_tensors="pt")
    with torch.no_grad():
        logits = out_proj(dense(model(inputs.input_ids).last_hidden_state[0]).tanh())
    return folder, worst_of_each_word(inputs, logits.softmax(1)[:, 1])


def test_zhou_checkpoint_agrees_with_another_roberta(released):
    folder, expected = released
    assert probabilities(folder) == pytest.approx(expected, abs=2e-4)
    assert probabilities(folder / "checkpoint.pt", precision="int8") == pytest.approx(
        expected, abs=0.03
    )


def test_zhou_checkpoint_takes_texts_longer_than_its_input(released):
    found = probabilities(released[0], f"{SOURCE} </s> " * 20, f"{SUMMARY} " * 5 + "é" * 90)
    assert len(found) == 5 * len(SUMMARY.split()) + 1
    assert all(0 < probability < 1 for probability in found)


def test_a_summarizer_is_no_detector(tiny_pair):
    with pytest.raises(CpmiError, match="not a RoBERTa with a sentence_classification_head"):
        load_checker(tiny_pair.model)


@pytest.mark.parametrize(
    ("labels", "index"),
    [(["LABEL_0", "LABEL_1"], 1), (["hallucinated", "fine"], 0), (["wrong", "supported"], 0)],
)
def test_hugging_face_token_classifier(save_bert, labels, index):
    folder = save_bert(labels, transformers.BertForTokenClassification)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(SOURCE, SUMMARY, return_offsets_mapping=True, return_tensors="pt")
    model = transformers.BertForTokenClassification.from_pretrained(folder)
    with torch.no_grad():
        logits = model(inputs.input_ids, token_type_ids=inputs.token_type_ids).logits[0]
    expected = worst_of_each_word(inputs, logits.softmax(1)[:, index])
    assert probabilities(folder) == pytest.approx(expected, abs=2e-4)


def test_a_tagger_is_no_detector(save_bert):
    with pytest.raises(CpmiError, match="which of its labels means unsupported"):
        load_checker(save_bert(["O", "B-PER", "I-PER"], transformers.BertForTokenClassification))


def test_support_in_any_window_counts():
    class LookUp:
        max_tokens = 24

        def count_tokens(self, text):
            return len(text.split())

        def classify(self, source, claim):
            assert self.count_tokens(f"{source} {claim}") <= self.max_tokens
            for word in re.finditer(r"\S+", claim):
                yield word.end(), float(word[0] not in source.split())

    document = " ".join(f"w{number}" for number in range(0, 100, 2))
    summary = " ".join(f"w{number}" for number in range(0, 100, 5))
    assert TokenScorer(LookUp()).probabilities(document, summary) == [0, 1] * 10
