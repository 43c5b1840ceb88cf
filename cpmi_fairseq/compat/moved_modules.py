"""Keeps the import path of every released module working after the module has moved."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_PREFIX = "cpmi_fairseq."
# Packages that were split up. Each now exists only to hold its former modules.
_EMPTIED = ("data",)
MOVED = {
    "analysis.tuning": "tuning",
    "analysis.tuning.initial_tokens": "tuning.initial_tokens",
    "analysis.tuning.job": "tuning.job",
    "analysis.tuning.objectives": "tuning.objectives",
    "analysis.tuning.outcome": "tuning.outcome",
    "analysis.tuning.plots": "tuning.plots",
    "analysis.tuning.runner": "tuning.runner",
    "analysis.tuning.search": "tuning.search",
    "analysis.tuning.space": "tuning.space",
    "analysis.tuning.trial": "tuning.trial",
    "analysis.tuning.tuner": "tuning.tuner",
    "checkpoints.convert.hub": "checkpoints.hub",
    "data.alignment": "corpus.alignment",
    "data.corpus": "corpus.splits",
    "data.documents": "files.documents",
    "data.gpt2_bpe": "corpus.gpt2_bpe",
    "data.hold_out": "corpus.hold_out",
    "data.journal": "files.journal",
    "data.labels": "corpus.labels",
    "data.lines": "files.lines",
    "data.moses_bpe": "corpus.moses_bpe",
    "data.pairs": "files.pairs",
    "data.parallel": "corpus.parallel",
    "data.preparation": "corpus.preparation",
    "data.results": "files.results",
    "data.sentences": "text.sentences",
    "data.span_file": "corpus.span_file",
    "data.tables": "files.tables",
    "data.tokenizer": "corpus.tokenizer",
    "data.tokenizer_files": "corpus.tokenizer_files",
    "data.traces": "corpus.traces",
    "data.xsum": "corpus.xsum",
    "decoding.keywords": "rule.keywords",
    "decoding.objective": "rule.objective",
    "decoding.penalties": "rule.penalties",
    "decoding.priors": "rule.priors",
    "decoding.spelling": "checkpoints.spelling",
    "metrics.classifiers": "detection.classifiers",
    "metrics.detection": "detection",
    "metrics.detection.deberta": "detection.deberta",
    "metrics.detection.detector": "detection.detector",
    "metrics.detection.entailment": "detection.entailment",
    "metrics.detection.evidence": "detection.evidence",
    "metrics.detection.features": "detection.features",
    "metrics.detection.fitting": "detection.fitting",
    "metrics.detection.lexical": "detection.lexical",
    "metrics.detection.logistic": "detection.logistic",
    "metrics.detection.names": "text.names",
    "metrics.detection.records": "detection.records",
    "metrics.detection.resume": "detection.resume",
    "metrics.detection.text": "text.words",
    "metrics.detection.token_classifier": "detection.token_classifier",
    "metrics.detection.zhou": "detection.zhou",
    "metrics.judge": "detection.judge",
    "metrics.risk": "detection.risk",
    "metrics.windows": "text.windows",
}


class _MovedModules:
    """Answers an import of a former path with the very module at the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        short = name.removeprefix(_PREFIX)
        if short == name or (short not in MOVED and short not in _EMPTIED):
            return None
        return ModuleSpec(name, self, is_package=short in _EMPTIED)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new_path = MOVED.get(module.__name__.removeprefix(_PREFIX))
        if new_path is not None:
            sys.modules[module.__name__] = importlib.import_module(_PREFIX + new_path)


def install() -> None:
    # First, or Python would load a second copy of each module in a package that moved whole.
    sys.meta_path.insert(0, _MovedModules())
