"""Runs that are killed, repeated, or shared between workers."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cpmi_fairseq.files.results import read_results
from tests.tiny_models import sentences


@pytest.fixture
def articles(write_jsonl):
    return write_jsonl({"document": text} for text in sentences(6))


def test_a_cut_file_is_continued_and_its_records_kept(summarize, articles, tmp_path):
    output = tmp_path / "out.jsonl"
    summarize(articles, "-o", output, "--batch-size", 1)
    whole = output.read_bytes()
    output.write_bytes(b"".join(whole.splitlines(keepends=True)[:3])[:-40])
    assert "4 documents" in summarize(articles, "-o", output, "--batch-size", 1).err
    assert output.read_bytes() == whole
    assert "nothing left" in summarize(articles, "-o", output).err


@pytest.mark.parametrize("change", [("--lambda", 0.3), ("--beam", 2), ("--precision", "int8")])
def test_settings_are_never_mixed(summarize, articles, tmp_path, change):
    output = tmp_path / "out.jsonl"
    summarize(articles, "-o", output)
    before = output.read_bytes()
    done = summarize(articles, "-o", output, *change)
    assert done.code == 2 and f"was made with {change[0][2:]}" in done.err
    assert output.read_bytes() == before


def test_other_input_and_other_files_are_left_alone(summarize, articles, write_jsonl, tmp_path):
    summarize(articles, "-o", tmp_path / "out.jsonl")
    other = write_jsonl(({"document": text} for text in sentences(6, seed=1)), "other.jsonl")
    before = other.read_bytes()
    assert "another document" in summarize(other, "-o", tmp_path / "out.jsonl").err
    assert "not a result record" in summarize(articles, "-o", other).err
    assert "may not be the input" in summarize(other, "-o", other).err
    assert other.read_bytes() == before


def test_text_output_is_what_is_printed_and_is_made_once(run_cpmi, models, articles, tmp_path):
    assert run_cpmi("summarize", articles, *models, "-o", tmp_path / "out.txt").code == 0
    printed = run_cpmi("summarize", articles, *models).out
    assert (tmp_path / "out.txt").read_bytes().decode() == printed
    assert [path.name for path in tmp_path.glob("out*")] == ["out.txt"]
    again = run_cpmi("summarize", articles, *models, "-o", tmp_path / "out.txt")
    assert (again.code, again.err) == (0, "nothing left to do\n")


def test_two_workers_match_one_and_survive_a_kill(summarize, models, write_jsonl, tmp_path):
    articles = write_jsonl({"document": text} for text in sentences(120))
    output, parts = tmp_path / "out.jsonl", tmp_path / "out.jsonl.parts"
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2]
    launch += ["--local-addr", "127.0.0.1", "-m", "cpmi_fairseq", "summarize", articles, *models]
    command = [*map(str, launch), "--batch-size", "1", "-o", str(output)]

    def finished():
        lines = (line for part in parts.glob("*") for line in part.read_bytes().splitlines(True))
        return {line for line in lines if line.endswith(b"\n")}

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as launcher:
        while len(finished()) < 4:
            assert launcher.poll() is None
            time.sleep(0.01)
        workers = subprocess.check_output(["pgrep", "-P", str(launcher.pid)]).split()
        os.kill(int(workers[-1]), signal.SIGKILL)
    kept = finished()
    assert launcher.returncode != 0 and len(kept) < 120

    again = subprocess.run(command, capture_output=True, text=True, check=True)
    closing = [line for line in again.stderr.splitlines() if " documents in " in line]
    assert sum(int(line.split(": ")[1].split()[0]) for line in closing) == 120 - len(kept)
    assert kept <= set(output.read_bytes().splitlines(keepends=True))
    assert not Path(parts).exists()
    alone = summarize(articles).records
    assert [record.tokens for record in read_results(output)] == [each["tokens"] for each in alone]
