"""One reading of a claim beside its evidence, turned into a score."""

import numpy as np
import torch

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.likeness import Likeness, aligned
from cpmi_fairseq.detection.reading import Reads
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.signals import Observation, Observer, Setting
from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.detection.weights import Weights

# A word's risk is its sentence's, times its blame beside the worst word's to this power.
_SPREAD = 0.5
# A further passage is cited if it brings the claim's content words this much nearer, in all.
_LEAST_GAIN = 0.3
_CERTAIN, _DOUBTED_FROM = 0.99, 0.05


class Rater:
    def __init__(self, reader: Reads, weights: Weights) -> None:
        self._reader, self._observe, self._passage = reader, Observer(reader), weights.passage
        self._adapters = weights.adapters(reader.width, reader.device)

    @torch.inference_mode()
    def __call__(self, setting: Setting) -> Score:
        seen, figures = self._observe(setting), setting.figures
        (logits,) = self._adapters(self._reader.upper, [seen.reading], [seen.signals])
        risk, contradiction = float(logits.risk.sigmoid()), float(logits.contradiction.sigmoid())
        blame = np.zeros(len(setting.claim.words))
        blame[setting.spoken] = logits.words.cpu().double().sigmoid().numpy()
        if figures.wrong:
            risk, contradiction = max(risk, _CERTAIN), _CERTAIN
            blame = np.isin(range(len(blame)), list(figures.wrong)).astype(float)
        words = risk * (blame / blame.max()) ** _SPREAD
        return Score(
            risk,
            words.tolist(),
            self._evidence(seen, is_likely=risk < 0.5),
            contradiction,
            objection=figures.reason if figures.wrong else "",
            working="" if figures.wrong else figures.reason,
            likeness=_likeness(seen) if risk >= _DOUBTED_FROM else None,
        )

    def _evidence(self, seen: Observation, is_likely: bool) -> list[Span]:
        """The likeliest passage, then each that bears on words which those before it do not."""
        signs, premise = seen.passage_signals, seen.setting.premise
        if unknown := self._passage.keys() - signs.keys():
            raise CpmiError(f"the detector's weights name no known sign: {min(unknown)!r}")
        relevance = np.sum([weight * signs[name] for name, weight in self._passage.items()], axis=0)
        nearness = seen.reading.matches.mean(axis=1) * seen.signals["content"][:, None]
        source, cited = seen.setting.claim.source, list[int]()
        for place in np.argsort(-relevance, kind="stable"):
            block = source.sentences[source.passages[premise[place]].sentence].block
            # A row is cited with its header, which says nothing alone.
            if block and block.kind == "header":
                continue
            reached = nearness[:, cited].max(axis=1, initial=0)
            gain = np.maximum(nearness[:, place] - reached, 0).sum()
            is_related = signs["coverage"][place] or (is_likely and not cited)
            if is_related and (gain >= _LEAST_GAIN or not cited):
                cited.append(place)
        return list(dict.fromkeys(source.as_evidence(premise[place]) for place in cited))


def _likeness(seen: Observation) -> Likeness:
    setting, read = seen.setting, seen.reading.cosines
    cosines = np.zeros((len(read), len(setting.claim.words), read.shape[2]), read.dtype)
    cosines[:, setting.spoken] = read
    said = [setting.claim.source.passages[index].said for index in setting.premise]
    return aligned(said, list(setting.prompt.passages), cosines)
