"""The released form of `Decoders`, for callers that load their own models."""

from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.decoding.decoders import Decoders
from cpmi_fairseq.decoding.loading import Origin, Runtime
from cpmi_fairseq.decoding.models import Models


class Assembly(Decoders):
    """`models` has no prior: set `lm` before asking for settings that need one."""

    def __init__(
        self, models: Models, reads: Vocabulary, writes: Vocabulary, precision: str
    ) -> None:
        """`reads` is the source's vocabulary, and `writes` the summary's."""
        self.reads, self.writes = reads, writes
        fields = models.summarizers, models.dictionary, models.card
        spelt = Models(*fields, reads=reads, vocabulary=writes)
        super().__init__(spelt, Origin("", ""), Runtime(precision, models.device), None)

    def _with_rule(self, settings: Settings, scoring: bool = False) -> Models:
        return self.models.with_rule(settings, self.lm, scoring or settings.uses_prior)
