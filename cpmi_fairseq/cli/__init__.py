"""The `cpmi` command.

Each verb is a module with `add_arguments(parser)` and `run(args)`, which may return an exit
status. A verb imports torch and other heavy libraries inside `run`, so that --help and usage
errors answer at once.
"""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from cpmi_fairseq.cli.messages import STANDARD_OUTPUT, tell
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.version import VERSION

VERBS = {
    "summarize": "summarize documents, and check every sentence",
    "score": "give the per-token scores of existing summaries",
    "convert": "turn a Hugging Face BART or GPT-2 model into a fairseq checkpoint",
    "prepare": "turn a corpus into tokenized training files",
    "export": "turn a trained checkpoint into a model folder with its tokenizer",
    "collect": "join the traces of fairseq-generate with their documents, in input order",
    "detect": "say whether each sentence of a summary is supported, with the evidence",
    "repair": "correct, replace or remove the unsupported sentences of any summaries",
    "evaluate": "compare result files by ROUGE, BERTScore and faithfulness",
    "report": "make the paper's token-level tables and plots",
    "tune": "search for the best lambda and tau on a validation file",
    "view": "write an HTML page in which to check and sign off summaries",
    "serve": "check, repair and summarize over HTTP",
}
BAD_INPUT = 2
INTERRUPTED = 130
BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CpmiError(f"{message} (see {self.prog} --help)")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="cpmi", description="Summarize with CPMI decoding, and measure it.")
    parser.add_argument("--version", action="version", version=f"cpmi-fairseq {VERSION}")
    verbs = parser.add_subparsers(metavar="COMMAND", required=True)
    for verb, purpose in VERBS.items():
        verb_parser = verbs.add_parser(verb, help=purpose, description=purpose)
        if verb in argv[:1]:
            module = importlib.import_module(f"{__name__}.{verb}")
            module.add_arguments(verb_parser)
            verb_parser.set_defaults(run=module.run)
    return parser.parse_args(argv)


def _fail(message: str) -> int:
    tell(f"error: {message}")
    return BAD_INPUT


def _drop_unwritten_output() -> None:
    """Otherwise Python reports the closed pipe or the full disk again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _collect_garbage_seldom() -> None:
    """Importing torch makes a million objects, and scanning them takes a second in all."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours, and not a caller's.
        _collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are UTF-8 in any locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        return args.run(args) or 0
    except CpmiError as error:
        return _fail(str(error))
    except BrokenPipeError:
        _drop_unwritten_output()
        return BROKEN_PIPE
    except OSError as error:
        if error.filename == STANDARD_OUTPUT:
            _drop_unwritten_output()
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
