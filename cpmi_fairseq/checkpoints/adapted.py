"""A Hugging Face model used as it is: its card, vocabulary and source format."""

import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.generation_config import card_fields
from cpmi_fairseq.checkpoints.prompts import FLAN_PROMPT, default_prompt
from cpmi_fairseq.checkpoints.source_format import SourceFormat, filled
from cpmi_fairseq.checkpoints.transformers_vocabulary import TransformersVocabulary
from cpmi_fairseq.core.errors import CpmiError, first_line
from cpmi_fairseq.core.settings import DOCUMENT

# Tokenizers that know no limit report a huge one.
_LARGEST_REAL_LIMIT = 1_000_000
_USUAL_T5_LIMIT = 512
# FLAN's tokenizer keeps T5's 512, which cuts half of all news articles.
_FLAN_LIMIT = 1024


@dataclass(frozen=True)
class Adapted:
    card: ModelCard
    vocabulary: TransformersVocabulary
    source_format: SourceFormat


def adapt(model: Any, tokenizer: Any, name: str, revision: str | None = None) -> Adapted:
    config, generation = model.config, model.generation_config
    is_causal = not config.is_encoder_decoder
    is_chat = bool(tokenizer.chat_template)
    size = model.get_output_embeddings().weight.size(0)
    vocabulary = TransformersVocabulary(tokenizer, size, _stops(name, generation, tokenizer))
    forced = [] if is_causal else _as_list(generation.forced_bos_token_id)
    fields = card_fields(generation, len(forced), is_causal)
    prompt = default_prompt(name, config, is_chat)
    defaults = {"prompt": prompt, **_kind_defaults(config, tokenizer, prompt)}
    fields["generation"] = defaults | fields["generation"]
    card = ModelCard(name, "transformers", revision=revision, forced=forced, **fields)

    @lru_cache(maxsize=8)
    def template(prompt: str) -> str:
        return _in_chat_template(name, tokenizer, prompt) if is_chat else prompt

    def tokenize(prompt: str, document: str) -> list[int]:
        # A chat template writes its own markers.
        tokens = vocabulary.encode_with_controls(filled(template(prompt), document), not is_chat)
        return tokens or list(vocabulary.stops[:1])

    is_completed = is_causal and not is_chat
    source_format = SourceFormat(
        vocabulary, tokenize, sys.maxsize, as_text=vocabulary.as_text, is_completed=is_completed
    )
    return Adapted(card, vocabulary, source_format)


def _kind_defaults(config: Any, tokenizer: Any, prompt: str) -> dict[str, Any]:
    """The settings that suit a kind of model, where the model names none of its own."""
    if not config.is_encoder_decoder:
        return {"beam": 1}
    if config.model_type not in ("t5", "mt5", "umt5"):
        return {}
    # Relative positions set no limit, but memory grows with the square of the length.
    trained_on = tokenizer.model_max_length
    limit = trained_on if trained_on < _LARGEST_REAL_LIMIT else _USUAL_T5_LIMIT
    return {"max_source_tokens": max(limit, _FLAN_LIMIT) if prompt == FLAN_PROMPT else limit}


def _stops(name: str, generation: Any, tokenizer: Any) -> list[int]:
    stops = _as_list(generation.eos_token_id) or _as_list(tokenizer.eos_token_id)
    if not stops:
        raise CpmiError(f"{name}: names no end token, so no summary could end")
    # A chat model's turn ends in its tokenizer's end token, which its config may leave out.
    turn_end = _as_list(tokenizer.eos_token_id) if tokenizer.chat_template else []
    return list(dict.fromkeys([*turn_end, *stops]))


def _in_chat_template(name: str, tokenizer: Any, prompt: str) -> str:
    """transformers renders a template in Jinja's sandbox, where it can only write text."""
    turns = [{"role": "user", "content": prompt}]
    try:
        text: str = tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
    except Exception as error:  # A template may raise anything.
        raise CpmiError(f"{name}: its chat template failed ({first_line(error)})") from None
    if text.count(DOCUMENT) != 1:
        raise CpmiError(f"{name}: its chat template does not hold the user's turn once")
    return text


def _as_list(tokens: int | list[int] | None) -> list[int]:
    return [tokens] if isinstance(tokens, int) else list(tokens or [])
