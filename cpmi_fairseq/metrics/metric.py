"""What every metric offers: statistics per summary, and a signature that says how they were got."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.version import VERSION


class Tally(NamedTuple):
    """One summary's part in a figure, which is sum(amount) / sum(out_of) over the summaries."""

    amount: float
    out_of: float = 1.0


Tallies = dict[str, Tally]


@dataclass(frozen=True)
class Measure:
    """One of a metric's figures: its key in JSON, and how tables show it."""

    key: str
    label: str
    digits: int = 3
    lower_is_better: bool = False


@dataclass(frozen=True)
class MetricOptions:
    """Which models the metrics use, and how. None stands for a metric's default."""

    judge: str | None = None
    judge_label: str | None = None
    judge_summary_first: bool = False
    detector: str | None = None
    precision: str = "fp32"
    device: str | None = None
    judge_cut: bool = False


class Metric(ABC):
    """The base of all metrics. Import and load models in `__init__`, so listing them is quick."""

    name: ClassVar[str]
    # The first is its headline figure.
    measures: ClassVar[tuple[Measure, ...]]
    # The fields of a Record that it reads, besides the summary.
    needs: ClassVar[tuple[str, ...]] = ()
    # Whether it runs a model, so that its values are worth keeping on disk.
    costly: ClassVar[bool] = False

    signature: str

    def __init__(self, options: MetricOptions) -> None:
        self.options = options

    @property
    def full_signature(self) -> str:
        """The signature that tables show. The cache's keys leave the package's version out."""
        return f"{self.signature}|cpmi-fairseq:{VERSION}"

    @abstractmethod
    def score(self, records: Sequence[Record]) -> list[Tallies]:
        """For each record, a tally under the key of each measure."""
