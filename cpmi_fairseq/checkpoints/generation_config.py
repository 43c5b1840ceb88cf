"""A Hugging Face model's own generation settings, as fields of its card."""

from typing import Any

# What transformers would apply and this package does not, with the value that does nothing.
_NOT_HONOURED: dict[str, Any] = {
    "do_sample": False,
    "encoder_repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "begin_suppress_tokens": [],
    "sequence_bias": [],
    "exponential_decay_length_penalty": None,
    "guidance_scale": 1.0,
    "num_beam_groups": 1,
    "penalty_alpha": 0.0,
    "force_words_ids": [],
    "stop_strings": [],
    "watermarking_config": None,
}


def repetition_penalty(generation: Any) -> float:
    return float(generation.repetition_penalty or 1)


def card_fields(generation: Any, forced: int, is_causal: bool = False) -> dict[str, Any]:
    """The card's fields for a generation config. `forced` counts every summary's first tokens."""
    # transformers counts forced tokens, a forced end token, and for `length` the start token.
    # A causal model's `length` also counts its prompt, and so says nothing about a summary.
    ends = generation.forced_eos_token_id is not None
    least, most = generation.min_new_tokens, generation.max_new_tokens
    if not is_causal:
        least = least or (generation.min_length and generation.min_length - 1)
        most = most or (generation.max_length and generation.max_length - 1)
    settings = {
        "beam": generation.num_beams,
        "length_penalty": generation.length_penalty,
        "no_repeat_ngram_size": generation.no_repeat_ngram_size,
        "min_len": max(1, least - forced) if least else None,
        "max_len": max(1, most - forced - ends) if most else None,
    }
    if settings["min_len"] and settings["max_len"]:
        settings["min_len"] = min(settings["min_len"], settings["max_len"])
    barred = [list(tokens) for tokens in generation.bad_words_ids or []]
    return {
        "generation": {name: value for name, value in settings.items() if value is not None},
        "barred": [*barred, *([token] for token in generation.suppress_tokens or [])],
        "repetition_penalty": repetition_penalty(generation),
        "ignored": [
            name
            for name, idle in _NOT_HONOURED.items()
            if getattr(generation, name, None) not in (None, idle)
        ],
    }
