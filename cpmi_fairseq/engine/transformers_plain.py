"""Steppers for any Hugging Face model, on its own layers and caches. They leave it unchanged."""

import inspect
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cpmi_fairseq.engine.remembering import RemembersSources

_POSITION_LIMITS = ("max_position_embeddings", "n_positions")


def plain_stepper(model: Any) -> "Seq2SeqStepper | CausalStepper":
    return Seq2SeqStepper(model) if model.config.is_encoder_decoder else CausalStepper(model)


def is_recurrent(model: Any) -> bool:
    """Mamba's layers and their kin are known by their convolution over time."""
    has_convolution = any(isinstance(part, torch.nn.Conv1d) for part in model.modules())
    return has_convolution or not model._supports_default_dynamic_cache()


class Seq2SeqStepper(RemembersSources):
    def __init__(self, model: Any) -> None:
        config, generation = model.config, model.generation_config
        self.model = model
        self.device = model.device
        self.max_source_tokens = _positions(getattr(config, "encoder", config), "encoder")
        self.max_target_tokens = _positions(getattr(config, "decoder", config), "decoder")
        starts = (generation.decoder_start_token_id, generation.bos_token_id)
        self.start_token = next(token for token in starts if token is not None)

    def start(self, sources: Sequence[Tensor], beam: int) -> "_Seq2SeqDecoding":
        return _Seq2SeqDecoding(self, self.encoded_once(sources, self._encode), beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        return self.start([source], beam=1).advance(prefix[None])[0].float()

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        return _bytes_per_token(self.model) * (source_tokens + max_len) * beam

    def _encode(self, sources: list[Tensor]) -> Iterator[Tensor]:
        # One at a time, since on a CPU padding costs more than the calls.
        for source in sources:
            visible = torch.ones_like(source)[None]
            yield self.model.get_encoder()(input_ids=source[None], attention_mask=visible)[0][0]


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
        output = self._stepper.model(
            encoder_outputs=(self._encoded,),
            attention_mask=self._visible,
            decoder_input_ids=new,
            cache=self._cache,
            use_cache=True,
        )
        self._cache, self._fed = output.cache, tokens.size(1)
        return output.logits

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
        self.max_source_tokens = _positions(model.config.get_text_config(), "decoder")
        self.max_target_tokens = self.max_source_tokens
        self._accepted = set(inspect.signature(model.forward).parameters)
        self._is_cached = "cache" in self._accepted and not is_recurrent(model)

    def start(self, sources: Sequence[Tensor], beam: int) -> "_CausalDecoding | _UncachedDecoding":
        return (_CausalDecoding if self._is_cached else _UncachedDecoding)(self, sources, beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        whole = torch.cat([source, prefix[1:]])[None]
        output = self.run(input_ids=whole, use_cache=False, logits_to_keep=len(prefix))
        return output.logits[0, -len(prefix) :].float()

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        return _bytes_per_token(self.model) * (source_tokens + max_len) * beam

    def run(self, **inputs: Any) -> Any:
        """The model's output, given those of `inputs` that it takes."""
        return self.model(**{name: inputs[name] for name in inputs.keys() & self._accepted})


class _CausalDecoding:
    def __init__(self, stepper: CausalStepper, sources: Sequence[Tensor], beam: int) -> None:
        self._stepper = stepper
        self._visible = _padded_left([torch.ones_like(source) for source in sources])
        self._cache: Any = None
        # Each prompt is read once, and only then copied for its beams.
        self._first_logits = self._feed(_padded_left(sources))
        self._fed = 1
        self.reorder(torch.arange(len(sources), device=stepper.device).repeat_interleave(beam))

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        logits, new = self._first_logits, tokens[:, self._fed :]
        if new.size(1):
            self._visible = torch.cat([self._visible, torch.ones_like(new)], dim=1)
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
        positions = (self._visible.cumsum(dim=1) - 1).clamp_(min=0)
        output = self._stepper.run(
            input_ids=tokens,
            attention_mask=self._visible,
            position_ids=positions[:, -tokens.size(1) :],
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache = output.cache
        return output.logits[:, -1].float().contiguous()


class _UncachedDecoding:
    """For recurrent models, such as Mamba, whose state cannot take padding."""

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
    heads = config.num_attention_heads if hasattr(config, "num_attention_heads") else 1
    width = config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
    return 2 * config.num_hidden_layers * width * model.dtype.itemsize
