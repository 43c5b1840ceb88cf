"""Taking out the reasoning of a model that thinks although its prompt has closed the thought."""

from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.decoding.samples import Hypothesis
from cpmi_fairseq.decoding.scorer import CpmiScorer


def drop_reasoning(scorer: CpmiScorer, request: Request, ranked: list[Hypothesis]) -> None:
    """Leave each hypothesis its prefix and its answer. Those with no answer go last, unfinished."""
    models = scorer.models
    answered: list[Hypothesis] = []
    unanswered: list[Hypothesis] = []
    for hypothesis in ranked:
        written = hypothesis["tokens"].tolist()[len(models.forced) + len(request.prefix) : -1]
        answer = models.answer_in(written, request.source.text)
        if answer is None:
            answered.append(hypothesis)
            continue
        rescored = scorer.as_generated(request.source, [*request.prefix, *answer])
        rescored["unfinished"] = hypothesis["unfinished"] or not answer
        (answered if answer else unanswered).append(rescored)
    ranked[:] = [*answered, *unanswered]
