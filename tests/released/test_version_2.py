"""Files that version 0.2 stored must open unchanged. Never regenerate v2/."""

import json
from pathlib import Path

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.checksums import is_intact
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.files.results import read_results

STORED = Path(__file__).with_name("v2")


def test_a_cached_models_card_and_checksums():
    card = ModelCard.read(STORED / "cached")
    assert (card.barred, card.ignored, card.revision) == (
        [[7, 8]],
        ["repetition_penalty"],
        "0" * 40,
    )
    assert is_intact(STORED / "cached")


def test_a_repaired_summary():
    (record,) = read_results(STORED / "repaired.jsonl")
    assert record.summary == record.sentences[0]["text"] == record.changes[0]["replacement"]
    assert record.original.endswith("in Leeds.")


def test_a_detection_opens_whole_and_no_kind_of_failure_is_made_up():
    stored = json.loads((STORED / "detections.jsonl").read_text(encoding="utf-8"))
    found = Detection.from_json(stored, "v2").to_json()
    assert [each.pop("verdict", None) for each in found["sentences"]] == ["supported", None]
    assert found | {"index": 0} == stored | {"version": 3, "files": [], "warnings": []}
