"""Scored references, grouped by summarizer, with a hallucination label on every token."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cpmi_fairseq.analysis.systems import System, aligned
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.corpus.labels import LabelledText, TokenLabel, token_labels
from cpmi_fairseq.corpus.traces import read_traces, text_tokens

# The rows of the paper's tables.
LABEL_GROUPS = {
    "Non-hallucinated": (TokenLabel.NON_HALLUCINATED,),
    "Hallucinated": (TokenLabel.INITIAL, TokenLabel.SUBSEQUENT),
    "Initial": (TokenLabel.INITIAL,),
    "Subsequent": (TokenLabel.SUBSEQUENT,),
}


@dataclass(frozen=True)
class ScoredModel:
    """One summarizer's runs over the same tokens of the same summaries."""

    name: str
    runs: Sequence[System]

    @property
    def records(self) -> list[Record]:
        return self.runs[0].records


@dataclass(frozen=True)
class LabelledTokens:
    """A model's labelled tokens. Each array has one entry a token, end tokens left out."""

    model: ScoredModel
    # The position of the token's summary among the model's records.
    summary: np.ndarray
    # A mask for each of LABEL_GROUPS.
    groups: Mapping[str, np.ndarray]

    def values(self, run: System, field: str) -> np.ndarray | None:
        """Each labelled token's value of `field` in `run`, or None if a record lacks it."""
        values: list[float] = []
        for position, length in zip(*np.unique(self.summary, return_counts=True), strict=True):
            values += (getattr(run.records[position], field) or [])[:length]
        return np.array(values, dtype=float) if len(values) == len(self.summary) else None

    @property
    def entropy(self) -> np.ndarray:
        """Each labelled token's entropy, which is the same in all of a model's runs."""
        entropy = self.values(self.model.runs[0], "entropy")
        if entropy is None:
            raise CpmiError(f'{self.model.runs[0].path}: not every record has "entropy"')
        return entropy


def read_models(paths: Sequence[Path]) -> list[ScoredModel]:
    """Read scored files, and group them by the summarizer that made them."""
    stems_differ = len({path.stem for path in paths}) == len(paths)
    runs_of: dict[str, list[System]] = {}
    for path in paths:
        run = System(path.stem if stems_differ else str(path), path, read_traces(path))
        _check_run(run)
        identity = run.records[0].settings.get("model_fingerprint", _model_name(run))
        runs_of.setdefault(str(identity), []).append(run)
    return [ScoredModel(_model_name(runs[0]), _on_same_tokens(runs)) for runs in runs_of.values()]


def label_tokens(model: ScoredModel, texts: Sequence[LabelledText | None]) -> LabelledTokens:
    """`texts[i]` labels the model's record i; None leaves that record out."""
    labels: list[TokenLabel] = []
    summary: list[int] = []
    for position, (record, text) in enumerate(zip(model.records, texts, strict=True)):
        if text is not None:
            try:
                found = token_labels(text_tokens(record), text)
            except CpmiError as error:
                raise CpmiError(f"{model.runs[0].path}, {error}") from None
            labels += found
            summary += [position] * len(found)
    if not labels:
        raise CpmiError(f"{model.runs[0].path}: none of its summaries has labels")
    groups = {
        name: np.array([label in members for label in labels])
        for name, members in LABEL_GROUPS.items()
    }
    return LabelledTokens(model, np.array(summary), groups)


def _model_name(run: System) -> str:
    return str(run.records[0].settings.get("model", run.name))


def _check_run(run: System) -> None:
    settings = run.records[0].settings
    for record in run.records:
        if not record.tokens or not record.entropy:
            raise CpmiError(
                f"{run.path}: id {record.id!r} has no tokens with entropies; "
                "make the file with `cpmi score`"
            )
        if record.settings != settings:
            raise CpmiError(f"{run.path}: id {record.id!r} was scored with other settings")


def _on_same_tokens(runs: Sequence[System]) -> list[System]:
    first, *others = runs
    for run in others:
        if run.records[0].settings.get("precision") != first.records[0].settings.get("precision"):
            raise CpmiError(
                f"{first.path} and {run.path} differ in --precision, "
                "which would pass for an effect of CPMI"
            )
        if unshared := {record.id for record in first.records} ^ {r.id for r in run.records}:
            raise CpmiError(
                f"{first.path} and {run.path} come from one model, so they must score the same "
                f"references, but only one has the id {min(unshared)!r}"
            )
    first, *others = aligned(runs)
    for run in others:
        for ours, theirs in zip(first.records, run.records, strict=True):
            if ours.tokens != theirs.tokens:
                raise CpmiError(
                    f"{run.path}: the tokens of id {ours.id!r} are not those in {first.path}; "
                    "make both files with `cpmi score` on the same references"
                )
    return [first, *others]
