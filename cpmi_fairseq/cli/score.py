"""`cpmi score`: the per-token scores of summaries that already exist."""

import argparse

from cpmi_fairseq.cli.model_options import add_model_options
from cpmi_fairseq.cli.records_run import RecordsRun, add_gated_share
from cpmi_fairseq.cli.runner import add_job_options
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import SCORING, fields_in


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser, "jsonl", needs_summary=True)
    add_model_options(parser, fields_in(*SCORING))
    add_gated_share(parser)


def run(args: argparse.Namespace) -> None:
    RecordsRun(args, scoring=True, as_text=_table).run()


def _table(record: Record) -> str:
    lines = [f"# {record.id!r}", f"{'token':<20} logprob  entropy  gated    score    rank"]
    columns = (record.tokens, record.logprob, record.entropy, record.gated, record.score)
    for token, logprob, entropy, gated, score, rank in zip(
        *columns, record.rank or [], strict=True
    ):
        gate = "yes" if gated else "no"
        lines.append(f"{token:<20}{logprob:8.3f} {entropy:8.3f} {gate:>6} {score:8.3f} {rank:7d}")
    return "\n".join(lines) + "\n\n"
