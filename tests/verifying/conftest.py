import pytest

from cpmi_fairseq import Detector
from cpmi_fairseq.text.words import content_stems
from tests.stand_ins import ByWords, load_instead


class WordsOfTheSource(ByWords):
    """A detector with plain right answers: a content word is supported if the source has it."""

    def __init__(self):
        self.checked = []

    def probabilities(self, document, summary):
        self.checked.append(summary)
        known = content_stems(document)
        is_new = (content_stems(word) - known or max(word) > "£" for word in summary.split())
        return [0.9 if each else 0.05 for each in is_new]


@pytest.fixture
def detector(monkeypatch):
    """It also stands in for any detector that is loaded by name."""
    found = Detector(WordsOfTheSource(), "words", 0.5)
    load_instead(monkeypatch, found)
    return found
