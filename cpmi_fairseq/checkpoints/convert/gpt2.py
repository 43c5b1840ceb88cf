"""Hugging Face GPT-2 as a fairseq `transformer_lm` over a summarizer's dictionary."""

from typing import Any

import torch
from torch import Tensor
from transformers import GPT2LMHeadModel

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.convert.bpe_dictionary import END_OF_TEXT, BpeDictionary
from cpmi_fairseq.checkpoints.convert.converted import (
    ACTIVATIONS,
    Converted,
    refuse_unsupported,
    transformer_version,
)
from cpmi_fairseq.checkpoints.hub_files import commit_of
from cpmi_fairseq.checkpoints.symbols import MARKERS, is_filler
from cpmi_fairseq.core.errors import CpmiError

_MOST_ABSENT_SHARE = 0.05
_LAYER_PARTS = {
    "ln_1": ["self_attn_layer_norm"],
    "attn.c_attn": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attn.c_proj": ["self_attn.out_proj"],
    "ln_2": ["final_layer_norm"],
    "mlp.c_fc": ["fc1"],
    "mlp.c_proj": ["fc2"],
}


def convert(
    source: str, config: Any, vocabulary: BpeDictionary, revision: str | None = None
) -> Converted:
    refuse_unsupported(
        source,
        {
            f"activation {config.activation_function}": config.activation_function
            not in ACTIVATIONS,
            f"layer_norm_epsilon {config.layer_norm_epsilon}": config.layer_norm_epsilon != 1e-5,
            "unscaled attention": not config.scale_attn_weights,
            "scale_attn_by_inverse_layer_idx": config.scale_attn_by_inverse_layer_idx,
            "cross-attention": config.add_cross_attention,
            "embeddings that are not tied": not config.tie_word_embeddings,
        },
    )
    rows = _rows_by_symbol(source, vocabulary, revision)
    stock = hub.load_model(source, GPT2LMHeadModel, revision=revision).transformer.state_dict()
    # An absent symbol gets the mean row, which is harmless even to tools that do not mask it.
    table = torch.cat([stock["wte.weight"], stock["wte.weight"].mean(dim=0, keepdim=True)])
    embeddings = table[[-1 if row is None else row for row in rows]]
    positions = torch.cat([torch.zeros(2, config.n_embd), stock["wpe.weight"]])
    weights = {
        "decoder.version": transformer_version(),
        "decoder.embed_tokens.weight": embeddings,
        "decoder.output_projection.weight": embeddings,
        "decoder.embed_positions.weight": positions,
        "decoder.layer_norm.weight": stock["ln_f.weight"],
        "decoder.layer_norm.bias": stock["ln_f.bias"],
    }
    for layer in range(config.n_layer):
        weights.update(_layer_weights(stock, layer))
    absent = [symbol for symbol, row in zip(vocabulary.symbols, rows, strict=True) if row is None]
    card = ModelCard(
        origin=source,
        tokenizer="gpt2",
        absent_symbols=absent,
        revision=commit_of(source, revision),
    )
    task = {"_name": "language_modeling", "data": "", "tokens_per_sample": config.n_positions}
    return Converted(weights, _architecture(config), task, vocabulary, card)


def _rows_by_symbol(
    source: str, vocabulary: BpeDictionary, revision: str | None
) -> list[int | None]:
    """GPT-2's row for each symbol. Its end of text becomes </s>, and nothing else."""
    ids, _ = hub.load_bpe(source, revision)
    if END_OF_TEXT not in ids:
        raise CpmiError(f"{source}: its vocabulary has no {END_OF_TEXT}")
    ids["</s>"] = ids.pop(END_OF_TEXT)
    tokens = vocabulary.tokens
    unknown = [t for t in tokens[len(MARKERS) :] if t not in ids and not is_filler(t)]
    if len(unknown) > _MOST_ABSENT_SHARE * len(tokens):
        raise CpmiError(
            f"{source}: lacks {len(unknown):,} of the summarizer's {len(tokens):,} tokens, "
            f"such as {unknown[0]!r}; the two must share a BPE"
        )
    return [ids.get(token) for token in tokens]


def _layer_weights(stock: dict[str, Tensor], layer: int) -> dict[str, Tensor]:
    weights = {}
    for part, names in _LAYER_PARTS.items():
        for kind in ("weight", "bias"):
            # Conv1D stores its matrix transposed; t() leaves vectors as they are.
            pieces = stock[f"h.{layer}.{part}.{kind}"].t().chunk(len(names))
            for name, piece in zip(names, pieces, strict=True):
                copy = piece.clone(memory_format=torch.contiguous_format)
                weights[f"decoder.layers.{layer}.{name}.{kind}"] = copy
    return weights


def _architecture(config: Any) -> dict[str, Any]:
    return {
        "_name": "transformer_lm",
        "activation_fn": ACTIVATIONS[config.activation_function],
        "decoder_embed_dim": config.n_embd,
        "decoder_input_dim": config.n_embd,
        "decoder_output_dim": config.n_embd,
        "decoder_ffn_embed_dim": config.n_inner or 4 * config.n_embd,
        "decoder_layers": config.n_layer,
        "decoder_attention_heads": config.n_head,
        "decoder_normalize_before": True,
        "no_decoder_final_norm": False,
        "decoder_learned_pos": True,
        "no_scale_embedding": True,
        "share_decoder_input_output_embed": True,
        "add_bos_token": False,
        "tokens_per_sample": config.n_positions,
        "max_target_positions": config.n_positions,
    }
