"""cpmi.json: what a model folder says about its model beyond the checkpoint."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format

CARD_FILE = "cpmi.json"
MODEL_FILE = "model.pt"
DICTIONARY_FILE = "dict.txt"
CARD_FORMAT = Format("cpmi-model", 1)


@dataclass(frozen=True)
class ModelCard:
    """The defaults describe a checkpoint from stock fairseq-train."""

    origin: str | None = None
    # A key of TOKENIZER_FILES.
    tokenizer: str | None = None
    # The summarizer expects <s> before the source, and as its own first token.
    source_bos: bool = False
    target_bos: bool = False
    # Where to cut sources, markers included, if sooner than the model's positions require.
    max_source_tokens: int | None = None
    # Changes to the default Settings.
    generation: dict[str, Any] = field(default_factory=dict)
    # Dictionary symbols that a language model does not know.
    absent_symbols: list[str] = field(default_factory=list)

    @property
    def conventions(self) -> tuple[Any, ...]:
        """The fields that change results without showing in Settings."""
        return self.source_bos, self.target_bos, self.max_source_tokens, self.absent_symbols

    @classmethod
    def read(cls, folder: Path) -> "ModelCard":
        path = folder / CARD_FILE
        if not path.exists():
            return cls()
        fields = CARD_FORMAT.read(path)
        unknown = fields.keys() - {field.name for field in dataclasses.fields(cls)}
        if unknown:
            raise CpmiError(f"{path}: unknown field {min(unknown)!r}")
        return cls(**fields)

    def write(self, folder: Path) -> None:
        CARD_FORMAT.write(folder / CARD_FILE, dataclasses.asdict(self))
