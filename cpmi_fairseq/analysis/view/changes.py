"""What repair did to a summary: each change, word by word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.verifying.editing import DROPPED


@dataclass(frozen=True)
class Change:
    """`text` is the sentence as it was, at `start` of the original.

    `risk` and `unsupported` are of the verdict that it failed, if the fault was not its form.
    """

    action: str
    text: str = ""
    reason: str = ""
    replacement: str = ""
    start: int | None = None
    risk: float | None = None
    unsupported: Sequence[str] = ()

    @property
    def is_removal(self) -> bool:
        return self.action == DROPPED

    def describe(self, now: str) -> dict[str, Any]:
        """The change as the page shows it, beside the sentence as it is `now`."""
        return {
            "action": self.action,
            "text": self.text,
            "reason": self.reason,
            "risk": self.risk,
            "unsupported": list(self.unsupported),
            "runs": list(changed_runs(self.text, now)),
        }


def read_changes(record: Record, place: object) -> list[Change]:
    try:
        changes = list(map(_change, record.changes or ()))
    except (KeyError, TypeError):
        raise CpmiError(f'{place}: each of "changes" needs action, text and reason') from None
    return [change for change in changes if change.text or not change.is_removal]


def changed_runs(before: str, after: str) -> Iterator[tuple[str, str]]:
    """The words of both texts in runs, each of which is "kept", "removed" or "added"."""
    old, new = before.split(), after.split()
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for kind, start, end, new_start, new_end in edits:
        if start < end:
            yield "kept" if kind == "equal" else "removed", " ".join(old[start:end])
        if kind != "equal" and new_start < new_end:
            yield "added", " ".join(new[new_start:new_end])


def with_removed_sentences(
    original: str | None, changes: Sequence[Change]
) -> tuple[str, list[int]] | None:
    """The summary as if repair had removed nothing, and where each removed sentence starts in it.

    None if the changes do not say where they were made.
    """
    if not isinstance(original, str):
        return None
    text, starts, done = "", [], 0
    for change in changes:
        start = change.start
        if start is None or start < done or not original.startswith(change.text, start):
            return None
        text += original[done:start]
        if change.is_removal:
            starts.append(len(text))
        text += change.text if change.is_removal else change.replacement
        done = start + len(change.text)
    return text + original[done:], starts


def _change(stored: dict[str, Any]) -> Change:
    action, text, reason = (str(stored[name]) for name in ("action", "text", "reason"))
    start, risk = stored.get("start"), stored.get("risk")
    return Change(
        action,
        text,
        reason,
        str(stored.get("replacement") or ""),
        start if isinstance(start, int) else None,
        risk if isinstance(risk, int | float) and 0 <= risk <= 1 else None,
        [str(word) for word in stored.get("unsupported") or ()],
    )
