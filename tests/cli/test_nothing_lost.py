"""Outputs are never erased, mislabelled or left with their sources beside them."""

import dataclasses
import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from cpmi_fairseq import CpmiError, Record
from cpmi_fairseq.cli.runner import run_job
from cpmi_fairseq.core.terminal import printable
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.journal import Journal, record_line
from cpmi_fairseq.files.outputs import claim
from tests.cli.test_runner import Echo, EchoJob, job, table  # noqa: F401

TEXTS = ["first source", "second source", "third source"]


@pytest.fixture
def run(job, tmp_path):  # noqa: F811
    def run_(name, *flags, texts=TEXTS, **attributes):
        made = job(texts, "-o", tmp_path / "out" / name, *flags)
        vars(made).update(attributes)
        made.tally = run_job(made)
        return made

    return run_


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stored(texts):
    return "".join(record_line(Echo(text), index) for index, text in enumerate(texts))


def without_line(number):
    return lambda old: b"".join(
        line for at, line in enumerate(old.splitlines(True), start=1) if at != number
    )


@pytest.mark.parametrize("texts", [TEXTS, [*TEXTS, "a fourth"]])
@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("a.txt", lambda old: old.replace(b"second", b"2nd")),
        ("a.txt", lambda old: old + b"My note."),
        ("a.txt", without_line(3)),
        ("a.csv", without_line(4)),
        ("a.jsonl", lambda old: old.replace(b"third", b"3rd").rstrip()),
        ("a.jsonl", lambda old: old.replace(b"third", b'"third"').rstrip()),
        ("a.jsonl", lambda old: old.rstrip() + b" ok"),
        ("a.jsonl", lambda old: old + b"My note."),
        ("a.jsonl", without_line(2)),
    ],
)
def test_an_edit_stays(run, out, name, edit, texts):
    run(name)
    (out / name).write_bytes(edit((out / name).read_bytes()))
    before = contents(out)
    with pytest.raises(CpmiError, match=name):
        run(name, texts=texts)
    assert contents(out) == before


def test_a_record_cut_at_any_byte_is_made_again(tmp_path):
    path = tmp_path / "a.jsonl"
    fields = {"score": [-1.5e-9, float("-inf")], "gated": [True, False], "settings": {"a": None}}
    line = record_line(Record("a", 'é "\\ \u202e 😀}', **fields), 0).encode()
    for size in range(len(line) - 1):
        path.write_bytes(line[:size])
        with Journal(path).appending(alone=True) as file:
            file.write(line)
        assert path.read_bytes() == line


def test_a_file_that_appears_during_the_run_stays_and_the_work_is_kept(run, out):
    with pytest.raises(CpmiError, match="already exists"):
        run("a.txt", keep=lambda *_: (out / "a.txt").write_text("Mine."))
    assert (out / "a.txt").read_text() == "Mine."
    (out / "a.txt").unlink()
    assert run("a.txt").seen == []
    assert (out / "a.txt").read_text().splitlines() == TEXTS


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_finished_run_leaves_no_source_and_may_be_repeated_or_extended(run, out, name, capsys):
    with pytest.raises(KeyboardInterrupt):
        run(name, stop_at=TEXTS[1])
    (out / f".{name}.123.partial").write_text(TEXTS[0])
    resumed = run(name)
    assert (resumed.first_stored, resumed.seen) == (Echo(TEXTS[0]), TEXTS[1:])
    before = contents(out)
    assert [each for each in before if b"source" in before[each]] == [name]

    again = run(name)
    assert (again.first_stored, again.seen, again.tally) == (None, [], resumed.tally)
    assert "nothing left" in capsys.readouterr().err and contents(out) == before
    for change in ({"texts": TEXTS[:2]}, {"texts": TEXTS[::-1]}, {"load": lambda: "other"}):
        with pytest.raises(CpmiError, match=r"other (documents|models)"):
            run(name, **change)
        assert contents(out) == before

    longer = [*TEXTS, "d", "e"]
    with pytest.raises(KeyboardInterrupt):
        run(name, texts=longer, stop_at="e")
    extended, at_once = run(name, texts=longer), run(f"whole-{name}", texts=longer)
    assert (extended.seen, extended.tally) == (["e"], at_once.tally)
    assert (out / name).read_bytes() == (out / f"whole-{name}").read_bytes()


def test_a_text_run_that_an_earlier_version_left_half_finished(run, out):
    (out / "a.txt.jsonl").write_text(stored(TEXTS)[:-20])
    assert run("a.txt").seen == TEXTS[2:]
    assert sorted(contents(out)) == [".a.txt.cpmi", "a.txt"]
    assert (out / "a.txt").read_text().splitlines() == TEXTS


@pytest.mark.parametrize("text", ["\n".join(TEXTS) + "\n", None])
def test_the_records_of_a_run_that_an_earlier_version_finished_stay(run, out, text):
    (out / "a.txt.jsonl").write_text(stored(TEXTS))
    if text:
        (out / "a.txt").write_text(text)
    assert run("a.txt").seen == run("a.txt").seen == []
    assert (out / "a.txt.jsonl").read_text() == stored(TEXTS)
    assert (out / "a.txt").read_text().splitlines() == TEXTS


def test_an_edited_text_of_an_earlier_version_stays(run, out):
    (out / "a.txt.jsonl").write_text(stored(TEXTS))
    (out / "a.txt").write_text("\n".join(TEXTS[:2]) + "\n")
    before = contents(out)
    with pytest.raises(CpmiError, match="was changed"):
        run("a.txt")
    assert contents(out) == before


@pytest.mark.parametrize(
    "arguments",
    [
        *("x.xlsx", "x.PDF", "x.html", "x.json", "x.tsv", "x.docx", "x.jsonl.gz", "x.parquet"),
        *("x.jsonl --format text", "x.txt --format csv", "x.csv --format jsonl"),
    ],
)
def test_a_name_never_gets_another_format(run, out, arguments):
    with pytest.raises(CpmiError, match=r"writes no .* file; end the name in"):
        run(*arguments.split())
    assert not contents(out)


def test_a_name_that_promises_nothing_takes_any_format(run, out):
    run("tau3.5")
    run("plain", "--format", "csv")
    assert (out / "tau3.5").read_text() == stored(TEXTS)
    assert [row["text"] for row in table(out / "plain")] == TEXTS


@pytest.mark.parametrize(("name", "readings"), [("a.jsonl", 2), ("a.txt", 2), ("a.csv", 3)])
def test_how_often_a_resumed_run_reads_its_input(run, out, monkeypatch, name, readings):
    with pytest.raises(KeyboardInterrupt):
        run(name, stop_at=TEXTS[1])
    calls, read = [], DocumentFile.__iter__
    monkeypatch.setattr(DocumentFile, "__iter__", lambda self: calls.append(1) or read(self))
    run(name)
    assert len(calls) == readings


def test_an_input_that_changes_during_the_run_is_not_passed_over(job, out):  # noqa: F811
    made = job(TEXTS, "-o", out / "a.csv")
    made.keep = lambda *_: job(TEXTS[::-1])
    with pytest.raises(CpmiError, match="changed during the run"):
        run_job(made)
    assert not (out / "a.csv").exists()


def test_the_first_stored_record_is_known_at_loading_and_an_objection_may_advise(job, out):  # noqa: F811
    (out / "a.jsonl").write_text(stored(TEXTS[:2]))
    made = job(TEXTS, "-o", out / "a.jsonl")
    made.load = lambda: made.first_stored.text
    made.kind = dataclasses.replace(EchoJob.kind, objection=lambda _, __, s: f"is {s}; do this")
    with pytest.raises(CpmiError, match=r"record 1 is first source; do this$"):
        run_job(made)


def test_a_refused_record_after_a_gap_stops_the_run_before_it_writes(run, out):
    (out / "a.jsonl.parts").mkdir()
    (out / "a.jsonl.parts" / "b.jsonl").write_text(record_line(Echo("another"), 1))
    with pytest.raises(CpmiError, match="record 2 is another's"):
        run("a.jsonl")
    assert [path.name for path in (out / "a.jsonl.parts").iterdir()] == ["b.jsonl"]


COMMANDS = {
    "page.html": "view results.jsonl --no-detector",
    "table.txt": "evaluate results.jsonl --metrics length",
    "joined.jsonl": "collect results.jsonl --input results.jsonl",
}


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record = Record("a", "The bridge closed.", document="The old bridge closed today.")
    Path("results.jsonl").write_text(record_line(record))


@pytest.mark.parametrize(("name", "command"), COMMANDS.items())
def test_a_command_replaces_only_its_own_unchanged_file(run_cpmi, results, name, command):
    def outcome(path):
        done = run_cpmi(*command.split(), "-o", path)
        assert done.code == 0 or (done.code == 2 and done.err.count("\n") == 1)
        return done.err if done.code else "written"

    assert outcome(name) == "written"
    Path(name).chmod(0o600)
    assert outcome(name) == "written" and Path(name).stat().st_mode & 0o777 == 0o600
    Path(name).write_bytes(edited := Path(name).read_bytes() + b"My note.")
    assert "was changed" in outcome(name) and Path(name).read_bytes() == edited

    Path(f"mine-{name}").write_text("Mine.")
    claim(Path(f"other-{name}"), "another command").write(["Mine."])
    for path in (Path(f"mine-{name}"), Path(f"other-{name}")):
        assert "already exists" in outcome(path) and path.read_text() == "Mine."
    assert "writes no .xlsx" in outcome("x.xlsx") and not Path("x.xlsx").exists()
    os.mkfifo("pipe")
    assert "a device or a pipe" in outcome("pipe")


def test_no_page_goes_into_a_result_file(run_cpmi, results):
    assert "writes no .jsonl" in run_cpmi("view", "results.jsonl", "-o", "b.jsonl").err


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("mine.tex", "report results.jsonl -o mine.tex"),
        ("mine.pdf", "report results.jsonl --plot mine.pdf"),
        ("settings.json", "tune results.jsonl -o . --model absent"),
        ("heatmap.png", "tune results.jsonl -o . --model absent"),
    ],
)
def test_reports_and_tuning_refuse_before_any_work(run_cpmi, results, name, command):
    Path(name).write_text("Mine.")
    done = run_cpmi(*command.split())
    assert done.code == 2 and f"{name}: already exists" in done.err
    assert Path(name).read_text() == "Mine."


def start_trace(path):
    from cpmi_fairseq.tasks.cpmi_run import CpmiRun

    root = SimpleNamespace(distributed_training=SimpleNamespace(distributed_world_size=1))
    return CpmiRun._start_trace(SimpleNamespace(_cfg=SimpleNamespace(cpmi_trace=path), _root=root))


def test_a_growing_trace_is_replaced_until_someone_edits_it(tmp_path):
    path = tmp_path / "trace.jsonl"
    for _ in range(2):
        trace = start_trace(path)
        trace.append("a\n")
        trace.append("b\n")
        assert path.read_text() == "a\nb\n"
    path.write_text("a\nb, edited\n")
    with pytest.raises(CpmiError, match="was changed"):
        start_trace(path)
    with pytest.raises(CpmiError, match=r"writes no \.csv"):
        start_trace(tmp_path / "trace.csv")


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link.txt").symlink_to("real.txt")
    claim(tmp_path / "link.txt", "test").write(["text"])
    assert (tmp_path / "link.txt").is_symlink() and (tmp_path / "real.txt").read_text() == "text"


@contextmanager
def room_for(size):
    """Writes past `size` bytes fail with no file name, as they do on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_full_disk_is_named_and_the_run_resumes(job, out, name, capsys):  # noqa: F811
    first, second = job(TEXTS, "-o", out / name), job(TEXTS, "-o", out / name)
    with pytest.raises(OSError, match=name), room_for(100):
        run_job(first)
    assert run_job(second)["documents"] == 3 and second.seen == TEXTS[1:]


@pytest.mark.parametrize(("name", "command"), COMMANDS.items())
def test_a_full_disk_leaves_the_old_file(run_cpmi, results, name, command):
    run_cpmi(*command.split(), "-o", name)
    before = Path(name).read_bytes()
    with room_for(20):
        done = run_cpmi(*command.split(), "-o", name)
    assert done.code == 2 and done.err.endswith(f"{name}: File too large\n")
    assert Path(name).read_bytes() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_standard_output_is_one_line(results):
    command = [sys.executable, "-m", "cpmi_fairseq", *COMMANDS["table.txt"].split()]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "cpmi: error: standard output: No space left on device\n"


CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u200e\u200f\u061c"


@pytest.mark.parametrize("form", ["text", "csv", "jsonl"])
def test_direction_controls_are_shown_as_text(job, capsys, form):  # noqa: F811
    run_job(job([f"Pay {CONTROLS}001"], "--format", form))
    printed = capsys.readouterr().out
    assert f"Pay {ascii(CONTROLS)[1:-1]}001" in printed
    assert form != "jsonl" or json.loads(printed)["text"] == f"Pay {CONTROLS}001"


def test_arabic_hebrew_and_persian_are_unharmed():
    text = "המחיר 5 USD\u200f.\nالسعر \u061c-5 و C++\u200e\nمی\u200cخواهم"
    assert printable(text) == text
    assert printable(f"{text}\u202e\n1\u200f2") == f"{text}\\u202e\n1\\u200f2"
