"""Hugging Face BART as a fairseq `bart` model."""

from argparse import Namespace
from typing import Any

import torch
from fairseq.models.bart.model import bart_large_architecture
from transformers import AutoTokenizer, BartForConditionalGeneration

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.convert.bpe_dictionary import BpeDictionary
from cpmi_fairseq.checkpoints.convert.converted import (
    ACTIVATIONS,
    Converted,
    refuse_unsupported,
    transformer_version,
)
from cpmi_fairseq.checkpoints.generation_config import card_fields
from cpmi_fairseq.checkpoints.hub_files import commit_of
from cpmi_fairseq.checkpoints.openings import certain_first_token
from cpmi_fairseq.checkpoints.symbols import MARKERS, is_filler
from cpmi_fairseq.core.errors import NotConvertibleError

_BOS, _EOS = MARKERS.index("<s>"), MARKERS.index("</s>")


def vocabulary_of(source: str, revision: str | None = None) -> BpeDictionary:
    """Without a final <mask>, which only some BARTs have, so that all share one dictionary."""
    size = hub.load_config(source, revision).vocab_size
    ids, merges = hub.load_bpe(source, revision)
    token_of = {number: token for token, number in ids.items()}
    tokens = [token_of.get(number, f"madeupword{number:04d}") for number in range(size)]
    if tuple(tokens[: len(MARKERS)]) != MARKERS:
        raise NotConvertibleError(
            f"{source}: its vocabulary does not start with {' '.join(MARKERS)}"
        )
    return BpeDictionary.from_tokens(tokens[:-1] if tokens[-1] == "<mask>" else tokens, merges)


def convert(source: str, config: Any, revision: str | None = None) -> Converted:
    vocabulary = vocabulary_of(source, revision)
    model = hub.load_model(source, BartForConditionalGeneration, revision=revision)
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
    target_bos = generation.forced_bos_token_id == _BOS or _always_opens_with_bos(model)
    fields = card_fields(generation, forced=int(target_bos))
    fields["barred"] = [each for each in fields["barred"] if max(each) < len(vocabulary.symbols)]
    if added := _added_tokens(source, revision):
        fields["ignored"].append(f"added tokens ({', '.join(added[:3])}), which are read as text")
    commit = commit_of(source, revision)
    card = ModelCard(source, "gpt2", True, target_bos, revision=commit, **fields)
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


@torch.no_grad()
def _always_opens_with_bos(model: Any) -> bool:
    """A BART that was fine-tuned on labels with <s> writes it first, though nothing forces it."""

    def next_logits(source: list[int], written: list[int]) -> torch.Tensor:
        read = torch.tensor([source]).clamp(max=model.config.vocab_size - 1)
        return model(read, decoder_input_ids=torch.tensor([[_EOS, *written]])).logits[0, -1]

    sources = [[_BOS, *range(first, first + 8), _EOS] for first in (4, 12)]
    return certain_first_token(next_logits, sources) == _BOS


def _added_tokens(source: str, revision: str | None) -> list[str]:
    """Tokens that the tokenizer matches whole, which a BPE's merges cannot express."""
    added = hub.load_tokenizer(source, AutoTokenizer, revision).get_added_vocab()
    return [token for token in added if token not in MARKERS and not is_filler(token)]
