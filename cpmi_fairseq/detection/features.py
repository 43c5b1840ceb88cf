"""A claim's signals, each also averaged over neighbouring words, since errors come in spans."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import torch

from cpmi_fairseq.detection.entailment import Entailment
from cpmi_fairseq.detection.evidence import passages
from cpmi_fairseq.detection.lexical import Lexicon

# One value a word under each name.
Columns = dict[str, np.ndarray]

_DECAY = 0.6


class SignalReader:
    def __init__(self, model: str, precision: str, device: torch.device) -> None:
        self._entailment = Entailment(model, precision, device)
        vocabulary = self._entailment.tokenizer.get_vocab()
        self._lexicon = lru_cache(maxsize=1)(lambda document: Lexicon(document, vocabulary))

    def read(self, document: str, summary: str) -> Iterator[Columns]:
        """The signals of each of the summary's sentences."""
        for words in passages(summary):
            yield self._lexicon(document).signals(words) | self._entailment.signals(document, words)


def features(signals: Columns) -> Columns:
    """Each signal as it is, and as `NAME.before`, `NAME.after` and `NAME.sentence`."""
    places = np.arange(len(signals["position"]))
    offsets = places[None, :] - places[:, None]
    nearness = _DECAY ** np.abs(offsets)
    weights = {
        "": offsets == 0,
        ".before": nearness * (offsets <= 0),
        ".after": nearness * (offsets >= 0),
        ".sentence": np.ones_like(nearness),
    }
    return {
        name + context: weight @ values / weight.sum(axis=1)
        for name, values in signals.items()
        for context, weight in weights.items()
    }
