"""`cpmi serve`: checking, repairing and summarizing over HTTP."""

import argparse
import gc
import os
import signal
from importlib.util import find_spec

from cpmi_fairseq.cli.messages import tell
from cpmi_fairseq.cli.model_options import (
    add_base_url,
    add_model_options,
    asked_settings,
    load_summarizer,
)
from cpmi_fairseq.cli.number_types import at_least
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import FIELDS
from cpmi_fairseq.detection.detector import check_threshold
from cpmi_fairseq.serving.models import Models, warm_up

_HIGHEST_PORT = 65_535
_OF_THE_REPAIRER = ("max_risk", "mend_tries")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--host",
        default="127.0.0.1",
        help="any but loopback needs a token in CPMI_SERVE_TOKEN (default: %(default)s)",
    )
    add(
        "--port",
        type=at_least(0),
        default=8750,
        metavar="N",
        help="0 takes any free port (default: %(default)s)",
    )
    add("--detector", metavar="NAME", help="as for `cpmi detect`")
    add("--threshold", type=float, help="unsupported from this risk (default: the detector's)")
    add_model_options(parser, FIELDS)
    add_base_url(parser)
    parser.set_defaults(model=None)


def run(args: argparse.Namespace) -> None:
    _check(args)
    from cpmi_fairseq.serving.access import TOKEN_VARIABLE, Access
    from cpmi_fairseq.serving.batcher import Batcher
    from cpmi_fairseq.serving.server import Server, listen, url_of

    access = Access(args.host, os.environ.get(TOKEN_VARIABLE, ""))
    # Before loading, so that a port in use shows at once.
    with listen(args.host, args.port) as listener:
        server = Server(load_models(args), Batcher(), access)
        gc.freeze()  # The collection after each batch then passes over the models.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        tell(f"serving on {url_of(listener)}")
        server.serve_on(listener)


def load_models(args: argparse.Namespace) -> Models:
    from cpmi_fairseq.metrics.checkers.loading import load_checker

    detector = load_checker(args.detector, device=args.device, threshold=args.threshold)
    warm_up(detector)
    summarizer = load_summarizer(args, detector=detector) if args.model else None
    given = {name: value for name in _OF_THE_REPAIRER if (value := getattr(args, name)) is not None}
    return Models(detector, summarizer, given)


def _check(args: argparse.Namespace) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise CpmiError("`cpmi serve` needs the extra `serve`; run `scripts/setup.sh serve`")
    if args.port > _HIGHEST_PORT:
        raise CpmiError(f"--port must be at most {_HIGHEST_PORT}, not {args.port}")
    check_threshold(args.threshold)
    asked_settings(args)
    if not args.model:
        _refuse_summarizer_flags(args)


def _refuse_summarizer_flags(args: argparse.Namespace) -> None:
    flags = argparse.ArgumentParser()
    add_model_options(flags, FIELDS)
    for name, default in vars(flags.parse_args([])).items():
        if name not in ("model", "device", *_OF_THE_REPAIRER) and getattr(args, name) != default:
            raise CpmiError(f"--{name.rstrip('_').replace('_', '-')} needs --model")
