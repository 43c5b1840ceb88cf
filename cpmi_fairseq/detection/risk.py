"""How likely a summary is to say what its document does not: from 0 to 1, by one of four means."""

from collections.abc import Callable
from functools import lru_cache
from statistics import fmean

import torch

from cpmi_fairseq.core.records import Document
from cpmi_fairseq.detection import load_detector
from cpmi_fairseq.detection.evidence import passages
from cpmi_fairseq.engine.linear import cpu_has
from cpmi_fairseq.text.words import content_stems

# (document, summary) -> risk
Risk = Callable[[str, str], float]

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
_ENTAILMENT_PREMISE_TOKENS = 224
# Beams and second tries share most of their sentences. This many cover a batch.
_REMEMBERED_SENTENCES = 512


def load_risk(name: str, precision: str, device: torch.device) -> Risk:
    """Any name but lookup, entailment, detector and judge is that of a classifier."""
    if name == "lookup":
        return _share_of_new_words
    if name == "entailment":
        return _entailment(device)
    if name == "detector":
        return _detector(precision, device)
    return _judge(name, precision, device)


def _share_of_new_words(document: str, summary: str) -> float:
    stems = content_stems(summary)
    return len(stems - content_stems(document)) / max(len(stems), 1)


def _entailment(device: torch.device) -> Risk:
    """Made to be cheap: a small model, a few passages as the premise, and bf16 if a CPU has it."""
    from cpmi_fairseq.detection.entailment import Entailment

    is_fast = device.type == "cpu" and cpu_has("bf16")
    model = Entailment(ENTAILMENT_MODEL, "bf16" if is_fast else "fp32", device)

    @lru_cache(_REMEMBERED_SENTENCES)
    def support(document: str, *words: str) -> float:
        return model.probability(document, list(words), _ENTAILMENT_PREMISE_TOKENS)

    def risk(document: str, summary: str) -> float:
        return 1 - min((support(document, *words) for words in passages(summary)), default=1.0)

    return risk


def _detector(precision: str, device: torch.device) -> Risk:
    detector = load_detector(precision=precision, device=str(device))

    def risk(document: str, summary: str) -> float:
        (found,) = detector.detect([Document("", document, summary)])
        return fmean(found.probability or [0.0])

    return risk


def _judge(name: str, precision: str, device: torch.device) -> Risk:
    from cpmi_fairseq.detection.judge import DEFAULT_JUDGE, Judge

    name = DEFAULT_JUDGE if name == "judge" else name
    judge = Judge.load(name, precision=precision, device=str(device))
    return lambda document, summary: 1 - min(judge.consistency(document, summary), default=1.0)
