import json

import pytest


@pytest.fixture
def write_jsonl(tmp_path):
    def write(name, rows):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


@pytest.fixture
def span_file(shared_data):
    return shared_data / "xsum-faith" / "hallucination_annotations_xsum_summaries.csv"
