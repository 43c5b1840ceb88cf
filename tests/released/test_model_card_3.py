"""A model card of version 3 must open unchanged. Never regenerate v3/cached/."""

from pathlib import Path

from cpmi_fairseq.checkpoints.card import ModelCard


def test_a_card_keeps_its_repetition_penalty():
    card = ModelCard.read(Path(__file__).with_name("v3") / "cached")
    assert (card.repetition_penalty, card.ignored) == (1.3, [])
