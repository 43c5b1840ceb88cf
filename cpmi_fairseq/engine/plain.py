"""A stepper for any fairseq model, on fairseq's own incremental decoding."""

import sys
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data.data_utils import collate_tokens
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor


class PlainStepper:
    def __init__(self, model: Any, left_pad: bool = True) -> None:
        model.eval()  # Returns None once fairseq has made the model fast for generation.
        self.model = model
        self.encoder = getattr(model, "encoder", None)
        self.left_pad = left_pad
        self.device = next(model.parameters()).device
        self.max_source_tokens = sys.maxsize
        if self.encoder is not None:
            self.max_source_tokens = int(self.encoder.max_positions())
        self.max_target_tokens = int(model.max_decoder_positions())

    def start(self, sources: Sequence[Tensor], beam: int) -> "_PlainDecoding":
        return _PlainDecoding(self, self.encode(sources, beam))

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        # Step by step, since a model made fast for generation may not take whole sequences.
        decoding = self.start([source], beam=1)
        return torch.cat([decoding.step(prefix[None, : end + 1]) for end in range(len(prefix))])

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        widths = [p.shape[1] for p in self.model.decoder.parameters() if p.dim() == 2]
        tokens = max_len if self.encoder is None else max_len + source_tokens
        # Four bytes for every input of every layer bounds the cached states.
        return 4 * sum(widths) * tokens * beam // 2

    def encode(self, sources: Sequence[Tensor], beam: int) -> Any:
        if self.encoder is None:
            return None
        # Recurrent encoders want the longest source first.
        lengths, order = torch.tensor([len(source) for source in sources]).sort(descending=True)
        pad = self.encoder.dictionary.pad()
        padded = collate_tokens([sources[i] for i in order], pad, left_pad=self.left_pad)
        encoded = self.encoder.forward_torchscript(
            {"src_tokens": padded, "src_lengths": lengths.to(self.device)}
        )
        rows = order.argsort().repeat_interleave(beam).to(self.device)
        return self.encoder.reorder_encoder_out(encoded, rows)


class _PlainDecoding:
    def __init__(self, stepper: PlainStepper, encoded: Any) -> None:
        self._model = stepper.model
        self._encoded = encoded
        self._incremental = isinstance(self._model.decoder, FairseqIncrementalDecoder)
        self._state: dict[str, Any] = {}
        self._fed = 0

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        context = {} if self._encoded is None else {"encoder_out": self._encoded}
        if self._incremental:
            for end in range(self._fed + 1, tokens.size(1) + 1):
                out = self._model.decoder(tokens[:, :end], incremental_state=self._state, **context)
            self._fed = tokens.size(1)
        else:
            out = self._model.decoder(tokens, **context)
        last = (out[0][:, -1:], *out[1:])
        logits: Tensor = self._model.get_normalized_probs(last, log_probs=True, sample=None)[:, 0]
        return logits.float() if rows is None else logits[rows].float()

    def reorder(self, order: Tensor) -> None:
        if self._incremental:
            self._model.decoder.reorder_incremental_state_scripting(self._state, order)
        if self._encoded is not None:
            self._encoded = self._model.encoder.reorder_encoder_out(self._encoded, order)
