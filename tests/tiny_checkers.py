"""Fixtures of small random checkers."""

import string

import pytest
import torch
import transformers

from cpmi_fairseq.detection.adapters import Adapters
from cpmi_fairseq.detection.weights import Weights
from tests.tiny_models import WORDS

SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "intermediate_size": 48,
    "initializer_range": 0.3,
}


@pytest.fixture(scope="session")
def save_bert(tmp_path_factory):
    """Saves a random uncased BERT, as FactCC is, that reads 64 tokens."""

    def save(labels, model_class=transformers.BertForSequenceClassification, positions=66):
        letters = string.ascii_lowercase
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters, *".,[]"]
        tokens = list(dict.fromkeys([*tokens, *(f"##{letter}" for letter in letters)]))
        config = transformers.BertConfig(
            vocab_size=len(tokens),
            max_position_embeddings=positions,
            id2label=dict(enumerate(labels)),
            **SIZES,
        )
        folder = tmp_path_factory.mktemp("bert")
        torch.manual_seed(0)
        model_class(config).save_pretrained(folder)
        (folder / "vocab.txt").write_text("\n".join(tokens))
        return str(folder)

    return save


@pytest.fixture(scope="session")
def tiny_nli(tmp_path_factory):
    """A random DeBERTa-v3 with few position buckets, so that short texts reach the last one."""
    pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "▁", *string.printable.strip()]
    pieces += [f"▁{word}" for word in WORDS]
    config = transformers.DebertaV2Config(
        vocab_size=len(pieces),
        relative_attention=True,
        position_buckets=16,
        max_position_embeddings=64,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
        pooler_hidden_size=32,
        id2label={0: "contradiction", 1: "entailment", 2: "neutral"},
        **SIZES,
    )
    folder = tmp_path_factory.mktemp("nli")
    torch.manual_seed(0)
    model = transformers.DebertaV2ForSequenceClassification(config)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    vocab = [(piece, -1.0) for piece in dict.fromkeys(pieces)]
    transformers.DebertaV2Tokenizer(vocab=vocab).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_weights(tiny_nli, tmp_path_factory):
    """Random adapters for the random model."""
    torch.manual_seed(0)
    untrained = Adapters(SIZES["hidden_size"], 2).state_dict()
    tensors = {name: each + 0.02 * torch.randn_like(each) for name, each in untrained.items()}
    path = tmp_path_factory.mktemp("weights") / "tiny.safetensors"
    Weights(tiny_nli, None, 2, 0.45, {"coverage": 1.0}, tensors).write(path)
    return path
