"""`cpmi tune` on the tiny random pair."""

import json
import statistics
from collections import Counter

import pytest

from cpmi_fairseq import Document, Settings, Summarizer
from cpmi_fairseq.corpus.labels import LabelledText, TokenLabel, token_labels
from cpmi_fairseq.engine.tuned import TunedStepper
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.tuning.initial_tokens import InitialTokens
from tests.tiny_models import sentences

DOCUMENTS = [
    Document(f"d{number}", text, summary)
    for number, (text, summary) in enumerate(zip(sentences(5), sentences(5, 1, 6, 9), strict=True))
]
# No label for the last reference, and no hallucination in the first.
LABELS = {
    document.id: LabelledText(
        document.id,
        words := document.summary.split(),
        [number > 0 and place in (1, 2, 4) for place in range(len(words))],
    )
    for number, document in enumerate(DOCUMENTS[:-1])
}


@pytest.fixture
def valid(write_jsonl):
    return write_jsonl({"id": d.id, "document": d.text, "summary": d.summary} for d in DOCUMENTS)


@pytest.fixture
def labels(write_jsonl):
    return write_jsonl(map(vars, LABELS.values()), "labels.jsonl")


@pytest.fixture
def models(tiny_pair):
    return "--model", tiny_pair.model, "--lm", tiny_pair.lm


@pytest.fixture
def tune(run_cpmi, valid, models, tmp_path):
    def tune(*options, folder="tuned"):
        command = ("tune", valid, "-o", tmp_path / folder, *models, "--faithfulness", "names")
        return run_cpmi(*command, *options)

    return tune


@pytest.fixture
def work(monkeypatch):
    """Counts what the models are asked to do."""
    counts = Counter()

    def count(method, amount):
        original = getattr(TunedStepper, method)

        def counted(self, *args):
            counts[method] += amount(*args)
            return original(self, *args)

        monkeypatch.setattr(TunedStepper, method, counted)

    count("_encode", len)
    count("teacher_force", lambda source, prefix: 1)
    return counts


def test_the_settings_file_reproduces_the_best_trial(
    tune, run_cpmi, valid, labels, models, tmp_path
):
    run = tune("--labels", labels, "--rouge-weight", "0", "--trials", "5", "--beam", "2")
    assert run.code == 0, run.err
    assert "labels 4 of 5 references" in run.err
    folder, again = tmp_path / "tuned", tmp_path / "again.jsonl"
    settings = json.loads((folder / "settings.json").read_text())
    assert settings["lambda"] > 0
    assert f"Best: λ = {settings['lambda']}, τ = {settings['tau']}" in run.out

    run_cpmi("summarize", valid, *models, "--preset", folder / "settings.json", "-o", again)
    best = settings["notes"]["best"]
    assert [(r.summary, r.settings) for r in read_results(again)] == [
        (r.summary, r.settings) for r in read_results(folder / best["results"])
    ]
    table = json.loads(run_cpmi("evaluate", again, "--metrics", "gated", "--format", "json").out)
    assert table["metrics"]["gated"]["systems"]["again"] == best["gated"]
    for plot in ("heatmap.png", "tradeoff.png"):
        assert (folder / plot).read_bytes().startswith(b"\x89PNG")


def test_initial_scores_equal_a_fresh_scoring(tiny_pair):
    summarizer = Summarizer.load(tiny_pair.model, tiny_pair.lm)
    initial = InitialTokens(summarizer, DOCUMENTS, LABELS)
    middling = statistics.mean(initial.entropies)
    for lambda_, tau in [(0.5, 0.0), (0.0, 0.0), (0.2, middling), (0.5, 0.0)]:
        expected = []
        for record in summarizer.score(DOCUMENTS[:-1], lambda_=lambda_, tau=tau):
            labelled = zip(
                record.normalized_score,
                token_labels(record.tokens[:-1], LABELS[record.id]),
                strict=False,
            )
            scores = [score for score, label in labelled if label is TokenLabel.INITIAL]
            expected.append(pytest.approx((sum(scores), len(scores)), abs=1e-4))
        assert initial.tallies(Settings(lambda_, tau)) == expected
    assert len(initial.entropies) == 2 * 3


def test_sources_are_encoded_and_references_scored_once(tune, labels, work):
    run = tune("--labels", labels, "--search", "lambda=0.1,0.3", "--search", "tau=0,2")
    assert run.err.count("ROUGE-L 0.") == 1 + 4
    assert work == {"_encode": len(DOCUMENTS), "teacher_force": 2 * len(LABELS)}


def test_a_killed_search_ends_as_an_unbroken_one(tune, labels, tmp_path, monkeypatch):
    options = ("--labels", labels, "--trials", "12", "--batch-size", "1", "--max-len", "4")
    stream, written = Summarizer.stream, []

    def stream_until_killed(*args, **keywords):
        for record in stream(*args, **keywords):
            if len(written) == kill_at:
                raise KeyboardInterrupt
            written.append(record)
            yield record

    monkeypatch.setattr(Summarizer, "stream", stream_until_killed)
    kill_at = 57
    assert tune(*options).code == 130
    with max((tmp_path / "tuned/results").iterdir()).open("a") as file:
        file.write('{"format": "cpmi-res')
    kill_at = None
    resumed = tune(*options)

    assert len(written) == (1 + 12) * len(DOCUMENTS)
    assert resumed.out == tune(*options, folder="unbroken").out


def test_without_labels_tau_follows_the_entropies_of_beam_search(tune, tmp_path):
    assert "lowest “New name or number” within 0.01 ROUGE-L" in tune("--trials", "1").out
    notes = json.loads((tmp_path / "tuned/settings.json").read_text())["notes"]
    low, high = map(float, notes["space"]["tau"].split(":"))
    beam = read_results(tmp_path / "tuned" / notes["beam_search"]["results"])
    entropies = [entropy for record in beam for entropy in record.entropy]
    gated = [statistics.mean(entropy >= tau for entropy in entropies) for tau in (low, high)]
    assert gated == pytest.approx([0.75, 0.02], abs=0.03)


def test_other_documents_do_not_reuse_the_folders_summaries(tune):
    options = ("--lambda", "0.2", "--tau", "1")
    assert "Trials on 2 documents" in tune(*options, "--limit", "2").out
    assert "Trials on 5 documents" in tune(*options).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--objective", "paper"], "needs --labels"),
        (["--max-rouge-loss", "2"], "one point is 0.01"),
        (["--max-rouge-loss", "nan"], "must be a number from 0"),
        (["--search", "tau=1:2", "--tau", "3"], "tau is both searched and fixed"),
        (["--trials", "0"], "must be a whole number from 1"),
        (["--input-format", "lines"], 'document 0 has no "summary"'),
    ],
)
def test_bad_input_gets_one_line(tune, options, cause):
    run = tune(*options)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_labels_that_cannot_serve_are_refused(tune, labels, write_jsonl):
    assert "mark no word" in tune("--labels", labels, "--limit", "1").err
    strangers = write_jsonl([{"id": "x", "words": ["a"], "labels": [1]}], "other.jsonl")
    assert "none of the documents' ids, such as 'd0'" in tune("--labels", strangers).err
