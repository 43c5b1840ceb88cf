"""Hugging Face models as a summarizer or as a prior. Nothing here imports fairseq."""

from typing import Any

import torch

from cpmi_fairseq.checkpoints.adapted import adapt
from cpmi_fairseq.checkpoints.generation_config import repetition_penalty
from cpmi_fairseq.checkpoints.transformers_vocabulary import TransformersVocabulary
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.decoding.models import Models, SearchDictionary
from cpmi_fairseq.engine.devices import without_cudnn_attention
from cpmi_fairseq.engine.respelled import RespelledStepper
from cpmi_fairseq.engine.stepper import Stepper
from cpmi_fairseq.engine.transformers_choice import make_transformers_stepper
from cpmi_fairseq.engine.transformers_plain import plain_stepper
from cpmi_fairseq.rule.priors import LanguageModelPrior

_MOST_ABSENT_SHARE = 0.05


def adapted_models(
    model: Any,
    tokenizer: Any,
    name: str,
    revision: str | None = None,
    precision: str | None = None,
    tuned: bool = True,
) -> Models:
    """With a `precision`, the model is repacked and used up. Without, it is left as it is."""
    true_logits = repetition_penalty(model.generation_config) != 1
    stepper = _stepper(model, precision, tuned, true_logits)

    @torch.no_grad()
    @without_cudnn_attention()
    def next_logits(source: list[int], written: list[int]) -> torch.Tensor:
        read = torch.tensor(source[-(stepper.max_source_tokens // 2) :], device=stepper.device)
        # A stepper puts its model's own start token in the first place.
        return stepper.teacher_force(read, read.new_tensor([0, *written]))[-1]

    adapted = adapt(model, tokenizer, name, next_logits, revision)
    return Models(
        [stepper],
        SearchDictionary(adapted.vocabulary),
        adapted.card,
        vocabulary=adapted.vocabulary,
        source_format=adapted.source_format,
        is_causal=not model.config.is_encoder_decoder,
        conventions=adapted.conventions,
    )


def adapted_prior(
    model: Any,
    tokenizer: Any,
    name: str,
    models: Models,
    precision: str | None = None,
    tuned: bool = True,
) -> LanguageModelPrior:
    """A causal model as the prior of `models`. Tokens are matched by their spelling."""
    if model.config.is_encoder_decoder:
        raise CpmiError(f"{name}: is a summarizer, not a language model")
    ends = model.generation_config.eos_token_id or tokenizer.eos_token_id or 0
    end = ends if isinstance(ends, int) else ends[0]
    size, ours = model.get_output_embeddings().weight.size(0), models.vocabulary
    theirs = TransformersVocabulary(tokenizer, size, [end])
    own_ids = [theirs.token_of.get(ours.spell(token), end) for token in range(ours.size)]
    # Its end of text stands for the summarizer's end token, and for nothing else.
    absent = [token for token, own in enumerate(own_ids) if own == end and token != ours.stops[0]]
    own_ids[ours.stops[0]] = end
    lacking = sorted(set(absent) - set(ours.banned) - set(ours.stops))
    if len(lacking) > _MOST_ABSENT_SHARE * ours.size:
        raise CpmiError(
            f"{name}: lacks {len(lacking):,} of the summarizer's {ours.size:,} tokens, such as "
            f"{ours.spell(lacking[-1])!r}; name a language model with its vocabulary, or self"
        )
    start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    stepper = RespelledStepper(
        _stepper(model, precision, tuned),
        torch.tensor(own_ids, device=models.device),
        torch.tensor([start], device=models.device),
    )
    return LanguageModelPrior(stepper, absent, skips_bos=bool(models.forced))


def _stepper(model: Any, precision: str | None, tuned: bool, true_logits: bool = False) -> Stepper:
    if not precision:
        return plain_stepper(model)
    return make_transformers_stepper(model, precision, tuned, true_logits)
