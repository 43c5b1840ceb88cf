"""Runs that version 0.1 left half-finished go on from where they stopped.

Each file in v1/half/ was written by that version, and then cut in the middle of a record.
"""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

from cpmi_fairseq import Settings
from cpmi_fairseq.core import settings
from cpmi_fairseq.core.retired_settings import migrated
from cpmi_fairseq.detection.resume import DETECTIONS
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.journal import Journal
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.metrics.cache import TallyCache, digest
from cpmi_fairseq.tuning.identity import trial_digest

MODELS = ("half/input.jsonl", "--model", "summarizer", "--lm", "lm")


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1"))


def whole_lines(*paths):
    lines = (line for path in paths for line in path.read_bytes().splitlines(keepends=True))
    return {line for line in lines if line.endswith(b"\n")}


@pytest.mark.parametrize(
    ("verb", "name", "flags"),
    [
        ("summarize", "alone.jsonl", ()),
        ("summarize", "workers.jsonl", ()),
        ("summarize", "records.csv", ()),
        ("score", "scores.jsonl", ("--lambda", 0)),
    ],
)
def test_a_result_file_and_its_parts(run_cpmi, verb, name, flags):
    output = Path("half", name)
    if name == "records.csv":
        shutil.copy("half/alone.jsonl", output)
    kept = whole_lines(output, *Path(f"{output}.parts").glob("*"))
    done = run_cpmi(verb, *MODELS, "--preset", "settings.json", *flags, "-o", output)
    assert done.code == 0 and done.err.startswith(f"{4 - len(kept)} documents in")
    assert 0 < len(kept) < 4 and kept < whole_lines(output)
    assert [record.id for record in read_results(output)] == list("abcd")


def test_a_tuning_folder(run_cpmi):
    folder = Path("half/tuned/results")
    kept = {path: whole_lines(path) for path in folder.iterdir()}
    flags = "--search lambda=0.2 --search tau=1 --beam 2 --min-len 3 --max-len 5"
    done = run_cpmi("tune", *MODELS, *flags.split(), "--faithfulness", "names", "-o", folder.parent)
    assert done.code == 0 and set(folder.iterdir()) == set(kept)
    for path, lines in kept.items():
        assert lines <= whole_lines(path) and len(whole_lines(path)) == 4


def test_a_setting_added_later_counts_only_away_from_its_default(monkeypatch):
    later = dataclasses.field(default=7, metadata={"group": settings.SEARCH})
    later.name, later.type = "later", int
    monkeypatch.setitem(settings.FIELDS, "later", later)
    monkeypatch.setattr(Settings, "later", 7, raising=False)
    (path,) = Path("half/tuned/results").glob("beam-*")
    before, documents = next(read_results(path)).settings, DocumentFile(Path("half/input.jsonl"))

    now = migrated(before) | {"later": 7, "not_a_setting": None}
    assert path.stem == f"beam-{trial_digest(now, documents)}"
    assert not list(Journal(path).unfinished(documents, now))

    changed = migrated(before) | {"later": 8}
    assert trial_digest(changed, documents) not in path.stem
    with pytest.raises(ValueError, match="was made with later 7, not 8"):
        list(Journal(path).unfinished(documents, changed))


def test_detections_which_have_no_index():
    path = Path("half/detections.jsonl")
    documents = DocumentFile(Path("half/input.jsonl"))
    signature = json.loads(min(whole_lines(path)))["detector"]
    left = Journal(path, DETECTIONS).unfinished(documents, signature)
    assert [index for index, _ in left] == [3]


def test_the_metric_cache():
    key = digest("example")
    assert TallyCache(Path()).read([key]) == {key: {"example": (0.25, 1.0)}}
