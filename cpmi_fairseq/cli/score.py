"""`cpmi score`: the per-token scores of summaries that already exist."""

import argparse

from cpmi_fairseq.cli.records_run import RecordsRun, add_run_options
from cpmi_fairseq.core.records import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, "jsonl", needs_summary=True)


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
