"""`cpmi detect` on a file of labels, such as the page saves."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from cpmi_fairseq import Detector
from cpmi_fairseq.analysis.accuracy import accuracy_report, best_threshold
from tests.stand_ins import ByWords

LABELS = [(0.1, True), (0.2, True), (0.25, True), (0.35, False), (0.4, None), (0.9, False)]
REPORT = [
    'Against the 5 labels under "faithful", at threshold 0.5: '
    "accuracy 80.0%, balanced accuracy 75.0%",
    "  flags 1 of 2 unfaithful summaries, and 0 of 3 faithful ones",
    "Suggested threshold: --threshold 0.3, with balanced accuracy 100.0% on these labels",
    "  flags 2 of 2 unfaithful summaries, and 0 of 3 faithful ones",
    "These figures are rough: label at least 20 summaries of each kind.",
]


@pytest.fixture(autouse=True)
def risk_is_the_last_word(monkeypatch):
    class LastWord(ByWords):
        def probabilities(self, document, summary):
            return [float(summary.split()[-1])] * len(summary.split())

    def load(*_, threshold=None, **__):
        return Detector(LastWord(), "last word", threshold or 0.5)

    monkeypatch.setattr(Detector, "load", load)


def rows(labels):
    return [
        {"id": "same", "document": "It rained.", "summary": f"Risk {risk}", "faithful": label}
        for risk, label in labels
    ]


def test_the_suggested_threshold_does_what_the_report_says(run_cpmi, write_jsonl):
    path = write_jsonl(rows(LABELS))
    assert run_cpmi("detect", path).err.splitlines()[2:] == REPORT
    again = run_cpmi("detect", path, "--threshold", 0.3).err
    assert "accuracy 100.0%" in again
    assert "keep 0.3" in again


def test_a_resumed_run_counts_the_earlier_records(run_cpmi, write_jsonl, tmp_path):
    output = tmp_path / "found.jsonl"
    assert run_cpmi("detect", write_jsonl(rows(LABELS[:4])), "-o", output).code == 0
    result = run_cpmi("detect", write_jsonl(rows(LABELS)), "-o", output)
    assert "4 summaries kept" in result.err
    assert result.err.splitlines()[2:] == REPORT


def test_a_spreadsheet_may_spell_its_labels_in_its_own_way(run_cpmi, tmp_path):
    cells = zip(LABELS, ["TRUE", " yes", "1", "No", "", "0"], strict=True)
    lines = [f"It rained.;Risk {risk};{cell}" for (risk, _), cell in cells]
    path = tmp_path / "marks.csv"
    path.write_text("\r\n".join(["Document;Summary;Faithful", *lines]), encoding="utf-8-sig")
    assert run_cpmi("detect", path).err.splitlines()[2:] == REPORT


def test_a_column_of_other_values_is_named_and_stops_nothing(run_cpmi, write_jsonl):
    result = run_cpmi("detect", write_jsonl(rows([(0.1, True), (0.9, 0.73)])))
    assert (result.code, len(result.out.splitlines())) == (0, 2)
    assert "line 2: \"faithful\" is '0.73', not true or false" in result.err
    assert "Against" not in result.err


def test_labels_of_one_kind_suggest_nothing():
    first, _, last = accuracy_report([0.1, 0.9], [True, True], 0.5)
    assert first.endswith("accuracy 50.0%")
    assert last.startswith("No threshold is suggested")


def test_a_gain_that_holds_only_on_the_labels_it_was_chosen_on_is_called_so():
    random = np.random.default_rng(0)
    risks = random.random(400).round(4)
    real = "\n".join(accuracy_report(risks, risks < 0.2, 0.5))
    assert "flags 319 of 319 unfaithful summaries, and 0 of 81 faithful ones" in real
    assert "no clear gain" not in real
    noisy = risks + random.normal(0, 0.4, 400) < 0.5
    assert "no clear gain, so you may keep 0.5" in "\n".join(accuracy_report(risks, noisy, 0.5))


@given(st.lists(st.tuples(st.integers(0, 10_000), st.booleans()), min_size=2, max_size=8))
def test_no_threshold_beats_the_suggested_one(pairs):
    risk, wrong = np.array([n / 10_000 for n, _ in pairs]), np.array([w for _, w in pairs])
    assume(0 < wrong.sum() < len(wrong))
    typed = float(f"{best_threshold(risk, wrong, 0.5):g}")
    best, *others = (
        balanced_accuracy_score(wrong, risk >= x) for x in (typed, *np.unique(risk)[1:])
    )
    assert best >= max(others, default=0) - 1e-9
