import json
import random

import pytest

from tests.tiny_models import WORDS


@pytest.fixture(scope="session")
def pairs():
    """Each summary names the thing that its document is about."""
    pick = random.Random(0)

    def pair(number):
        thing = pick.choice(["bridge", "school", "market", "library"])
        document = f"The {thing} of AT&T {' '.join(pick.choices(WORDS[:3], k=pick.randint(2, 9)))}."
        return {"id": f"{number}00", "document": document, "summary": f"The {thing} isn't open."}

    sizes = {"train": range(48), "valid": range(48, 54), "test": range(54, 62)}
    return {split: [pair(number) for number in numbers] for split, numbers in sizes.items()}


@pytest.fixture
def corpus(pairs, tmp_path):
    folder = tmp_path / "raw data"
    folder.mkdir()
    for split, rows in pairs.items():
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder
