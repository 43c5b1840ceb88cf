"""Detectors whose right answers are plain, for tests of what is built on a detector."""

from cpmi_fairseq import Detector
from cpmi_fairseq.detection.token_classifier import TokenScorer


class ByWords(TokenScorer):
    """A subclass gives `probabilities(document, summary)`: a risk for each word of the summary."""

    def __init__(self):
        pass


def load_instead(monkeypatch, detector):
    """Makes `detector` the one that any name loads."""
    monkeypatch.setattr(Detector, "load", lambda *_, **__: detector)
