"""Why a summary as a whole needs attention. The page adds what its sentences call for."""

from collections.abc import Iterator, Sequence
from typing import Any

from cpmi_fairseq.analysis.view.sentences import Sentence, own_sentences
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.retired_settings import LOOKUP
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.verifying.verifier import MOST_LOST

_HIGH_RISK = 0.5


def check_rating(record: Record, place: str) -> None:
    warnings = record.warnings
    for name in ("risk", "lost"):
        share = getattr(record, name, None)
        if share is not None and not (isinstance(share, int | float) and 0 <= share <= 1):
            raise CpmiError(f'{place}: "{name}" must be a number from 0 to 1')
    if not isinstance(record.review, bool | None):
        raise CpmiError(f'{place}: "review" must be true or false')
    if not isinstance(warnings, list) or not all(isinstance(each, str) for each in warnings):
        raise CpmiError(f'{place}: "warnings" must be a list of strings')


def assess(record: Record, checked: Sequence[Sentence] | None) -> dict[str, Any]:
    """`ownConcerns` call for attention, and `notes` inform. `checked` is None if nothing did."""
    was_edited = record.sentences is not None and own_sentences(record) is None
    stored = None if was_edited or _is_share_of_new_words(record) else record.risk
    found = max((each.verdict.risk for each in checked or () if each.verdict), default=None)
    risk = stored if found is None else found
    if record.review and stored is not None and found is not None:
        risk = max(stored, found)
    if _much_lost(record):
        risk = stored = None
    concerns = [
        {"label": label, "text": text} for label, text in _concerns(record, checked, stored)
    ]
    return {
        "isChecked": checked is not None,
        "ratedRisk": risk,
        "ownConcerns": concerns,
        "notes": list(_notes(record, stored, found)),
    }


def _much_lost(record: Record) -> float | None:
    """The share of its claims that repair removed, if that is why it is marked for review."""
    lost = record.lost
    return lost if record.review and lost and lost > MOST_LOST else None


def _is_share_of_new_words(record: Record) -> bool:
    """Before version 0.3, `risk` was by default a count of new words, which is no verdict."""
    return (record.risk_by or record.settings.get("risk_model")) == LOOKUP


def _concerns(
    record: Record, checked: Sequence[Sentence] | None, stored: float | None
) -> Iterator[tuple[str, str]]:
    if lost := _much_lost(record):
        yield "Much removed", f"Repair removed {lost:.0%} of its claims. Check what is left."
    elif record.review:
        why = "" if stored is None else f", with a risk of {stored:.0%}"
        if record.risk is not None and _is_share_of_new_words(record):
            why = (
                f", because {record.risk:.0%} of its words are not in the source. "
                "That is a count of words, not a verdict"
            )
        yield "Marked for review", f"It was marked for review when it was written{why}."
    elif checked is None and record.review is None and (stored or 0) > _HIGH_RISK:
        yield "High risk", f"Its risk was rated {stored:.0%} when it was written."
    if not record.summary.strip():
        why = ": every sentence was removed" if record.changes else ""
        yield "Empty", f"The summary is empty{why}."
    elif not (checked or claims(record.summary)):
        yield "No claim", "The summary makes no claim."
    if record.unfinished:
        yield "Cut short", "A length limit cut the summary short."


def _notes(record: Record, stored: float | None, found: float | None) -> Iterator[str]:
    if stored is not None and found is not None and f"{stored:.0%}" != f"{found:.0%}":
        yield f"Its risk was rated {stored:.0%} when it was written, and {found:.0%} for this page."
    if record.truncated:
        yield "The source was cut to fit the model, so the summary covers only its start."
    yield from record.warnings
