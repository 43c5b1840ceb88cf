"""16 clients against `cpmi serve`: lost requests, memory, and throughput beside `cpmi detect`.

The two take turns on the same summaries, a round at a time, and loading is timed for neither.
"""

import argparse
import gc
import io
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest import mock

import httpx

from cpmi_fairseq import Detector, cli
from cpmi_fairseq.cli.number_types import at_least
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.results import json_line
from cpmi_fairseq.serving.access import TOKEN_VARIABLE
from cpmi_fairseq.serving.models import warm_up

CLIENTS, TIME_OUT_SECONDS = 16, 600

Row = dict[str, Any]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="documents with their summaries")
    parser.add_argument("--summaries", type=at_least(1), default=128)
    parser.add_argument("--rounds", type=at_least(1), default=4)
    parser.add_argument("--detector", default="accurate")
    args = parser.parse_args()
    # One summary of each document, so that nothing prepared is used twice.
    distinct = list({each.text: each for each in DocumentFile(args.input)}.values())
    if not args.rounds <= args.summaries <= len(distinct):
        parser.error(f"--summaries must be from --rounds to the input's {len(distinct)} documents")
    chosen = random.Random(0).sample(distinct, args.summaries)
    rows = [{"document": each.text, "summary": each.summary} for each in chosen]
    warm_up(detector := Detector.load(args.detector))
    gc.freeze()  # The command's own process seldom collects, and this one would.
    command_total = server_total = 0.0
    faults = 0
    with running_server(args.detector) as (client, pid):
        print(f"The server holds {resident_mib(pid)} MiB after loading.\n")
        print("| Round | Summaries | Command, s | Server, s | Lost | Differ | Server, MiB |")
        for turn in range(args.rounds):
            share = rows[turn :: args.rounds]
            command_seconds, written = by_command(share, detector)
            server_seconds, answers = by_server(share, client)
            lost = answers.count(None)
            differ = sum(
                answer is not None and answer != record | {"id": "0", "index": 0}
                for answer, record in zip(answers, written, strict=True)
            )
            times = f"{command_seconds:.1f}", f"{server_seconds:.1f}"
            cells = turn + 1, len(share), *times, lost, differ, resident_mib(pid)
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            command_total += command_seconds
            server_total += server_seconds
            faults += lost + differ
    print(f"\nThe server's throughput is {command_total / server_total:.2f} times the command's.")
    return int(faults > 0)


def by_command(rows: list[Row], detector: Detector) -> tuple[float, list[Row]]:
    """The command runs in this process, so that it can be handed a loaded detector."""
    with (
        tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".jsonl") as file,
        mock.patch.object(Detector, "load", return_value=detector),
        redirect_stdout(io.StringIO()) as output,
        redirect_stderr(io.StringIO()) as messages,
    ):
        file.writelines(map(json_line, rows))
        file.flush()
        started = time.perf_counter()
        if cli.main(["detect", file.name]):
            sys.exit(messages.getvalue())
        seconds = time.perf_counter() - started
    return seconds, list(map(json.loads, io.StringIO(output.getvalue())))


def by_server(rows: list[Row], client: httpx.Client) -> tuple[float, list[Row | None]]:
    """Each row is sent once. A request that was lost has None for its record."""

    def check(row: Row) -> Row | None:
        try:
            return client.post("/v1/check", json=row).raise_for_status().json()
        except httpx.HTTPError:
            return None

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = list(clients.map(check, rows))
    return time.perf_counter() - started, answers


@contextmanager
def running_server(detector: str) -> Iterator[tuple[httpx.Client, int]]:
    """A client of a server of our own on loopback, and the server's process id."""
    command = [sys.executable, "-m", "cpmi_fairseq", "serve", "--port", "0", "--detector", detector]
    environment = os.environ | {TOKEN_VARIABLE: ""}
    with (
        ThreadPoolExecutor(1) as log,
        subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            for line in server.stderr:
                if line.startswith("cpmi: serving on "):
                    break
                sys.stderr.write(line)
            else:
                sys.exit("the server did not start")
            log.submit(sys.__stderr__.writelines, server.stderr)  # A full pipe would stall it.
            url = line.split()[-1]
            with httpx.Client(base_url=url, timeout=TIME_OUT_SECONDS, trust_env=False) as client:
                yield client, server.pid
        finally:
            server.kill()


def resident_mib(pid: int) -> int:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") >> 20


if __name__ == "__main__":
    sys.exit(main())
