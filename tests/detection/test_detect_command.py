import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cpmi_fairseq import CpmiError, Detector, Record
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.detection.detector import source_digest
from cpmi_fairseq.detection.records import read_detections
from tests.stand_ins import load_instead
from tests.view.pages import WordsOfTheSource

ROWS = [
    {"id": "a", "document": "The river rose.\nIt </s> fell.", "summary": "The river\u2028in Oslo."},
    {"id": "b", "document": "The school will open.", "summary": ""},
    {"id": "c", "document": "", "summary": "=1+1 <script> [SEP]"},
]


@pytest.fixture
def detect(run_cpmi, tiny_weights):
    return lambda *args: run_cpmi("detect", "--detector", tiny_weights, *args)


def test_records_come_in_input_order(detect, write_jsonl):
    result = detect(write_jsonl(ROWS))
    records = [json.loads(line) for line in result.out.splitlines()]
    assert result.code == 0
    assert [(record["id"], record["words"]) for record in records] == [
        (row["id"], row["summary"].split()) for row in ROWS
    ]
    assert all(len(r["probability"]) == len(r["flagged"]) == len(r["words"]) for r in records)
    assert result.err.splitlines()[-2].startswith("3 summaries in")


def test_every_kind_of_input_gives_the_same_records(detect, write_jsonl, tmp_path, monkeypatch):
    expected = detect(write_jsonl(ROWS)).out
    results = [
        Record(row["id"], row["summary"], document=row["document"], reference="No.").to_json()
        for row in ROWS
    ]
    assert detect(write_jsonl(results, "results.jsonl")).out == expected

    table = tmp_path / "table.csv"
    lines = ["ID;Article;Summary", *(";".join(f'"{c}"' for c in row.values()) for row in ROWS)]
    table.write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")
    assert detect(table).out == expected

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(write_jsonl(ROWS).read_bytes())))
    assert detect("-").out == expected


def test_text_format_and_threshold(detect, write_jsonl):
    path = write_jsonl(ROWS[:2])
    strict, lax = (detect(path, "--format", "text", "--threshold", cut).out for cut in (0, 1))
    assert strict.startswith("a: UNSUPPORTED") and "[[The river in Oslo.]]" in strict
    assert lax.startswith("a: supported") and "[[" not in lax
    assert "> The river rose.\n" in strict and lax.count("  > ") == 1
    assert lax.endswith("b: makes no claim\n\n")


@pytest.mark.parametrize("torn", [0, 5, 60])
def test_a_killed_run_resumes(detect, write_jsonl, tmp_path, torn):
    source, output = write_jsonl(ROWS), tmp_path / "new" / "found.jsonl"
    assert detect(source, "-o", output).code == 0
    whole = output.read_bytes()
    output.write_bytes(whole[: whole.index(b"\n") + 1 + torn])
    assert detect(source, "-o", output).err.splitlines()[-2].startswith("2 summaries in")
    assert output.read_bytes() == whole
    assert [found.id for found in read_detections(output)] == ["a", "b", "c"]


def test_other_files_are_never_overwritten(detect, write_jsonl, tmp_path):
    source, output = write_jsonl(ROWS), tmp_path / "found.jsonl"
    detect(source, "-o", output)
    before = source.read_bytes(), output.read_bytes()
    edited = write_jsonl([ROWS[0] | {"document": "Changed."}, *ROWS[1:]], "edited.jsonl")
    for args, message in [
        ((source, "-o", edited), "not a detection record"),
        ((source, "-o", output, "--threshold", 0.9), "was made by"),
        ((edited, "-o", output), "another summary"),
        ((write_jsonl(ROWS[:1], "fewer.jsonl"), "-o", output), "more records"),
    ]:
        result = detect(*args)
        assert result.code == 2
        assert message in result.err
    assert (source.read_bytes(), output.read_bytes()) == before


@pytest.mark.parametrize(
    ("rows", "args", "message"),
    [
        ([ROWS[0], {"id": "x", "document": "Text."}], [], 'document x has no "summary"'),
        ([], [], "holds no documents"),
        (ROWS, ["--threshold", "nan"], "from 0 to 1"),
        (ROWS, ["--detector", "./nowhere"], "no such file or folder"),
        (ROWS, ["--detector", "nowhere.json"], "nowhere.json"),
    ],
)
def test_bad_input_is_one_line(detect, write_jsonl, rows, args, message):
    result = detect(write_jsonl(rows), *args)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


@pytest.mark.parametrize(
    "change",
    [
        {"version": 9},
        {"id": 1},
        {"words": "a"},
        {"probability": [2]},
        {"flagged": [0.5]},
        {"supported": "no"},
        {"risk": 2},
        {"sentences": [{"text": "a"}]},
        {"sentences": 1},
    ],
)
def test_a_damaged_detection_is_named_by_its_line(write_jsonl, change):
    good = {"format": "cpmi-detection", "version": 1, "id": "a", "words": ["a"]}
    good |= {"probability": [0.5], "flagged": [True]}
    with pytest.raises(CpmiError, match="line 2"):
        list(read_detections(write_jsonl([good, good | change])))


@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs.csv"])
def test_the_page_uses_detections_saved_from_the_same_file(detect, run_cpmi, tmp_path, name):
    source, found = tmp_path / name, tmp_path / "found.jsonl"
    row = {"Article": "The river rose.\r\nIt fell.\n", "Summary": "The river rose."}
    table = 'Article,Summary\n"{Article}",{Summary}\n'.format(**row)
    source.write_bytes((table if name.endswith("csv") else json.dumps(row)).encode())
    assert detect(source, "-o", found).code == 0
    done = run_cpmi("view", source, "--detections", found, "--no-detector")
    assert (done.code, done.err) == (0, "")


@pytest.mark.parametrize(
    ("summaries", "code", "last_line"),
    [
        (["It rose."], 0, "0 of 1 summaries unsupported (0.0%)"),
        (["It rose.", "It sank in Oslo."], 1, "1 of 2 summaries unsupported (50.0%)"),
        (["It rose.", ""], 1, "1 of 2 summaries unsupported (50.0%); 1 of them make no claim"),
    ],
)
def test_the_gate_counts_earlier_runs_too(
    detect, write_jsonl, tiny_weights, tmp_path, summaries, code, last_line
):
    path = write_jsonl([{"document": "It rose. We left.", "summary": s} for s in summaries])
    flags = ("--detector", tiny_weights, "--threshold", 0.0001, "-o", tmp_path / "found.jsonl")
    assert detect(path, *flags).code == 0
    again = detect(path, *flags, "--fail-on-unsupported")
    assert (again.code, again.err.splitlines()) == (code, ["nothing left to do", last_line])


def test_two_workers_write_what_one_does(detect, write_jsonl, tiny_weights, tmp_path):
    path, output = write_jsonl(ROWS), tmp_path / "found.jsonl"
    launch = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    command = ["-m", "cpmi_fairseq", "detect", path, "--detector", tiny_weights, "-o", output]
    done = subprocess.run(
        [sys.executable, *launch.split(), *command], capture_output=True, text=True, check=True
    )
    assert output.read_text() == detect(path, "--detector", tiny_weights).out
    assert done.stderr.count("of 3 summaries unsupported") == 1


def test_a_run_of_a_detector_that_is_gone_opens_and_is_left_alone(detect, tmp_path):
    half = Path(__file__).parents[1] / "released" / "v1" / "half"
    output = Path(shutil.copy(half / "default-detections.jsonl", tmp_path))
    before = output.read_bytes()
    result = detect(half / "input.jsonl", "-o", output)
    assert (result.code, output.read_bytes()) == (2, before)
    assert "finish the file with the flags and the release that began it" in result.err


def test_a_finished_table_fails_the_gate_again(detect, write_jsonl, tmp_path):
    source = write_jsonl({**row, "faithful": True} for row in ROWS)
    flags = ("--threshold", 0.0001, "--fail-on-unsupported", "-o", tmp_path / "found.csv")
    first, again = detect(source, *flags), detect(source, *flags)
    assert first.code == again.code == 1 and "nothing left" in again.err


def reviewed(summary, *dismissed, **fields):
    """A row of a saved review."""
    document = Document("a", "The river rose.")
    review = {"format": "cpmi-review", "version": 1, "source": source_digest(document), "marks": []}
    review["decisions"] = [{"now": text, "dismissed": True} for text in dismissed]
    return Record("a", summary, document=document.text).to_json() | {"reviewed": review | fields}


@pytest.fixture
def gate(run_cpmi, write_jsonl, monkeypatch):
    load_instead(monkeypatch, Detector(WordsOfTheSource(), "words", 0.5))
    return lambda row, *args: run_cpmi("detect", write_jsonl([row]), "--fail-on-unsupported", *args)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({}, 0),
        ({"summary": "The river rose.\n\n- Pigs  fly."}, 0),
        ({"summary": "Pigs fly high."}, 1),
        ({"summary": "Pigs fly. Cows sing."}, 1),
        ({"summary": "Pigs fly. Pigs fly."}, 1),
        ({"summary": ""}, 1),
        ({"document": "The river fell."}, 1),
    ],
)
def test_a_dismissal_holds_for_its_own_sentence_and_source(gate, change, code):
    assert gate(reviewed("Pigs fly.", "Pigs fly.") | change).code == code


def test_a_dismissed_flag_keeps_the_detectors_verdict(gate):
    row = reviewed("The river rose. Pigs fly.", "Pigs fly.")
    done = gate(row)
    found = json.loads(done.out)
    assert (found["supported"], found["sentences"][1]["verdict"]) == (False, "not_found")
    assert [each.get("dismissed") for each in found["sentences"]] == [None, True]
    assert done.err.endswith("unsupported (0.0%); not counted: 1 with every flag dismissed\n")
    text = gate(row, "--format", "text").out
    assert text.startswith("a: UNSUPPORTED, risk 0.90, every flag dismissed\n")
    assert "[[Pigs fly.]]\n            dismissed by a reviewer\n" in text
    header, line = gate(row, "--format", "csv").out.splitlines()
    assert header.endswith(",dismissed") and line.endswith(',"Pigs fly."')


@pytest.mark.parametrize("name", ["found.jsonl", "found.csv", "found.txt"])
@pytest.mark.parametrize("was_dismissed", [True, False])
def test_a_run_does_not_resume_with_other_dismissals(gate, tmp_path, name, was_dismissed):
    rows = {True: reviewed("Pigs fly.", "Pigs fly."), False: reviewed("Pigs fly.")}
    dismissals = was_dismissed, was_dismissed, not was_dismissed
    codes = [gate(rows[each], "-o", tmp_path / name).code for each in dismissals]
    assert codes == [int(not was_dismissed)] * 2 + [2]


@pytest.mark.parametrize("change", [{}, {"summary": "Cows sing."}, {"document": "Pigs fly."}])
def test_a_mark_is_a_label_only_for_its_own_text_and_source(gate, change):
    row = reviewed("Pigs fly.", marks=[{"summary": "Pigs fly.", "faithful": False}])
    assert ("the 1 labels" in gate(row | change).err) == (not change)


@pytest.mark.parametrize("command", ["detect", "view"])
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"version": 2}, "line 1: cpmi-review version 2 is not one that this release reads"),
        ({"decisions": [{"now": "Pigs fly.", "dismissed": "no"}]}, "line 1: the review is damaged"),
        ({"marks": None}, "line 1: the review is damaged"),
    ],
)
def test_a_newer_or_damaged_review_is_one_line(run_cpmi, write_jsonl, command, fields, message):
    done = run_cpmi(command, write_jsonl([reviewed("Pigs fly.", **fields)]), "--detector", "./none")
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err
