import dataclasses
import json
import weakref
from types import SimpleNamespace

import pytest

from cpmi_fairseq import Detector
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.files.results import json_line
from cpmi_fairseq.metrics.checkers import judge

DOCUMENTS = ["Cats sleep all day long.", "Dogs bark at night.", "Owls hunt small mice."]
REFERENCES = ["Cats sleep.", "Dogs bark.", "Owls hunt."]
HALF_RIGHT = ["Cats eat.", "Dogs eat.", "Owls eat."]


def results(summaries, **fields):
    complete = zip("abc", summaries, DOCUMENTS, REFERENCES, strict=False)
    return [
        Record(**{"id": id_, "index": i, "document": text, "reference": gold, **fields}, summary=s)
        for i, (id_, s, text, gold) in enumerate(complete)
    ]


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CPMI_CACHE", str(tmp_path / "cache"))

    def save(name, rows):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        rows = (row.to_json() if isinstance(row, Record) else row for row in rows)
        lines = (row + "\n" if isinstance(row, str) else json_line(row) for row in rows)
        path.write_text("".join(lines), encoding="utf-8")
        return name

    return save


@pytest.fixture
def figures(run_cpmi):
    def figures(*args):
        run = run_cpmi("evaluate", *args, "--format", "json")
        assert run.code == 0, run.err
        return {key: row["systems"] for key, row in json.loads(run.out)["metrics"].items()}

    return figures


def test_systems_are_paired_by_id(save, figures):
    beam = save("beam.jsonl", results(HALF_RIGHT))
    cpmi = save("cpmi.jsonl", results(REFERENCES, index=0)[::-1])
    assert figures(beam, cpmi, "--metrics", "rouge", "--resamples", "99")["rougeL"] == {
        "beam": {"mean": 0.5, "error": 0},
        "cpmi": {
            "mean": 1,
            "error": 0,
            "difference": 0.5,
            "low": 0.5,
            "high": 0.5,
            "p_value": 0.01,
        },
    }


def test_by_default_it_computes_what_the_records_allow(save, run_cpmi):
    records = [Record("a", "x y", gated=[True, False, False]), Record("b", "x", gated=[True])]
    run = run_cpmi("evaluate", save("r.jsonl", records), "--format", "json")
    found = json.loads(run.out)["metrics"]
    assert {key: row["systems"]["r"]["mean"] for key, row in found.items()} == {
        "length": 1.5,
        "gated": 0.5,
    }
    assert 'leaving out rouge, bertscore: r.jsonl has no "reference"' in run.err


def test_texts_come_from_an_input_file_by_id(save, figures):
    bare = save("r.jsonl", results(["Cats sleep all", "Dogs bark."], document=None, reference=None))
    rows = map(",".join, zip("abc", DOCUMENTS, REFERENCES, strict=True))
    data = save("data.csv", ["ID,Article,Summary", *reversed(list(rows))])
    found = figures(bare, "--input", data, "--metrics", "rouge,copying")
    assert found["rouge1"]["r"]["mean"] == pytest.approx(0.9)
    assert found["copied_trigrams"]["r"]["mean"] == 1


@pytest.mark.parametrize("option", ["--input", "--references"])
def test_a_fairseq_trace_in_batch_order_is_joined_by_position(save, figures, option):
    summaries = [*REFERENCES[:2], "Nothing alike."]
    trace = save("trace.jsonl", [Record(str(i), summaries[i], index=i) for i in (2, 0, 1)])
    rows = [{"id": f"bbc{i}", "document": "x", "summary": s} for i, s in enumerate(REFERENCES)]
    data = save("test.jsonl", rows) if option == "--input" else save("test.target", REFERENCES)
    found = figures(trace, option, data, "--metrics", "rouge", "--limit", "2")
    assert found["rougeL"]["trace"]["mean"] == 1


def test_a_lost_line_is_not_paired_wrongly(save, run_cpmi):
    files = save("r.hypo", HALF_RIGHT[1:]), "--references", save("test.target", REFERENCES)
    run = run_cpmi("evaluate", *files, "--metrics", "rouge")
    assert run.code == 2
    assert "r.hypo has 2 summaries, but test.target is for 3" in run.err


def test_other_tools_summaries_can_be_compared(save, figures):
    ours = save(
        "ours.jsonl", [Record(str(i), "x", index=i, reference=REFERENCES[i]) for i in (0, 1)]
    )
    plain = save("plain.jsonl", [{"summary": text, "score": 3} for text in REFERENCES[:2]])
    lines = save("lines.hypo", HALF_RIGHT[:2])
    found = figures(ours, plain, lines, "--metrics", "rouge")["rouge1"]
    assert [system["mean"] for system in found.values()] == [0, 1, 0.5]


def test_files_of_one_name_are_told_apart(save, figures):
    files = [save(f"{folder}/test.jsonl", results(HALF_RIGHT)) for folder in ("beam", "cpmi")]
    assert list(figures(*files, "--metrics", "length")["length"]) == files


def test_an_empty_summary_scores_zero_with_a_warning(save, run_cpmi):
    run = run_cpmi("evaluate", save("r.jsonl", results([""])), "--metrics", "rouge,copying")
    rows = [line.split() for line in run.out.splitlines()]
    assert ["ROUGE-L", "0.000"] in rows
    assert ["Copied", "trigrams", "n/a"] in rows
    assert "warning: r.jsonl: 1 of 1 records have an empty summary (first: id 'a')" in run.err


def test_the_output_name_picks_latex_and_names_stay_text(save, run_cpmi, tmp_path):
    file = save("r.jsonl", results(HALF_RIGHT))
    run_cpmi("evaluate", file, "--metrics", "length", "--names", r"\input{x}_5%", "-o", "t.tex")
    assert r"Metric & \textbackslash{}input\{x\}\_5\% \\" in (tmp_path / "t.tex").read_text()


def test_edited_summaries_are_counted_by_their_own_drafts_gates(save, figures):
    def edited(gate):
        drafts = [{"summary": "", "gated": [gate]}]
        return [dataclasses.replace(r, gated=[], drafts=drafts) for r in results(HALF_RIGHT)]

    found = figures(
        save("a.jsonl", edited(False)), save("b.jsonl", edited(True)), "--metrics", "gated"
    )
    assert [found["gated"][name]["mean"] for name in "ab"] == [0, 1]


def test_models_load_one_at_a_time_and_see_each_pair_once(save, figures, monkeypatch):
    alive, seen = weakref.WeakSet(), []

    class StandIn:
        def __init__(self, name, *, precision, **options):
            assert not alive
            alive.add(self)
            self.signature = precision

        def consistency(self, document, summary):
            seen.append(summary)
            return [0.2 if "eat" in part else 0.9 for part in summary.split(".")[:-1]]

        def detect(self, documents):
            for document in documents:
                seen.append(document.summary)
                flagged = ["eat" in word for word in document.summary.split()]
                yield SimpleNamespace(flagged=flagged, supported=not any(flagged))

    monkeypatch.setattr(judge.Judge, "load", StandIn)
    monkeypatch.setattr(Detector, "load", StandIn)
    beam = save("beam.jsonl", results(["Cats sleep. Cats eat.", "Dogs bark.", ""]))
    cpmi = save("cpmi.jsonl", results(["Cats sleep.", "Dogs bark.", ""]))
    command = (beam, cpmi, "--metrics", "consistency,factscore")

    found = figures(*command)

    assert {key: row["beam"]["mean"] for key, row in found.items()} == pytest.approx(
        {
            "consistency": 1 / 3,
            "consistent_sentences": 2 / 3,
            "consistency_probability": 2 / 3,
            "unsupported": 1 / 3,
            "factscore": 5 / 6,
        }
    )
    assert len(seen) == 2 * 4
    assert figures(*command) == found
    assert len(seen) == 2 * 4
    figures(*command, "--precision", "int8")
    figures(*command, "--no-cache")
    assert len(seen) == 3 * 2 * 4


@pytest.mark.parametrize(
    ("other", "options", "cause"),
    [
        (results(HALF_RIGHT[:2]), [], "other.jsonl: has no record with the id 'c'"),
        ([*results(HALF_RIGHT), Record("d", "")], [], "beam.jsonl: has no record with the id 'd'"),
        (results(HALF_RIGHT, document="Other."), [], "the document of id 'a' is not the one in"),
        ([], [], "other.jsonl: holds no summaries"),
        (["Cats sleep."], [], "other.jsonl, line 1: not JSON"),
        ([{"id": "a"}], [], "line 1: no column named summary"),
        (results(HALF_RIGHT, reference=5), [], '"reference": expected text'),
        (results(HALF_RIGHT, gated="yes"), [], '"gated" must be a list'),
        (results(HALF_RIGHT), ["--metrics", "gated"], "cannot compute gated: beam.jsonl has no"),
        (results(HALF_RIGHT), ["--metrics", "bleu"], "unknown metric 'bleu'"),
        (results(HALF_RIGHT), ["--names", "one"], "--names needs 2 different names"),
        (results(HALF_RIGHT), ["--limit", "0"], "--limit: must be a whole number from 1"),
        (results(HALF_RIGHT), ["-o", "other.jsonl"], "other.jsonl: this command writes no .jsonl"),
        (results(HALF_RIGHT[:1]), ["--input", "other.jsonl"], "no document has the id 'b'"),
        (results(HALF_RIGHT[:1]), ["--references", "other.jsonl"], "needs line 2"),
    ],
)
def test_bad_input_gets_one_line(save, run_cpmi, other, options, cause):
    files = save("beam.jsonl", results(HALF_RIGHT)), save("other.jsonl", other)
    run = run_cpmi("evaluate", *files, "--metrics", "length", *options)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err
