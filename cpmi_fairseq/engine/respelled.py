"""A language model that answers in another model's token ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from cpmi_fairseq.engine.stepper import Decoding, Stepper


class RespelledStepper:
    """`own_ids[t]` is the model's id for token t. It reads `opening`, and never a source."""

    def __init__(self, stepper: Stepper, own_ids: Tensor, opening: Tensor) -> None:
        self._stepper = stepper
        self._own_ids = own_ids
        self._opening = opening
        self.device = stepper.device
        self.max_source_tokens = stepper.max_source_tokens
        self.max_target_tokens = stepper.max_target_tokens

    def start(self, sources: Sequence[Tensor], beam: int) -> Decoding:
        decoding = self._stepper.start([self._opening] * len(sources), beam)
        return _RespelledDecoding(decoding, self._own_ids)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        logits = self._stepper.teacher_force(self._opening, self._own_ids[prefix])
        return logits.index_select(1, self._own_ids)

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        return self._stepper.bytes_needed(len(self._opening), beam, max_len)


@dataclass
class _RespelledDecoding:
    decoding: Decoding
    own_ids: Tensor

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        return self.decoding.step(self.own_ids[tokens], rows).index_select(1, self.own_ids)

    def reorder(self, order: Tensor) -> None:
        self.decoding.reorder(order)
