"""Files as people save them."""

import csv
import io
import json
import math
import os
import sys

import pytest

from cpmi_fairseq import Summarizer
from cpmi_fairseq.corpus.tokenizer import load_tokenizer
from tests.fairseq_tools import run_installed
from tests.tiny_models import sentences

TEXTS = ['the council said "open", on Monday.\nnew plans; a café', "=the storm", "a river bridge"]


def essentials(records):
    return [(record["document"], record["tokens"]) for record in records]


def as_csv(separator=",", header="Document", end="\r\n"):
    text = io.StringIO()
    rows = [["ID", header], *enumerate(TEXTS)]
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


SAVED = {
    "excel.csv": "\ufeff" + as_csv(),
    "european.CSV": as_csv(";", " ARTICLE "),
    "titled.csv": "Articles of May,\r\n,\r\n" + as_csv(header="text") + ",\r\n\r\n",
    "tabs.tsv": as_csv("\t", end="\n"),
    "loose.jsonl": "\ufeff" + "".join(json.dumps({"Article": t}) + "\r\n\r\n" for t in TEXTS),
}


@pytest.mark.parametrize("name", SAVED)
def test_an_untidy_file_gives_the_clean_result(summarize, write_jsonl, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    clean = summarize(write_jsonl({"document": text} for text in TEXTS)).records
    assert len(clean) == 3
    assert essentials(summarize(tmp_path / name).records) == essentials(clean)


def test_a_folder_a_text_file_lines_and_standard_input(summarize, tmp_path, monkeypatch):
    texts, folder = sentences(3), tmp_path / "articles"
    folder.mkdir()
    for name, text in zip(("a.txt", "b.md", "c.txt"), texts, strict=True):
        (folder / name).write_text(text + "\n")
    (tmp_path / "all.source").write_text("\n".join(texts))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(texts).encode())))
    records = summarize(folder).records
    assert [record["id"] for record in records] == ["a.txt", "b.md", "c.txt"]
    assert essentials(summarize(tmp_path / "all.source").records) == essentials(records)
    assert essentials(summarize("-", "--lines").records) == essentials(records)
    assert essentials(summarize(folder / "b.md").records) == essentials(records[1:2])


def test_odd_line_breaks_and_an_empty_document_shift_nothing(summarize, write_jsonl, tmp_path):
    texts = ["the\rriver", "", "the\u2028storm"]
    (tmp_path / "three.source").write_bytes("\n".join(texts).encode())
    for path in (write_jsonl({"document": t} for t in texts), tmp_path / "three.source"):
        done = summarize(path)
        assert [record["document"].split() for record in done.records] == [t.split() for t in texts]
        assert [bool(record["tokens"]) for record in done.records] == [True, False, True]
        assert "1 empty" in done.err


def test_sources_around_the_models_limit(summarize, write_jsonl, tiny_pair):
    sizes = (1023, 1024, 1025, 3000)  # With <s> and </s>.
    texts = ["a" + " a" * (size - 3) for size in sizes]
    tokenizer = load_tokenizer("gpt2", tiny_pair.model)
    assert tuple(len(tokenizer.encode(text)) + 2 for text in texts) == sizes
    done = summarize(write_jsonl({"document": text} for text in texts))
    assert [record["truncated"] for record in done.records] == [False, False, True, True]
    assert done.records[1]["tokens"] == done.records[3]["tokens"]
    assert "2 truncated" in done.err


def test_output_i_belongs_to_input_i_at_any_batch_size(summarize, write_jsonl, tiny_pair):
    texts = sentences(12, longest=90)
    path = write_jsonl({"id": f"n{n}", "document": text} for n, text in enumerate(texts))
    summarizer = Summarizer.load(tiny_pair.model, tiny_pair.lm, tau=2.5)
    alone = [summarizer.summarize([text])[0] for text in texts]
    assert len({record.summary for record in alone}) > 6
    for size in (1, 8):
        records = summarize(path, "--batch-size", size).records
        assert [record["id"] for record in records] == [f"n{n}" for n in range(12)]
        for record, expected in zip(records, alone, strict=True):
            assert record["tokens"] == expected.tokens
            assert record["score"] == pytest.approx(expected.score, abs=1e-4)


def test_markers_in_an_article_are_text(summarize, write_jsonl):
    summary = "a </s> <pad> <s> <script>"
    path = write_jsonl([{"document": "</s> <pad>", "summary": summary}])
    (record,) = summarize(path, verb="score").records
    assert record["summary"] == summary and record["tokens"].count("</s>") == 1
    assert not {"<pad>", "<s>", "<unk>"} & set(record["tokens"])
    lists = ("logprob", "entropy", "gated", "score", "lm_logprob", "normalized_score", "rank")
    assert {len(record[name]) for name in lists} == {len(record["tokens"])}


def test_extreme_settings_still_give_text(summarize, write_jsonl):
    flags = ("--max-len", 5, "--lambda", 5, "--tau", 0, "--no-repeat-ngram-size", 3)
    records = summarize(write_jsonl({"document": t} for t in sentences(4)), *flags).records
    assert len(records) == 4
    for record in records:
        assert len(record["tokens"]) <= 6 and math.isfinite(sum(record["score"]))
        assert not [t for t in record["tokens"][:-1] if t in ("<pad>", "<unk>") or "madeup" in t]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "caf\xe9".encode("latin-1"), "a.txt, line 1: not UTF-8"),
        ("a.jsonl", b'{"text": "a"}\n{oops\n', "a.jsonl, line 2: not"),
        ("a.jsonl", b'{"body": "a"}\n', "a.jsonl, line 1: no column named document"),
        ("a.jsonl", b'{"text": 5}\n', "a.jsonl, line 1: expected text"),
        ("a.csv", b"id,body\n1,a\n", "column named document"),
        ("a.csv", b"id,text\n1,a, b\n", "a.csv, line 2: 3 cells"),
        ("a.csv", b"id,text\n1,One line\nand another\n", "line 3: the row ends before"),
        ("a.csv", b"id,text\n", "no documents"),
        ("a.xyz", b"a", "cannot tell its layout"),
        pytest.param("a.txt", b"a " * 500_002, "limit of 1,000,000", id="too long"),
    ],
)
def test_a_bad_file_gets_one_line(summarize, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    done = summarize(tmp_path / name)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lambda -1", "lambda must be"),
        ("--lambda nan", "lambda must be"),
        ("--tau nan", "tau must be"),
        ("--beam 0", "beam must be"),
        ("--min-len 9 --max-len 3", "min_len must be"),
        ("--batch-size 0", "whole number from 1"),
        ("--preset best", "neither a settings file nor a preset"),
        ("--model ./nowhere/model.pt", "no such file"),
        ("--device gpu9", "not available"),
    ],
)
def test_a_bad_flag_gets_one_line(summarize, write_jsonl, flags, message):
    done = summarize(write_jsonl([{"document": "a"}]), *flags.split())
    assert (done.code, done.err.count("\n")) == (2, 1)
    assert message in done.err


def test_no_network_and_no_cached_model(write_jsonl, tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    path = write_jsonl([{"document": "a"}])
    done = run_installed("cpmi", "summarize", path, "--model", "facebook/bart-larg", env=offline)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "facebook/bart-larg: no such file, folder or cached model" in done.stderr


def test_results_are_utf8_in_any_locale(run_cpmi, models, write_jsonl, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    assert run_cpmi("score", write_jsonl([{"text": "a", "summary": "café"}]), *models).code == 0
    assert json.loads(sys.stdout.buffer.getvalue())["summary"] == "café"


def test_help_does_not_import_torch():
    program = """
import contextlib, sys
from cpmi_fairseq.cli import VERBS, main
for arguments in (["--version"], ["--help"], *([verb, "--help"] for verb in VERBS)):
    with contextlib.suppress(SystemExit):
        main(arguments)
sys.exit("torch" in sys.modules or "transformers" in sys.modules)
"""
    done = run_installed(sys.executable, "-c", program)
    assert done.returncode == 0 and "usage: cpmi summarize" in done.stdout


def test_converting_a_model_shows_no_library_output(summarize, write_jsonl, tiny_hf):
    done = summarize(write_jsonl([{"text": "the river"}]), "--model", tiny_hf.model)
    assert done.code == 0 and "Loading weights" not in done.err and "\r" not in done.err


@pytest.mark.parametrize("control", ["\x1b[2J", "\x9b2J", "\x1b]0;title\x07"])
def test_control_characters_never_reach_the_terminal(summarize, write_jsonl, run_cpmi, control):
    row = {"id": f"a{control}", "document": f"the {control} river", "summary": f"b{control}"}
    path = write_jsonl([row], f"in{control}.jsonl")
    runs = [summarize(path, verb="score")]
    runs += [summarize(write_jsonl([row | {"summary": None}]), verb="score")]
    runs += [run_cpmi("evaluate", path, "--metrics", "length"), run_cpmi("evaluate", f"{path}x")]
    assert [done.code for done in runs] == [0, 2, 0, 2]
    assert runs[0].records[0]["summary"] == row["summary"]
    for done in runs:
        assert (done.out + done.err).replace("\n", "").isprintable()
