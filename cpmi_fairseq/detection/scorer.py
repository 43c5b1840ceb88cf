"""The one interface behind which a model rates claims."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.likeness import Likeness
from cpmi_fairseq.detection.verdict import Span

# From this `contradiction` on, an unsupported claim is contradicted.
CONTRADICTED_FROM = 0.75


class Score(NamedTuple):
    """`risk` is the probability that the source does not support the claim.

    `words` holds a risk for each of the claim's words. `evidence` holds passages of the source,
    the best first, if the scorer can tell. `contradiction` is the probability that the source says
    otherwise, and is not just silent, if the claim is unsupported. `objection` and `working` are
    the reasons to give if it fails and if it passes, where the scorer knows them. `is_checked` is
    false for a claim that could not be judged at all. `likeness` may come with a doubted claim.
    """

    risk: float
    words: Sequence[float]
    evidence: Sequence[Span] = ()
    contradiction: float = 0.0
    objection: str = ""
    working: str = ""
    is_checked: bool = True
    likeness: Likeness | None = None

    @classmethod
    def throughout(cls, claim: Claim, risk: float, evidence: Sequence[Span] = ()) -> "Score":
        """The score of a claim whose words all share its risk."""
        return cls(risk, [risk] * len(claim.words), evidence)


class Scorer(Protocol):
    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        """A score for each claim, whatever else is in the batch. No claim's source is empty.

        `threshold` is the one that will be applied, so that a scorer which rounds can take more
        care near it.
        """


class LoadedScorer(NamedTuple):
    """`description` names all that decides its risks. `threshold` is the one that suits it.

    `english_only` is true of our own tiers, which were measured in no other language.
    """

    scorer: Scorer
    description: str
    threshold: float = 0.5
    english_only: bool = False


class MetricModelError(CpmiError):
    """The model is one of the paper's measures, which `metrics.checkers` loads."""
