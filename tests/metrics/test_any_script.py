"""ROUGE beyond English, and several references."""

import json

import pytest
from rouge_score.rouge_scorer import RougeScorer

from cpmi_fairseq import Record, __version__
from cpmi_fairseq.metrics.bertscore import BertScore
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.metric import MetricOptions
from cpmi_fairseq.metrics.rouge import Rouge
from cpmi_fairseq.metrics.scoring import score_records

STOCK = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)


def rouge(summary, reference, *others):
    record = Record("0", summary, reference=reference, other_references=list(others))
    return {key: tally.amount for key, tally in Rouge(MetricOptions()).score([record])[0].items()}


@pytest.mark.parametrize(
    ("reference", "summary", "shared", "tokens"),
    [
        ("Команда выиграла кубок.", "КОМАНДА проиграла кубок!", 2, 3),
        ("Η ομάδα κέρδισε.", "Η ομάδα έχασε.", 2, 3),
        ("فاز الفريق بالكأس", "خسر الفريق بالكأس", 2, 3),
        ("टीम ने कप जीता।", "टीम ने कप जीती।", 3, 4),
        ("팀이 컵을 이겼다", "팀이 컵을 졌다", 2, 3),
        ("Đội bóng đã thắng", "Đội bóng đã thẳng", 3, 4),
        ("球队赢了2024年杯。", "球队输了2024年杯。", 6, 7),
        ("チームが勝った", "チームが負けた", 5, 7),
        ("ทีมชนะ", "ทีมชนา", 4, 5),
    ],
)
def test_rouge_counts_the_words_or_characters_of_any_script(reference, summary, shared, tokens):
    assert set(rouge(reference, reference).values()) == {1.0}
    assert rouge(summary, reference)["rouge1"] == pytest.approx(shared / tokens)


def test_rouge_lsum_knows_other_full_stops():
    scores = rouge("狗叫。猫睡。", "猫睡。狗叫。")
    assert (scores["rougeL"], scores["rougeLsum"]) == (0.5, 1.0)


@pytest.mark.parametrize(
    "reference",
    [
        "Dvořák’s café opened — £5 a cup.",
        "Erdoğan met Wałęsa.",
        "The cafe that opened last week sells coffee ground to 500 μm for five pounds a cup.",
    ],
)
def test_english_figures_are_those_of_rouge_score(reference):
    summary = "Dvořák met Erdogan; the café opens at 500 μm."
    ours = rouge(summary, reference)
    assert all(ours[key] == each.fmeasure for key, each in STOCK.score(reference, summary).items())


def test_the_best_reference_counts_for_each_variant():
    summary, references = "cats sleep all day", ["day all sleep cats", "cats sleep at night"]
    ours, theirs = rouge(summary, *references), STOCK.score_multi(references, summary)
    assert (ours["rouge1"], ours["rouge2"]) == (1, pytest.approx(1 / 3))
    assert all(ours[key] == each.fmeasure for key, each in theirs.items())


def test_every_way_to_give_several_references(run_cpmi, write_jsonl, tmp_path):
    lists = [["Dogs bark.", "Cats sleep."], ["Dogs bark.", "Owls hunt."]]
    plain = write_jsonl([{"summary": "Cats sleep."}] * 2, "plain.jsonl")
    own = write_jsonl(({"summary": "Cats sleep.", "reference": each} for each in lists), "a.jsonl")
    source = write_jsonl({"document": "Text.", "summary": each} for each in lists)
    files = []
    for number, lines in enumerate(zip(*lists, strict=True)):
        (tmp_path / f"{number}.txt").write_text("\n".join(lines))
        files += ["--references", tmp_path / f"{number}.txt"]
    for args in ([own], [plain, own], [plain, "--input", source], [plain, *files]):
        done = run_cpmi("evaluate", *args, "--metrics", "rouge", "--format", "json")
        found = json.loads(done.out)["metrics"]["rouge1"]
        assert {system["mean"] for system in found["systems"].values()} == {0.5}
        assert "tokenizer:" in found["signature"] and found["signature"].endswith(__version__)


def test_bertscore_takes_each_figures_best_and_caches_by_all_references(tmp_path):
    class Canned(BertScore):
        signature = "canned"

        def __init__(self):
            pass

        def _match(self, pairs):
            return [{"a": [0.9, 0.2, 0.3], "b": [0.5, 0.6, 0.55]}[each] for each, _ in pairs]

    def figures(*others):
        record = Record("0", "summary", reference="a", other_references=list(others))
        (tallies,) = score_records(Canned(), [record], TallyCache(tmp_path))
        return [tally.amount for tally in tallies.values()]

    assert figures() == [0.9, 0.2, 0.3]
    assert figures("", "b") == [0.9, 0.6, 0.55]
