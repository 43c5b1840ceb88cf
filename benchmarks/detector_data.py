"""The human labels of Maynez et al. (2020), for the judge and for the `xsum` detector."""

import argparse
import csv
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cpmi_fairseq.checkpoints.cache import cache_root
from cpmi_fairseq.core.files import write_text
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.corpus.labels import read_word_labels
from cpmi_fairseq.detection.features import Columns, SignalReader, features
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.files.documents import DocumentFile

# As word_labels.jsonl and as eval_scores_xsum_summaries.csv name them.
SYSTEMS = {
    "BERTS2S": "bert_withckpt",
    "PtGen": "ptgen",
    "TConvS2S": "tconvs2s",
    "TranS2S": "bert_nockpt",
    "Gold": None,
}
EVEN, ODD = 0, 1
SIGNALS_FORMAT = Format("cpmi-detector-signals", 1)


@dataclass(frozen=True)
class Example:
    id: str
    system: str
    document: str
    reference: str
    words: list[str]
    labels: list[bool]
    faithfulness: float | None

    @property
    def summary(self) -> str:
        return " ".join(self.words)


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the xsum-faith folder")
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32")
    parser.add_argument(
        "--cache",
        type=Path,
        default=cache_root() / "detector-signals",
        help="keeps each summary's signals; empty it after changing how they are computed",
    )
    return parser


def read_examples(folder: Path, parity: int) -> list[Example]:
    with (folder / "eval_scores_xsum_summaries.csv").open(encoding="utf-8") as file:
        faithful = {row["system_bbcid"]: float(row["Faithful"]) for row in csv.DictReader(file)}
    labelled = {name: read_word_labels(folder / "word_labels.jsonl", name) for name in SYSTEMS}
    return [
        Example(
            article.id,
            system,
            article.text,
            article.summary or "",
            list(labelled[system][article.id].words),
            list(labelled[system][article.id].flagged),
            faithful.get(f"{alias}_{article.id}"),
        )
        for article in DocumentFile(folder / "articles.jsonl")
        if int(article.id) % 2 == parity
        for system, alias in SYSTEMS.items()
    ]


@dataclass
class FeatureCache:
    model: str
    precision: str
    folder: Path

    @cached_property
    def _reader(self) -> SignalReader:
        return SignalReader(self.model, self.precision, pick_device(None, self.precision))

    def path_of(self, example: Example) -> Path:
        # The detector lowercases all that it reads.
        key = json.dumps([self.model, self.precision, example.document, example.summary.lower()])
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"

    def columns(self, examples: list[Example]) -> Columns:
        """The features of all the examples' words, end to end."""
        parts = []
        for example in tqdm(examples, leave=False, disable=None):
            path = self.path_of(example)
            if not path.exists():
                sentences = [
                    {name: values.tolist() for name, values in signals.items()}
                    for signals in self._reader.read(example.document, example.summary)
                ]
                write_text(path, json.dumps(SIGNALS_FORMAT.stamp({"sentences": sentences})))
            for signals in SIGNALS_FORMAT.read(path)["sentences"]:
                parts.append(features({name: np.array(row) for name, row in signals.items()}))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def labels_of(examples: list[Example]) -> np.ndarray:
    return np.concatenate([example.labels for example in examples])


def _ranks(values: np.ndarray) -> np.ndarray:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[inverse]


def auroc(scores: np.ndarray, labels: np.ndarray) -> float:
    positives, negatives = labels.sum(), (~labels).sum()
    return float((_ranks(scores)[labels].mean() - (positives + 1) / 2) / negatives)


def spearman(examples: list[Example], support: np.ndarray) -> float:
    """Of one value a summary with human faithfulness, which the references lack."""
    rated = [example.faithfulness is not None for example in examples]
    human = np.array([example.faithfulness for example in examples])[rated].astype(float)
    return float(np.corrcoef(_ranks(support[rated]), _ranks(human))[0, 1]) if any(rated) else np.nan
