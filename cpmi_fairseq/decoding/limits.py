"""Each document's own limits on a step of the search: forced tokens, lengths, barred phrases."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.text.segments import segments

_FREE = -1


class Limits:
    """Rows are the search's. A step counts the tokens written so far, forced ones included."""

    def __init__(self, models: Models, requests: Sequence[Request], beam: int) -> None:
        def per_row(values: Sequence[int]) -> Tensor:
            return torch.tensor(values, device=models.device).repeat_interleave(beam)

        markers = len(models.forced)
        self._stop = models.vocabulary.stops[0]
        prefixes = [torch.tensor([*models.forced, *r.prefix, _FREE]) for r in requests]
        self._forced = pad_sequence(prefixes, batch_first=True, padding_value=_FREE)
        self._forced = self._forced.to(models.device).repeat_interleave(beam, dim=0)
        self._first_stop = per_row([markers + request.min_len for request in requests])
        self.last_step = per_row([markers + request.max_len for request in requests])
        # [rows]: which of them could only stop at the last step.
        self.must_stop = torch.zeros_like(self.last_step, dtype=torch.bool)
        self._barred_for_all = [each for each in models.card.barred if each != [self._stop]]
        self._requests = [request for request in requests for _ in range(beam)]
        self._vocabulary, self._markers = models.vocabulary, markers
        # The search itself keeps to the widest of the lengths.
        self._lowest_first_stop = int(self._first_stop.min())

    def reorder(self, order: Tensor) -> None:
        if len(order) < len(self._requests):
            self._forced, self._first_stop = self._forced[order], self._first_stop[order]
            self.last_step = self.last_step[order]
            self._requests = [self._requests[row] for row in order.tolist()]

    def forced_at(self, step: int) -> Tensor:
        """[rows]: the token that each row must write, or a negative number."""
        return self._forced[:, min(step, self._forced.size(1) - 1)]

    def with_forced(self, tokens: Tensor) -> Tensor:
        """`tokens` with the forced ones also in spare beams, so that no model runs on junk."""
        forced = self._forced[:, : tokens.size(1) - 1]
        written = tokens[:, 1 : 1 + forced.size(1)]
        written.copy_(torch.where(forced == _FREE, written, forced))
        return tokens

    def apply(self, tokens: Tensor, scores: Tensor) -> None:
        step = tokens.size(1) - 1
        for phrase in self._barred_for_all:
            _bar(phrase, tokens, scores)
        for row, request in enumerate(self._requests):
            for own in request.barred:
                _bar(own, tokens[row : row + 1], scores[row : row + 1])
        if step >= self._lowest_first_stop:
            scores[step < self._first_stop, self._stop] = -math.inf
        is_at_the_limit = step >= self.last_step
        ending = is_at_the_limit.nonzero()[:, 0]
        _leave_only(scores, ending, self._stop, scores[ending, self._stop])
        past = self._past_their_sentence(tokens)
        _leave_only(scores, past, self._stop, 0.0)
        self.must_stop = is_at_the_limit.index_fill_(0, past, True)
        self.force(step, scores)

    def force(self, step: int, scores: Tensor) -> Tensor:
        forced = self.forced_at(step)
        rows = (forced != _FREE).nonzero()[:, 0]
        _leave_only(scores, rows, forced[rows], 0.0)
        return scores

    def _past_their_sentence(self, tokens: Tensor) -> Tensor:
        rows = []
        for row, request in enumerate(self._requests):
            if request.sentence_from is not None and tokens.size(1) > self._first_stop[row]:
                written = tokens[row, 1 + self._markers + request.sentence_from :].tolist()
                text = self._vocabulary.text(t for t in written if t < self._vocabulary.size)
                rows += [row] * (len(segments(text)) > 1)
        return tokens.new_tensor(rows)


def _bar(phrase: Sequence[int], tokens: Tensor, scores: Tensor) -> None:
    *before, last = phrase
    if len(before) < tokens.size(1):
        ends = tokens[:, tokens.size(1) - len(before) :]
        scores[(ends == tokens.new_tensor(before)).all(dim=1), last] = -math.inf


def _leave_only(scores: Tensor, rows: Tensor, tokens: Tensor | int, kept: Tensor | float) -> None:
    if len(rows):
        scores[rows] = -math.inf
        scores[rows, tokens] = kept
