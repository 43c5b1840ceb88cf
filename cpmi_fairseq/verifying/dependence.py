"""Tests for a sentence that has lost what it hung from, and would now mean something else."""

from cpmi_fairseq.text.cohesion import early_pronoun, points_back
from cpmi_fairseq.text.segments import Segment, plain_sentence
from cpmi_fairseq.text.words import terms
from cpmi_fairseq.verifying.correcting import subject_of
from cpmi_fairseq.verifying.editing import DROPPED, QUOTED, REWRITTEN, EditedSummary

_MOST_SENTENCES_BACK = 6


def has_lost_its_lead_in(sentence: Segment, edited: EditedSummary) -> bool:
    """Without "Avoid these:", the items of its list would read as advice."""
    parents = sentence.block.parents if sentence.block and sentence.block.kind == "item" else ()
    leads = (edited.outcome_ending_at(each.end) for each in parents if each.kind != "heading")
    return any(each and each.action in (QUOTED, DROPPED) for each in leads)


def lost_antecedent(sentence: Segment, edited: EditedSummary) -> str:
    """The draft's sentence that an opening pronoun points to, if its subject is no longer there."""
    if not _opens_with_a_pronoun(sentence.text):
        return ""
    recent = edited.outcomes[-_MOST_SENTENCES_BACK:][::-1]
    named = next((each for each in recent if not _opens_with_a_pronoun(each.original.text)), None)
    if named is None or named.action not in (QUOTED, DROPPED, REWRITTEN):
        return ""
    standing = (each.text for each in recent if each.text and not points_back(each.text))
    lost, present = (terms(subject_of(each)) for each in (named.original.text, next(standing, "")))
    return "" if lost and lost == present else named.original.text


def _opens_with_a_pronoun(text: str) -> bool:
    plain = plain_sentence(text)
    pronoun = early_pronoun(plain)
    return bool(pronoun and pronoun.is_first and points_back(plain))
