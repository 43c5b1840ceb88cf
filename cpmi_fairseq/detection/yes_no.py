"""An encoder-decoder as the detector. It rates a sentence as a whole."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
import transformers

from cpmi_fairseq.detection import classifiers
from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.text.windows import claim_pieces, windows, windows_beside

# MiniCheck-Flan-T5 reads chunks of this many words, and its first output token is one of these.
_MINICHECK_WORDS, _MINICHECK_TOKENS = 500, 2048
_MINICHECK_NO_YES = [3, 209]
_QUESTION = 'Does the text above support the statement "{claim}"? Answer yes or no.'


class YesNoScorer:
    """An encoder-decoder whose first token is its answer. The best chunk of the source counts.

    A model with MiniCheck in its name gets MiniCheck's input. Any other is asked in words.
    """

    def __init__(self, name: str, precision: str, device: torch.device) -> None:
        self._model, self._tokenizer = classifiers.load_pretrained(
            name, transformers.AutoModelForSeq2SeqLM
        )
        self._is_minicheck = "minicheck" in Path(name).name.lower()
        self.input_format = "minicheck" if self._is_minicheck else "question"
        self._answers = (
            _MINICHECK_NO_YES if self._is_minicheck else [self._encode(a)[0] for a in ("no", "yes")]
        )
        self._count = partial(classifiers.count_tokens, self._tokenizer)
        self._max_tokens = classifiers.max_tokens(self._model, self._tokenizer)
        classifiers.accelerate(self._model, precision, device)

    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        return [Score.throughout(claim, self._risk(claim)) for claim in claims]

    def _risk(self, claim: Claim) -> float:
        return 1 - min(
            max(map(self._support, self._inputs(claim.source.open_text, piece)))
            for piece in claim_pieces(claim.text, self._count, self._max_tokens)
        )

    def _inputs(self, document: str, claim: str) -> list[list[int]]:
        end = self._tokenizer.eos_token_id
        if not self._is_minicheck:
            question = _QUESTION.format(claim=claim)
            chunks = windows_beside(document, self._count, self._max_tokens, question)
            return [self._tokenizer(f"{chunk}\n\n{question}").input_ids for chunk in chunks]
        tail = [end, *self._encode(claim), end]
        chunks = windows(document, lambda text: len(text.split()), _MINICHECK_WORDS)
        heads = (self._encode(f"predict: {chunk}") for chunk in chunks)
        return [head[: _MINICHECK_TOKENS - len(tail)] + tail for head in heads]

    @torch.inference_mode()
    def _support(self, tokens: list[int]) -> float:
        as_batch = partial(torch.tensor, device=self._model.device)
        start = self._model.generation_config.decoder_start_token_id or 0
        logits = self._model(as_batch([tokens]), decoder_input_ids=as_batch([[start]])).logits
        return float(logits[0, 0, self._answers].float().softmax(0)[1])

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False, verbose=False).input_ids)
