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
        copies = [bool(claim.source.copies.find(claim.text)) for claim in claims]
        obstacles = [obstacle(claim.source, claim.text) for claim in claims]
        asked = [n for n, why in enumerate(obstacles) if copies[n] or not why]
        scores = dict(
            zip(asked, self.scorer.score([claims[n] for n in asked], threshold), strict=True)
        )
        found = []
        for place, claim in enumerate(claims):
            score = scores.get(place)
            if score and copies[place] and not score.risk:
                found.append(score)
            elif score and not obstacles[place]:
                found.append(_unless_it_rests_on_foreign_text(claim, score))
            else:
                found.append(_unchecked(Score.throughout(claim, 1.0), obstacles[place]))
        return found


def _unless_it_rests_on_foreign_text(claim: Claim, score: Score) -> Score:
    """A source that is mostly English may have a file or a chapter that is not."""
    if score.evidence and is_foreign(score.evidence[0].text):
        unread = Score.throughout(claim, 1.0, score.evidence)
        return _unchecked(unread, _REASON.format("The passage that bears on it"))
    return score


def _unchecked(score: Score, reason: str) -> Score:
    return score._replace(reason=reason, is_checked=False)
