"""Keeping a scorer that was measured only in English from passing text in another language."""

from collections.abc import Sequence
from dataclasses import dataclass

from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.scorer import Score, Scorer
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.languages import is_foreign, is_mostly_foreign

_REASON = "{} is not in English, the only language in which this detector has been measured."


def obstacle(source: Source, claim: str) -> str:
    """Why the claim cannot be judged against the source. It is empty if the claim can be."""
    if is_mostly_foreign(source.text):
        return _REASON.format("The source")
    return _REASON.format("The sentence") if is_foreign(claim) else ""


@dataclass(frozen=True)
class EnglishOnly:
    """Gives `scorer` only English claims, and copies, which pass in any language."""

    scorer: Scorer

    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        obstacles = ["" if each.copied else obstacle(each.source, each.text) for each in claims]
        asked = [claim for claim, why in zip(claims, obstacles, strict=True) if not why]
        scores = iter(self.scorer.score(asked, threshold))
        return [
            _unchecked(claim, why) if why else _unless_it_rests_on_foreign_text(claim, next(scores))
            for claim, why in zip(claims, obstacles, strict=True)
        ]


def _unless_it_rests_on_foreign_text(claim: Claim, score: Score) -> Score:
    """A source that is mostly English may have a file or a chapter that is not."""
    if score.evidence and not claim.copied and is_foreign(score.evidence[0].text):
        unchecked = _unchecked(claim, _REASON.format("The passage that bears on it"))
        return unchecked._replace(evidence=score.evidence)
    return score


def _unchecked(claim: Claim, reason: str) -> Score:
    return Score.throughout(claim, 1.0)._replace(objection=reason, is_checked=False)
