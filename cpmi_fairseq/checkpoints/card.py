"""cpmi.json: what a model folder says about its model beyond the checkpoint."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.core.retired_settings import migrated

CARD_FILE = "cpmi.json"
MODEL_FILE = "model.pt"
DICTIONARY_FILE = "dict.txt"
CARD_FORMAT = Format("cpmi-model", 3)


@dataclass(frozen=True)
class ModelCard:
    """The defaults describe a checkpoint from stock fairseq-train."""

    origin: str | None = None
    # A key of TOKENIZER_FILES, or "transformers" for a model that is not converted.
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
    # The Hugging Face commit that the model came from.
    revision: str | None = None
    # Tokens other than <s> that start every summary, such as mBART's language.
    forced: list[int] = field(default_factory=list)
    # Token sequences that the model's own settings forbid.
    barred: list[list[int]] = field(default_factory=list)
    # The model's own penalty on tokens that it has written, or that its prompt holds; 1 is none.
    repetition_penalty: float = 1.0
    # The model's own settings that transformers would apply and this package does not.
    ignored: list[str] = field(default_factory=list)

    @property
    def conventions(self) -> tuple[Any, ...]:
        """The fields that change results without showing in Settings."""
        markers = self.source_bos, self.target_bos
        barred = [self.barred] if self.barred else []
        penalty = [self.repetition_penalty] if self.repetition_penalty != 1 else []
        return *markers, self.max_source_tokens, self.absent_symbols, *barred, *penalty

    @property
    def settings(self) -> dict[str, Any]:
        """The model's own settings. Its minimum length is not one that a user typed."""
        return {"flexible_min_len": True, **migrated(self.generation)}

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
