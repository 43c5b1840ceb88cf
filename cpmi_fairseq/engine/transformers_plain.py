"""Steppers for any Hugging Face model, on its own layers and caches. They leave it unchanged."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cpmi_fairseq.engine.prefix_tree import surviving_documents
from cpmi_fairseq.engine.remembering import RemembersSources
from cpmi_fairseq.engine.stepper import Decoding

_POSITION_LIMITS = ("max_position_embeddings", "n_positions")
# ProphetNet's cache takes one token at a time. Switch drops tokens when too many in one pass pick
# the same expert, which never happens in `generate`.
_FED_SINGLY = ("prophetnet", "switch_transformers")
# A prompt is read in parts of this many tokens. A whole one would need memory that grows with its
# square: for the mask of a padded batch, and on CUDA for shared keys in fp32.
_PROMPT_PART = 1024
# Recurrent models that are tested to go on from their state by several tokens. Mamba cannot.
_RESUMING = ("lfm2", "qwen3_5_text", "qwen3_next", "granitemoehybrid", "falcon_h1")


def plain_stepper(model: Any) -> "Seq2SeqStepper | CausalStepper":
    return Seq2SeqStepper(model) if model.config.is_encoder_decoder else CausalStepper(model)


def is_recurrent(model: Any) -> bool:
    """Mamba's layers and their kin are known by their convolution over time."""
    has_convolution = any(isinstance(part, torch.nn.Conv1d) for part in model.modules())
    return has_convolution or not model._supports_default_dynamic_cache()


class Seq2SeqStepper(RemembersSources):
    # The class of what the encoder returns, in which some decoders want their source.
    encoder_output: Any

    def __init__(self, model: Any) -> None:
        config, generation = model.config, model.generation_config
        self.model = model
        self.device = model.device
        self.max_source_tokens = _positions(getattr(config, "encoder", config), "encoder")
        self.max_target_tokens = _positions(getattr(config, "decoder", config), "decoder")
        starts = (generation.decoder_start_token_id, generation.bos_token_id)
        self.start_token = next(token for token in starts if token is not None)
        if config.model_type == "prophetnet":
            # Its positions start after the padding's, and it also looks one position ahead.
            self.max_source_tokens -= config.pad_token_id + 1
            self.max_target_tokens -= config.pad_token_id + 2

    def start(self, sources: Sequence[Tensor], beam: int) -> "_Seq2SeqDecoding":
        return _Seq2SeqDecoding(self, self.encoded_once(sources, self._encode), beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        return self.start([source], beam=1).advance(prefix[None])[0].float()

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        return _bytes_per_token(self.model) * (source_tokens + max_len) * beam

    def _encode(self, sources: list[Tensor]) -> Iterator[Tensor]:
        encoder = self.model.get_encoder()
        # One at a time, since on a CPU padding costs more than the calls.
        for source in sources:
            attention = getattr(encoder, "attention_type", None)
            states = encoder(input_ids=source[None], attention_mask=torch.ones_like(source)[None])
            if hasattr(encoder, "set_attention_type"):
                # After a short source, BigBird would keep to full attention for good.
                encoder.set_attention_type(attention)
            self.encoder_output = type(states)
            yield states[0][0]


class _Seq2SeqDecoding:
    def __init__(self, stepper: Seq2SeqStepper, encoded: list[Tensor], beam: int) -> None:
        self._stepper = stepper
        self._encoded = pad_sequence(encoded, batch_first=True).repeat_interleave(beam, dim=0)
        visible = [state.new_ones(len(state), dtype=torch.long) for state in encoded]
        self._visible = pad_sequence(visible, batch_first=True).repeat_interleave(beam, dim=0)
        self._cache: Any = None
        self._fed = 0

    def advance(self, tokens: Tensor) -> Tensor:
        """Logits [rows, new tokens, vocabulary] after the tokens that were not fed before."""
        new = tokens[:, self._fed :].clone()
        if not self._fed:
            new[:, 0] = self._stepper.start_token
        model, logits = self._stepper.model, []
        for part in new.split(1 if model.config.model_type in _FED_SINGLY else new.size(1), dim=1):
            output = model(
                encoder_outputs=self._stepper.encoder_output(last_hidden_state=self._encoded),
                attention_mask=self._visible,
                decoder_input_ids=part,
                cache=self._cache,
                use_cache=True,
            )
            self._cache = output.cache
            logits.append(output.logits)
        self._fed = tokens.size(1)
        return logits[0] if len(logits) == 1 else torch.cat(logits, dim=1)

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        logits = self.advance(tokens)[:, -1]
        return (logits if rows is None else logits[rows]).float().contiguous()

    def reorder(self, order: Tensor) -> None:
        # A document's rows share their source, so its keys move only when documents finish.
        has_fewer = len(order) < len(self._encoded)
        if has_fewer:
            self._encoded, self._visible = self._encoded[order], self._visible[order]
        if self._cache is not None:
            (self._cache if has_fewer else self._cache.self_attention_cache).reorder_cache(order)


class CausalStepper:
    """A source is the prompt. Its last token takes the place of the search's start token."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.device = model.device
        config = model.config.get_text_config()
        self.max_source_tokens = _positions(config, "decoder")
        self.max_target_tokens = self.max_source_tokens
        self._accepted = set(inspect.signature(model.forward).parameters)
        self._is_cached = (
            "cache" in self._accepted
            and model._supports_default_dynamic_cache()
            and config.model_type != "recurrent_gemma"  # Its layers keep the state themselves.
        )
        rotation = getattr(config, "rope_parameters", None) or {}
        # Beyond this length, LongRoPE turns every token of a pass, in all rows, by other angles.
        self.turning_point: int | None = None
        if rotation.get("rope_type") == "longrope":
            self.turning_point = rotation["original_max_position_embeddings"]
        self._takes_padding = not (is_recurrent(model) or self.turning_point)
        self._reads_parts = self._takes_padding or config.model_type in _RESUMING

    def start(self, sources: Sequence[Tensor], beam: int) -> Decoding:
        if not self._is_cached:
            return _UncachedDecoding(self, sources, beam)
        if self._takes_padding:
            return _CausalDecoding(self, sources, beam)
        return _SeparateDecodings([_CausalDecoding(self, [each], beam) for each in sources], beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        whole = torch.cat([source, prefix[1:]])[None]
        logits, _ = self.read(whole, torch.ones_like(whole), None, len(prefix))
        if len(source) <= (self.turning_point or 0) < whole.size(1):
            early = (self.turning_point or 0) - len(source) + 1
            logits[0, :early] = self.teacher_force(source, prefix[:early])
        return logits[0]

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        return _bytes_per_token(self.model) * (source_tokens + max_len) * beam

    def read(self, tokens: Tensor, visible: Tensor, cache: Any, kept: int) -> tuple[Tensor, Any]:
        """Logits [rows, kept, vocabulary] after the last of `tokens`, and the cache that has them.

        `visible` marks what is not padding, in the cache and then in `tokens`.
        """
        positions = (visible.cumsum(dim=1) - 1).clamp_(min=0)
        length, seen = visible.size(1), visible.size(1) - tokens.size(1)
        ends: Sequence[int] = ()
        if self._is_cached and self._reads_parts:
            ends = range(seen + _PROMPT_PART, length - kept + 1, _PROMPT_PART)
        elif cache is not None:
            ends = range(seen + 1, length)
        for start, end in pairwise([seen, *ends, length]):
            inputs = {
                "input_ids": tokens[:, start - seen : end - seen],
                "attention_mask": visible[:, :end] if self._takes_padding else None,
                "position_ids": positions[:, start:end],
                "cache": cache,
                "use_cache": self._is_cached,
                "logits_to_keep": kept if end == length else 1,
            }
            output = self.model(**{name: inputs[name] for name in inputs.keys() & self._accepted})
            cache = output.cache if self._is_cached else None
        return output.logits[:, -kept:].float(), cache


class _CausalDecoding:
    def __init__(self, stepper: CausalStepper, sources: Sequence[Tensor], beam: int) -> None:
        self._stepper = stepper
        self._prompts = _padded_left(sources)
        self._visible = _padded_left([torch.ones_like(source) for source in sources])
        self._cache: Any = None
        # Each prompt is read once, and only then copied for its beams.
        self._first_logits = self._feed(self._prompts)
        self._fed = 1
        self.reorder(torch.arange(len(sources), device=stepper.device).repeat_interleave(beam))

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        logits, new = self._first_logits, tokens[:, self._fed :]
        if new.size(1):
            before = self._visible.size(1)
            self._visible = torch.cat([self._visible, torch.ones_like(new)], dim=1)
            if before <= (self._stepper.turning_point or 0) < self._visible.size(1):
                prompt = self._prompts.expand(len(tokens), -1)
                new, self._cache = torch.cat([prompt, tokens[:, 1:]], dim=1), None
            logits, self._fed = self._feed(new), tokens.size(1)
        return logits if rows is None else logits[rows]

    def reorder(self, order: Tensor) -> None:
        if torch.equal(order, torch.arange(len(self._visible), device=order.device)):
            return
        self._visible = self._visible[order]
        self._cache.reorder_cache(order)
        if self._fed == 1:
            self._first_logits = self._first_logits[order]

    def _feed(self, tokens: Tensor) -> Tensor:
        logits, self._cache = self._stepper.read(tokens, self._visible, self._cache, 1)
        return logits[:, 0].contiguous()


@dataclass
class _SeparateDecodings:
    """One decoding for each document, for models whose results padding would change."""

    documents: list[_CausalDecoding]
    beam: int

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        rows = torch.arange(len(tokens), device=tokens.device) if rows is None else rows
        wanted, place = (rows // self.beam).unique(return_inverse=True)
        own = tokens.split(self.beam)
        logits = torch.stack([self.documents[each].step(own[each]) for each in wanted.tolist()])
        return logits[place, rows % self.beam]

    def reorder(self, order: Tensor) -> None:
        self.documents = [self.documents[each] for each in surviving_documents(order, self.beam)]
        for document, own in zip(self.documents, order.split(self.beam), strict=True):
            document.reorder(own % self.beam)


class _UncachedDecoding:
    """For the few models, such as RWKV, that keep their state outside of transformers' caches."""

    def __init__(self, stepper: CausalStepper, sources: Sequence[Tensor], beam: int) -> None:
        self._stepper = stepper
        self._sources = [source for source in sources for _ in range(beam)]

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        wanted = range(len(tokens)) if rows is None else rows.tolist()
        passes = (self._stepper.teacher_force(self._sources[row], tokens[row]) for row in wanted)
        return torch.stack([logits[-1] for logits in passes])

    def reorder(self, order: Tensor) -> None:
        self._sources = [self._sources[row] for row in order.tolist()]


def _padded_left(rows: Sequence[Tensor]) -> Tensor:
    return pad_sequence(list(rows), batch_first=True, padding_side="left")


def _positions(config: Any, side: str) -> int:
    names = (f"max_{side}_position_embeddings", *_POSITION_LIMITS)
    return next(filter(None, (getattr(config, name, None) for name in names)), sys.maxsize)


def _bytes_per_token(model: Any) -> int:
    config = model.config.get_text_config(decoder=True)
    heads = getattr(config, "num_attention_heads", None) or 1
    width = config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
    layers = getattr(config, "num_decoder_layers", None) or config.num_hidden_layers
    return 2 * layers * width * model.dtype.itemsize
