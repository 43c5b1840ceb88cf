"""The runner, on a job that needs no model and has a record type of its own."""

import argparse
import csv
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from cpmi_fairseq import CpmiError, Record, Settings
from cpmi_fairseq.cli.records_run import RecordsRun
from cpmi_fairseq.cli.runner import Job, add_job_options, run_job
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.files.record_kinds import RecordKind

ECHO = Format("cpmi-echo", 1)


@dataclass
class Echo:
    text: str

    def to_json(self):
        return ECHO.stamp(vars(self))


class EchoJob(Job):
    kind = RecordKind(
        ECHO,
        lambda stored, place: Echo(stored["text"]),
        lambda record, document, _: None if record.text == document.text else "is another's",
    )
    stop_at = None

    def load(self):
        self.seen = []

    def process(self, documents):
        for document in documents:
            if document.text == self.stop_at:
                raise KeyboardInterrupt
            self.seen.append(document.text)
            yield Echo(document.text)

    def count(self, record):
        return {"letters": len(record.text)}

    def remarks(self, tally, seconds):
        return []

    def as_text(self, record):
        return record.text + "\n"

    def as_row(self, record, document):
        return {"id": document.id, "text": record.text, "score": -1.5, "notes": ["=a", "b"]}


@pytest.fixture
def job(write_jsonl):
    def make(texts, *flags):
        parser = argparse.ArgumentParser()
        add_job_options(parser, "jsonl")
        source = write_jsonl({"text": text} for text in texts)
        return EchoJob(parser.parse_args([str(source), *map(str, flags)]))

    return make


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_table_is_resumed_and_the_tally_covers_both_runs(job, tmp_path):
    texts, output = ["one", 'two, "2"\nlines', "café"], tmp_path / "results.csv"
    first, second = job(texts, "-o", output), job(texts, "-o", output)
    first.stop_at = texts[2]
    with pytest.raises(KeyboardInterrupt):
        run_job(first)
    assert not output.exists()
    assert run_job(second) == {"documents": 3, "letters": len("".join(texts))}
    assert second.seen == texts[2:]
    assert [row["text"] for row in table(output)] == texts
    assert output.read_bytes().startswith(b"\xef\xbb\xbfid,text,")


def test_no_cell_is_a_formula_and_numbers_stay_numbers(job, tmp_path):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)"]
    run_job(job(texts, "-o", tmp_path / "a.csv"))
    rows = table(tmp_path / "a.csv")
    assert [row["text"] for row in rows] == [f"'{text}" for text in texts]
    assert (rows[0]["score"], rows[0]["notes"]) == ("-1.5", "'=a\nb")


def test_a_table_with_someones_notes_is_not_overwritten(job, tmp_path):
    output = tmp_path / "a.csv"
    run_job(job(["one"], "-o", output))
    run_job(job(["one", "two"], "-o", output))
    output.write_bytes(noted := output.read_bytes().replace(b"two", b"two (checked)"))
    with pytest.raises(CpmiError, match="was changed after it was written"):
        run_job(job(["one", "two"], "-o", output))
    assert output.read_bytes() == noted


@pytest.mark.parametrize("form", ["text", "csv"])
def test_escapes_are_shown_as_text(job, capsys, form):
    run_job(job(["\x1b[31mred\x9b"], "--format", form))
    assert "␛[31mred\\x9b" in capsys.readouterr().out


def test_the_closing_line_counts_unfinished_summaries_and_warnings(job, capsys):
    class Canned(RecordsRun):
        def load(self):
            self.summarizer = SimpleNamespace(settings=Settings(verify=True))

        def process(self, documents):
            for each in documents:
                warnings = ["One.", "Two."] * (each.text == "b")
                yield Record(each.id, "", document=each.text, unfinished=True, warnings=warnings)

    run_job(Canned(job("ab").args, scoring=False, as_text=lambda _: ""))
    assert capsys.readouterr().err.endswith(", 2 unfinished, 1 with warnings\n")
