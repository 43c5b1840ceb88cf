"""A Hugging Face model used as it is: its card, vocabulary and source format."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.chat import in_chat_template, prints_the_date
from cpmi_fairseq.checkpoints.generation_config import card_fields
from cpmi_fairseq.checkpoints.openings import NextLogits, certain_first_token, own_thought
from cpmi_fairseq.checkpoints.prompts import CHAT_PROMPT, FLAN_PROMPT, default_prompt
from cpmi_fairseq.checkpoints.source_format import SourceFormat, filled
from cpmi_fairseq.checkpoints.thoughts import left_open
from cpmi_fairseq.checkpoints.transformers_vocabulary import TransformersVocabulary
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.core.settings import DOCUMENT

# Tokenizers that know no limit report a huge one.
_LARGEST_REAL_LIMIT = 1_000_000
_USUAL_T5_LIMIT = 512
# FLAN's tokenizer keeps T5's 512, which cuts half of all news articles.
_FLAN_LIMIT = 1024
_PROBES = (
    "The council will close the old bridge on Monday, and repair it over the summer.",
    "Sales rose by 8% last year. Dana Orwick, the manager, expects them to fall again.",
)


@dataclass(frozen=True)
class Adapted:
    card: ModelCard
    vocabulary: TransformersVocabulary
    source_format: SourceFormat
    # What decides the model's results beyond its files and Settings, for its fingerprint.
    conventions: dict[str, Any]


def adapt(
    model: Any, tokenizer: Any, name: str, next_logits: NextLogits, revision: str | None = None
) -> Adapted:
    """`next_logits` runs the model, to find what it writes before a summary."""
    config, generation = model.config, model.generation_config
    is_causal = not config.is_encoder_decoder
    is_chat = bool(tokenizer.chat_template)
    size = model.get_output_embeddings().weight.size(0)
    vocabulary = TransformersVocabulary(tokenizer, size, _stops(name, generation, tokenizer))
    prompt = default_prompt(name, config, is_chat)
    opened, empty_thought = "", ""
    if is_chat:
        opened, empty_thought = _thought_to_skip(name, vocabulary, next_logits)

    @recent(8)
    def template(prompt: str) -> str:
        if not is_chat:
            return prompt
        return in_chat_template(name, tokenizer, prompt).removesuffix(opened) + empty_thought

    def tokenize(prompt: str, document: str) -> list[int]:
        # A chat template writes its own markers.
        tokens = vocabulary.encode_with_controls(filled(template(prompt), document), not is_chat)
        return tokens or list(vocabulary.stops[:1])

    forced, learnt = [] if is_causal else _as_list(generation.forced_bos_token_id), []
    if not (is_causal or forced):
        # A model that was trained on labels with a marker writes it, though nothing forces it.
        first = certain_first_token(next_logits, [tokenize(prompt, each) for each in _PROBES])
        forced = learnt = [first] if first in vocabulary.banned else []
    fields = card_fields(generation, len(forced), is_causal)
    defaults = {"prompt": prompt, **_kind_defaults(config, tokenizer, prompt)}
    fields["generation"] = defaults | fields["generation"]
    card = ModelCard(name, "transformers", revision=revision, forced=forced, **fields)
    source_format = SourceFormat(
        vocabulary,
        tokenize,
        sys.maxsize,
        as_text=vocabulary.as_text,
        is_completed=is_causal and not is_chat,
        empty_thought=empty_thought,
        is_chat=is_chat,
    )
    conventions = {
        "empty thought": empty_thought,
        "learnt marker": learnt,
        "repetition penalty": card.repetition_penalty != 1,
        "fixed date": prints_the_date(tokenizer),
    }
    return Adapted(card, vocabulary, source_format, {k: v for k, v in conventions.items() if v})


def _thought_to_skip(
    name: str, vocabulary: TransformersVocabulary, next_logits: NextLogits
) -> tuple[str, str]:
    """The thought that the chat template leaves open, if any, and the empty one to end it with.

    Both are "" unless the template or the model opens a thought although thinking is turned off.
    """
    template = in_chat_template(name, vocabulary.tokenizer, CHAT_PROMPT)
    after_the_document = template.partition(DOCUMENT)[2]
    if found := left_open(after_the_document):
        return found[0], found[1].empty
    source = vocabulary.encode_with_controls(filled(template, _PROBES[0]), markers=False)
    decode = partial(vocabulary.tokenizer.decode, clean_up_tokenization_spaces=False)
    thought = own_thought(next_logits, source, decode)
    return "", thought.empty if thought and thought.closing not in after_the_document else ""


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


def _as_list(tokens: int | list[int] | None) -> list[int]:
    return [tokens] if isinstance(tokens, int) else list(tokens or [])
