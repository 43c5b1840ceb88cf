import json
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from cpmi_fairseq.analysis.entropy_plots import entropy_figure
from cpmi_fairseq.analysis.labelled_tokens import ScoredModel, label_tokens, read_models
from cpmi_fairseq.analysis.systems import System
from cpmi_fairseq.analysis.token_tables import contrast
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.corpus.labels import LabelledText, read_word_labels
from cpmi_fairseq.detection.detector import Detector
from tests.stand_ins import ByWords, load_instead

# The paper's Table 4 with its columns and rows put right: (mean, standard error).
TABLE_4 = {
    "tranS2S": [(3.6893, 0.0209), (3.8111, 0.0292), (4.1972, 0.0648), (3.7405, 0.0323)],
    "bartS2S": [(2.3898, 0.0131), (2.5405, 0.0200), (3.1147, 0.0514), (2.4490, 0.0214)],
}
LABELS = [
    {"id": "a", "words": ["cats", "purr", "loudly"], "labels": [0, 1, 0]},
    {"id": "b", "words": ["dogs", "bark", "loudly"], "labels": [0, 1, 0]},
]


def scored(lambda_, model="bart"):
    """Two summaries of four tokens: non-hallucinated, initial, subsequent, non-hallucinated.

    The end token's figures are far off, so that counting it would show.
    """
    rows = [
        (
            "a",
            "Cats purr loudly",
            "Cats Ġpu rr Ġloudly",
            [1, 4, 2, 1],
            [0, -0.5, 0, 0],
            [0, 6, 0, 0],
        ),
        (
            "b",
            "Dogs bark loudly",
            "Dogs Ġba rk Ġloudly",
            [1, 6, 3, 5],
            [0, -1.5, 0, 1],
            [0, 2, 0, -1],
        ),
    ]
    records = []
    for index, (id_, summary, tokens, entropy, score_change, rank_change) in enumerate(rows):
        logprob, used = np.array([-1.0, -3, -2, -1]), lambda_ > 0
        record = Record(
            id_,
            summary,
            tokens=[*tokens.split(), "</s>"],
            logprob=[*logprob.tolist(), -99],
            entropy=[*entropy, 99],
            gated=[value >= 4 for value in [*entropy, 99]],
            normalized_score=[*(logprob + used * np.array(score_change)).tolist(), -99],
            rank=[*(np.array([1, 9, 3, 2]) + used * np.array(rank_change)).tolist(), 999],
            index=index,
            document=f"{summary.split()[0]} sleep loudly.",
            settings={"model": model, "lm": "gpt2", "lambda": lambda_, "tau": 4},
        )
        records.append(record.to_json())
    return records


@pytest.fixture
def files(write_jsonl):
    contents = {"beam": scored(0), "cpmi": scored(0.5)[::-1], "labels": LABELS}
    return {name: write_jsonl(f"{name}.jsonl", rows) for name, rows in contents.items()}


@pytest.fixture
def report(run_cpmi):
    def run(*args):
        result = run_cpmi("report", *map(str, args), "--format", "json")
        assert result.code == 0, result.err
        return json.loads(result.out)["tables"]

    return run


def column(table, heading, part="value"):
    return [row[table["columns"].index(heading)][part] for row in table["rows"]]


@pytest.mark.parametrize(
    "labels", ["hallucination_annotations_xsum_summaries.csv", "word_labels.jsonl"]
)
def test_published_traces_give_the_corrected_table_4(shared_data, report, labels):
    traces = [shared_data / "published-traces" / f"{name}.jsonl" for name in TABLE_4]
    tables = report(*traces, "--labels", shared_data / "xsum-faith" / labels)
    assert list(tables) == ["4"]
    for name, published in TABLE_4.items():
        ours = zip(column(tables["4"], name), column(tables["4"], name, "error"), strict=True)
        for (mean, error), (their_mean, their_error) in zip(ours, published, strict=False):
            assert abs(mean - their_mean) <= 2 * their_error
            assert error == pytest.approx(their_error, rel=0.05)
        assert any(note.startswith(f"{name}: 500 summaries") for note in tables["4"]["notes"])


def test_tables_match_figures_worked_out_by_hand(files, report):
    tables = report(files["cpmi"], files["beam"], "--labels", files["labels"])
    assert column(tables["2"], "cpmi Δscore") == [0.25, -0.5, -1, 0, -1.25]
    assert column(tables["2"], "cpmi Δrank") == [-0.25, 2, 4, 0, 4.25]
    assert column(tables["2"], "cpmi Δrank", "error")[2] == pytest.approx(2)
    assert column(tables["2"], "cpmi gated") == [0.25, 0.5, 1, 0, 0.75]
    assert column(tables["3"], "beam score") == [-1, -2.5, -3, -2, -2]
    assert column(tables["3"], "beam rank") == [1.5, 6, 9, 3, 7.5]
    assert column(tables["3"], "cpmi rank") == [1.25, 8, 13, 3, 11.75]
    assert column(tables["4"], "bart") == [2, 3.75, 5, 2.5, 3]
    assert column(tables["4"], "bart", "error")[:4] == pytest.approx(
        [1, math.sqrt(35 / 48), 1, 0.5]
    )


def test_one_cpmi_file_gives_all_but_the_ranks_of_beam_search(files, report):
    alone = report(files["cpmi"], "--labels", files["labels"])["2"]
    assert column(alone, "cpmi Δscore") == [0.25, -0.5, -1, 0, -1.25]
    assert column(alone, "cpmi Δrank") == [None] * 5
    assert any("--lambda 0" in note for note in alone["notes"])


def test_each_model_is_compared_with_its_own_beam_search(files, report, write_jsonl):
    other = write_jsonl("other.jsonl", scored(0.5, model="transformer"))
    tables = report(files["beam"], other, files["cpmi"], "--labels", files["labels"])
    assert tables["4"]["columns"] == ["Token label", "bart", "transformer"]
    assert column(tables["2"], "cpmi Δrank")[2] == 4
    assert column(tables["2"], "other Δrank")[2] is None


def test_runs_pair_by_fingerprint_and_at_one_precision(files, report, run_cpmi, write_jsonl):
    def write(name, lambda_, precision):
        rows = scored(lambda_, model=f"{name}/bart")
        for row in rows:
            row["settings"] |= {"model_fingerprint": "0f", "precision": precision}
        return str(write_jsonl(f"{name}.jsonl", rows))

    beam = write("here", 0, "fp32")
    tables = report(beam, write("there", 0.5, "fp32"), "--labels", files["labels"])
    assert column(tables["2"], "there Δrank")[2] == 4
    result = run_cpmi("report", beam, write("there", 0.5, "int8"))
    assert result.code == 2
    assert "differ in --precision" in result.err


def test_unlabelled_references_take_the_detectors_labels(files, report, write_jsonl, monkeypatch):
    checked = []

    class AbsentWords(ByWords):
        def probabilities(self, document, summary):
            checked.append(summary)
            return [float(word not in document) for word in summary.split()]

    detector = Detector(AbsentWords(), "absent", 0.5)
    load_instead(monkeypatch, detector)
    half = [files["cpmi"], "--labels", write_jsonl("half.jsonl", LABELS[:1])]
    stored = {"format": "cpmi-detection", "version": 1, "id": "b", "flagged": [True, False, False]}
    stored |= {"words": ["Dogs", "bark", "loudly"], "probability": [0.9, 0, 0]}
    detections = write_jsonl("detections.jsonl", [stored])

    assert column(report(*half, "--no-detector")["4"], "bart")[2] == 4
    assert column(report(*half, "--detections", detections)["4"], "bart")[2] == 2.5
    assert not checked
    table = report(*half)["4"]
    assert checked == ["Dogs bark loudly"]
    assert column(table, "bart")[2] == 5
    note = "Labels from the detector (detector:absent|threshold:0.5): 1 of 2 summaries."
    assert note in table["notes"]


def test_a_numbered_trace_takes_its_ids_from_the_input(files, report, write_jsonl):
    rows = [{**row, "id": str(row["index"]), "document": None} for row in scored(0.5)[::-1]]
    articles = write_jsonl("articles.jsonl", [{"id": id_, "document": "Text."} for id_ in "ab"])
    trace = write_jsonl("trace.jsonl", rows)
    tables = report(trace, "--input", articles, "--labels", files["labels"])
    assert column(tables["4"], "bart") == [2, 3.75, 5, 2.5, 3]


def test_the_contrasts_error_matches_a_bootstrap_over_summaries():
    random = np.random.default_rng(0)
    flags = random.random((200, 10)) < random.random((200, 1)) ** 2
    values = random.normal(size=(200, 10)) + flags * random.normal(scale=3, size=(200, 1))
    records = [Record(str(id_), "", tokens=["x"] * 10) for id_ in range(200)]
    model = ScoredModel("model", [System("run", Path("run"), records)])
    tokens = label_tokens(model, [LabelledText("", ["x"] * 10, row.tolist()) for row in flags])
    initial = flags & ~np.pad(flags, ((0, 0), (1, 0)))[:, :-1]

    def difference(rows):
        return values[rows][initial[rows]].mean() - values[rows][~flags[rows]].mean()

    resampled = [difference(rows) for rows in random.integers(200, size=(2000, 200))]
    found, error = contrast(tokens, values.ravel())
    assert found == pytest.approx(difference(np.arange(200)))
    assert error == pytest.approx(np.std(resampled), rel=0.06)


def test_the_onset_plot_stays_inside_each_summary(files):
    (model,), labels = read_models([files["beam"]]), read_word_labels(files["labels"])
    figure = entropy_figure([label_tokens(model, [labels["a"], labels["b"]])])
    offsets, means = figure.axes[2].lines[0].get_data()
    shown = {offset: mean for offset, mean in zip(offsets, means, strict=True) if mean > 0}
    assert shown == {-1: 1, 0: 5, 1: 2.5, 2: 3}


def test_a_models_name_stays_text_in_latex_and_plots(files, run_cpmi, write_jsonl, tmp_path):
    path = write_jsonl("run.jsonl", scored(0.5, model=r"$\input{x}$ <b>"))
    tex, plot = tmp_path / "out" / "tables.tex", tmp_path / "plot.svg"
    result = run_cpmi(
        *map(str, ["report", path, "--labels", files["labels"], "-o", tex, "--plot", plot])
    )
    assert result.code == 0, result.err
    assert tex.read_text().count(r"\begin{table}") == 3
    assert r"\input" not in tex.read_text()
    assert ElementTree.parse(plot).getroot().tag.endswith("svg")


def test_a_label_with_no_tokens_has_no_figure(files, report, write_jsonl, tmp_path):
    labels = write_jsonl("clean.jsonl", [{**row, "labels": [0, 0, 0]} for row in LABELS])
    tables = report(files["cpmi"], "--labels", labels, "--plot", tmp_path / "plot.png")
    assert column(tables["4"], "bart") == [2.875, None, None, None, None]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"entropy": [1]}, 'line 1: "entropy" must hold one finite number for each token'),
        ({"rank": ["1"] * 5}, 'line 1: "rank" must hold one number for each token'),
        ({"entropy": []}, "has no tokens with entropies"),
        (
            {"tokens": ["Cats", "Ġp", "urr", "Ġloudly", "</s>"]},
            "the tokens of id 'a' are not those",
        ),
        ({"id": "c"}, "only one has the id 'a'"),
        ({"settings": {"model": "bart"}}, "scored with other settings"),
        ({"version": 99}, "upgrade cpmi-fairseq"),
    ],
)
def test_bad_records_are_named(files, run_cpmi, write_jsonl, change, message):
    first, second = scored(0.5)
    path = write_jsonl("bad.jsonl", [first | change, second])
    result = run_cpmi("report", str(files["beam"]), str(path), "--labels", str(files["labels"]))
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("cpmi.jsonl --no-detector", "none of its summaries has labels"),
        ("cpmi.jsonl --labels strangers.jsonl", "labels none of the scored summaries"),
        ("cpmi.jsonl --labels mixed-up.jsonl", "its labels are for another text"),
        ("cpmi.jsonl --labels labels.jsonl -o labels.jsonl", "writes no .jsonl file"),
        ("cpmi.jsonl --labels labels.jsonl --plot plot.gif", "must end in .png"),
        ("bare.jsonl", "has neither labels nor a summary"),
        ("absent.jsonl", "No such file"),
    ],
)
def test_bad_commands_are_named(files, run_cpmi, write_jsonl, monkeypatch, args, message):
    write_jsonl("strangers.jsonl", [{**LABELS[0], "id": "z"}])
    write_jsonl("mixed-up.jsonl", [{**LABELS[0], "id": "b"}])
    write_jsonl("bare.jsonl", [{"id": 1, "tokens": ["A"], "entropy": [1]}])
    monkeypatch.chdir(files["cpmi"].parent)
    result = run_cpmi("report", *args.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


@pytest.mark.parametrize("change", [{"name_penalty": 3}, {"word_penalty": 1}, {"adaptive": True}])
def test_lambda_zero_alone_does_not_make_a_run_beam_search(files, report, write_jsonl, change):
    rows = [row | {"settings": row["settings"] | {"lambda": 0} | change} for row in scored(0.5)]
    tables = report(write_jsonl("other.jsonl", rows), files["beam"], "--labels", files["labels"])
    assert column(tables["2"], "other Δscore") == [0.25, -0.5, -1, 0, -1.25]
    assert any(next(iter(change)) in note for note in tables["2"]["notes"])
