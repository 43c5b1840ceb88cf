"""`cpmi tune`: search λ and τ on a validation file."""

import argparse
import itertools
import math
import sys
from pathlib import Path

from cpmi_fairseq.analysis.table import STYLES
from cpmi_fairseq.cli.input_options import add_input_options, open_input
from cpmi_fairseq.cli.messages import print_result
from cpmi_fairseq.cli.metric_options import (
    add_metric_options,
    metric_cache,
    metric_options,
)
from cpmi_fairseq.cli.model_options import (
    add_batch_size,
    add_model_options,
    asked_settings,
    load_summarizer,
    typed_settings,
)
from cpmi_fairseq.cli.number_types import at_least
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import FIELDS
from cpmi_fairseq.corpus.labels import LabelledText, read_word_labels
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.rouge import ROUGE_L
from cpmi_fairseq.metrics.statistics import DEFAULT_SEED
from cpmi_fairseq.tuning.goals import Goal, MostFaithful, Paper
from cpmi_fairseq.tuning.space import DEFAULT_TRIALS, Choice, Space, parse_dimension
from cpmi_fairseq.tuning.trial import Trial


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help="validation documents, with references under `summary`")
    add_input_options(parser)
    add("--limit", type=at_least(1), metavar="N", help="use only the first N documents")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help="for settings.json, the plots and each trial's summaries; run again to resume",
    )
    add("--format", choices=STYLES, default="text", help="of the printed table of trials")

    add = parser.add_argument_group("objective").add_argument
    add(
        "--objective",
        choices=("faithful", "paper"),
        help="faithful: the most faithful setting within a loss of ROUGE-L; paper: ROUGE-L "
        "against the score of initial hallucinated tokens (default: paper if there are --labels)",
    )
    add(
        "--faithfulness",
        choices=("factscore", "consistency", "names"),
        default="factscore",
        help="faithful: the metric to improve (default: %(default)s)",
    )
    add(
        "--max-rouge-loss",
        type=_not_negative,
        default=0.01,
        metavar="X",
        help="faithful: how far ROUGE-L, from 0 to 1, may fall (default: %(default)s)",
    )
    add(
        "--labels",
        type=Path,
        metavar="FILE",
        help="paper: the references' hallucinated words, as spans, word labels or detections",
    )
    add(
        "--rouge-weight",
        type=_not_negative,
        default=3.0,
        metavar="X",
        help="paper: the weight of ROUGE-L (default: %(default)s)",
    )

    add = parser.add_argument_group(
        "search", "A setting given as a flag is held fixed."
    ).add_argument
    add(
        "--search",
        action="append",
        default=[],
        metavar="NAME=VALUES",
        help="a range (lambda=0.05:0.3) or a list (tau=0,2,3.5) for any setting; repeatable",
    )
    add(
        "--trials",
        type=at_least(1),
        metavar="N",
        help=f"default: {DEFAULT_TRIALS}, or the whole grid if there are only lists",
    )
    add("--seed", type=at_least(0), default=DEFAULT_SEED, help="default: %(default)s")
    add_model_options(parser, (name for name in FIELDS if name != "review_above"))
    add_batch_size(parser)
    add_metric_options(parser)


def run(args: argparse.Namespace) -> None:
    objective, space = _objective(args), _space(args)
    documents = _documents(args)
    labels = _labels(args.labels, documents) if args.labels else None

    from cpmi_fairseq.tuning.job import SETTINGS_FILE, TuningJob, claim_outputs
    from cpmi_fairseq.tuning.outcome import spelt, trials_table

    claim_outputs(args.output)

    def report(trial: Trial) -> None:
        figures = (f"{each.label} {trial.mean(each):.4f}" for each in (ROUGE_L, objective.measure))
        print(f"{spelt(trial, space)}: {', '.join(figures)}", file=sys.stderr)

    job = TuningJob(
        documents=documents,
        input_name=Path(args.input).name,
        folder=args.output,
        objective=objective,
        labels=labels,
        space=space,
        trials=args.trials,
        seed=args.seed,
        metric_options=metric_options(args),
        cache=metric_cache(args),
        batch_size=args.batch_size,
    )
    tuning = job.run(load_summarizer(args, exact=True), report)
    print_result(trials_table(tuning).render(args.format))
    print(f"wrote {args.output / SETTINGS_FILE}; pass it to --preset", file=sys.stderr)


def _objective(args: argparse.Namespace) -> Goal:
    if args.objective and (args.objective == "paper") != bool(args.labels):
        raise CpmiError("--objective paper needs --labels, and no other objective reads them")
    if args.labels:
        return Paper(args.rouge_weight)
    if args.max_rouge_loss > 1:
        raise CpmiError("--max-rouge-loss is on ROUGE-L's scale of 0 to 1: one point is 0.01")
    return MostFaithful(METRICS[args.faithfulness].measures[0], args.max_rouge_loss)


def _space(args: argparse.Namespace) -> Space:
    asked_settings(args)
    flags = typed_settings(args)
    space = dict(map(parse_dimension, args.search))
    for name in space:
        if name in flags:
            raise CpmiError(f"{name} is both searched and fixed by its flag; drop one of the two")
    held: Space = {name: Choice((flags[name],)) for name in ("lambda", "tau") if name in flags}
    return {**held, **space}


def _documents(args: argparse.Namespace) -> list[Document]:
    with open_input(args) as source:
        documents = list(itertools.islice(source, args.limit))
    if not any(document.text for document in documents):
        raise CpmiError(f"{source.name}: holds no documents")
    for document in documents:
        if document.summary is None:
            raise CpmiError(
                f'{source.name}: document {document.id} has no "summary", which ROUGE-L needs'
            )
    return documents


def _labels(path: Path, documents: list[Document]) -> dict[str, LabelledText]:
    labels = read_word_labels(path)
    labelled = sum(document.id in labels for document in documents)
    if not labelled:
        raise CpmiError(f"{path}: has none of the documents' ids, such as {documents[0].id!r}")
    if labelled < len(documents):
        print(
            f"cpmi: warning: {path} labels {labelled:,} of {len(documents):,} references; "
            "the others count for ROUGE-L alone",
            file=sys.stderr,
        )
    return labels


def _not_negative(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number from 0, not {text!r}")
