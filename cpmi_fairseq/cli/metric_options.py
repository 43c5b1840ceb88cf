"""The options that `evaluate` and `tune` share."""

import argparse
from pathlib import Path

from cpmi_fairseq.checkpoints.cache import cache_root
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.metric import MetricOptions


def add_metric_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("metric models")
    group.add_argument(
        "--judge", metavar="MODEL", help="the sequence classifier behind consistency"
    )
    group.add_argument(
        "--judge-label", metavar="LABEL", help="its class for consistent, if its names do not tell"
    )
    group.add_argument(
        "--judge-summary-first", action="store_true", help="it reads the summary, then the source"
    )
    group.add_argument(
        "--judge-cut",
        action="store_true",
        help="run FactCC as its authors did, on the first 512 tokens and not the whole source",
    )
    group.add_argument(
        "--detector", metavar="NAME", help="factscore's detector, as for `cpmi detect`"
    )
    caching = group.add_mutually_exclusive_group()
    caching.add_argument(
        "--cache",
        type=Path,
        metavar="DIR",
        help="where the models' values per summary are kept (default: the user's cache folder)",
    )
    caching.add_argument("--no-cache", action="store_true", help="neither read nor keep them")


def metric_options(args: argparse.Namespace) -> MetricOptions:
    if args.judge_cut and (not args.judge or args.judge_label or args.judge_summary_first):
        raise CpmiError("--judge-cut needs --judge with FactCC's folder, and no other judge flag")
    return MetricOptions(
        judge=args.judge,
        judge_label=args.judge_label,
        judge_summary_first=args.judge_summary_first,
        judge_cut=args.judge_cut,
        detector=args.detector,
        precision=args.precision,
        device=args.device,
    )


def metric_cache(args: argparse.Namespace) -> TallyCache | None:
    return None if args.no_cache else TallyCache(args.cache or cache_root())
