"""Hugging Face BART as a fairseq `bart` model."""

from argparse import Namespace
from typing import Any

import torch
from fairseq.models.bart.model import bart_large_architecture
from transformers import BartForConditionalGeneration

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.convert.converted import (
    ACTIVATIONS,
    Converted,
    refuse_unsupported,
    transformer_version,
)
from cpmi_fairseq.checkpoints.convert.vocabulary import Vocabulary
from cpmi_fairseq.checkpoints.dictionaries import MARKERS
from cpmi_fairseq.core.errors import CpmiError

_BOS, _EOS = MARKERS.index("<s>"), MARKERS.index("</s>")


def vocabulary_of(source: str) -> Vocabulary:
    """Without a final <mask>, which only some BARTs have, so that all share one dictionary."""
    size = hub.load_config(source).vocab_size
    ids, merges = hub.load_bpe(source)
    token_of = {number: token for token, number in ids.items()}
    tokens = [token_of.get(number, f"madeupword{number:04d}") for number in range(size)]
    if tuple(tokens[: len(MARKERS)]) != MARKERS:
        raise CpmiError(f"{source}: its vocabulary does not start with {' '.join(MARKERS)}")
    return Vocabulary.from_tokens(tokens[:-1] if tokens[-1] == "<mask>" else tokens, merges)


def convert(source: str, config: Any) -> Converted:
    vocabulary = vocabulary_of(source)
    model = hub.load_model(source, BartForConditionalGeneration)
    generation = model.generation_config
    shared = model.model.encoder.embed_tokens.weight
    refuse_unsupported(
        source,
        {
            f"activation {config.activation_function}": config.activation_function
            not in ACTIVATIONS,
            "a final_logits_bias other than zero": bool(model.final_logits_bias.any()),
            "embeddings that are not tied": not (
                torch.equal(shared, model.lm_head.weight)
                and torch.equal(shared, model.model.decoder.embed_tokens.weight)
            ),
            "a decoder start other than </s>": generation.decoder_start_token_id
            not in (None, _EOS),
            "a forced first token other than <s>": generation.forced_bos_token_id
            not in (None, _BOS),
        },
    )
    weights = model.model.state_dict()
    del weights["shared.weight"]
    embeddings = shared.detach()[: len(vocabulary.symbols)].clone()
    for name in ("encoder.embed_tokens", "decoder.embed_tokens", "decoder.output_projection"):
        weights[f"{name}.weight"] = embeddings
    weights["encoder.version"] = weights["decoder.version"] = transformer_version()
    target_bos = generation.forced_bos_token_id == _BOS
    card = ModelCard(
        origin=source,
        tokenizer="gpt2",
        source_bos=True,
        target_bos=target_bos,
        generation=_generation_settings(generation, target_bos),
    )
    task = {"_name": "translation", "data": "", "source_lang": "source", "target_lang": "target"}
    return Converted(dict(weights), _architecture(config), task, vocabulary, card)


def _architecture(config: Any) -> Namespace:
    args = Namespace(
        _name="bart_large",
        arch="bart_large",
        task="translation",
        encoder_embed_dim=config.d_model,
        encoder_layers=config.encoder_layers,
        encoder_attention_heads=config.encoder_attention_heads,
        encoder_ffn_embed_dim=config.encoder_ffn_dim,
        decoder_layers=config.decoder_layers,
        decoder_attention_heads=config.decoder_attention_heads,
        decoder_ffn_embed_dim=config.decoder_ffn_dim,
        max_source_positions=config.max_position_embeddings,
        max_target_positions=config.max_position_embeddings,
        activation_fn=ACTIVATIONS[config.activation_function],
        no_scale_embedding=not config.scale_embedding,
    )
    bart_large_architecture(args)
    return args


def _generation_settings(generation: Any, target_bos: bool) -> dict[str, Any]:
    """Hugging Face's lengths count the start token and a forced <s>; its maximum, </s> too."""
    markers = 1 + target_bos
    settings = {
        "beam": generation.num_beams,
        "length_penalty": generation.length_penalty,
        "no_repeat_ngram_size": generation.no_repeat_ngram_size,
        "min_len": generation.min_length and max(1, generation.min_length - markers),
        "max_len": generation.max_length and max(1, generation.max_length - markers - 1),
    }
    return {name: value for name, value in settings.items() if value is not None}
