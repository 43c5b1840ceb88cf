"""The default detector with its readings kept on disk, so that no run repeats one."""

import hashlib
import os
import pickle
from functools import cache
from pathlib import Path

import torch

from cpmi_fairseq import Detector
from cpmi_fairseq.detection.entailment_model import EntailmentModel
from cpmi_fairseq.detection.rater import Rater
from cpmi_fairseq.detection.reading import Reader
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.signals import Setting
from cpmi_fairseq.detection.tier_scorer import Rates, TierScorer
from cpmi_fairseq.detection.weights import TIERS, Weights


def stored_detector(folder: Path) -> Detector:
    """Empty the folder after changing what a `Rater` computes."""
    weights = Weights.read(TIERS["accurate"])
    folder.mkdir(parents=True, exist_ok=True)

    @cache
    def rater(precision: str) -> Rater:
        model = EntailmentModel(weights.model, weights.revision, torch.device("cpu"))
        return Rater(Reader(model, weights.layers, precision), weights)

    def stored(precision: str) -> Rates:
        def rate(setting: Setting) -> Score:
            read = weights.digest, precision, setting.claim.source.text, setting.claim.words
            path = folder / hashlib.sha256(repr((read, setting[1:])).encode()).hexdigest()[:24]
            if not path.exists():
                partial = path.with_suffix(f".{os.getpid()}")
                partial.write_bytes(pickle.dumps(rater(precision)(setting)))
                partial.rename(path)
            return pickle.loads(path.read_bytes())

        return rate

    scorer = TierScorer(stored("int8"), lambda: stored("fp32"))
    return Detector(scorer, f"accurate|weights:{weights.digest}", weights.threshold, True)
