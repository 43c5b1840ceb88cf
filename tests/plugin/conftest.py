import random
import shutil
from types import SimpleNamespace

import pytest

from tests.fairseq_tools import run_here
from tests.tiny_models import WORDS

TRAINING = (  # noqa: SIM905
    "--optimizer adam --lr 0.01 --max-tokens 600 --cpu --num-workers 0 --no-epoch-checkpoints "
    "--disable-validation --log-format none --save-interval 100 --decoder-embed-dim 32 "
    "--decoder-ffn-embed-dim 48 --decoder-layers 1 --decoder-attention-heads 2"
).split()
SUMMARIZER = (  # noqa: SIM905
    "--arch transformer_wmt_en_de --share-all-embeddings --encoder-embed-dim 32 "
    "--encoder-ffn-embed-dim 48 --encoder-layers 1 --encoder-attention-heads 2"
).split()
LM = "--task language_modeling --arch transformer_lm --sample-break-mode eos".split()  # noqa: SIM905


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Two summarizers and an LM, made by stock fairseq-preprocess and fairseq-train."""
    root = tmp_path_factory.mktemp("trained")
    pick = random.Random(0)
    for split, count in (("train", 200), ("valid", 4), ("test", 8)):
        sources = [pick.choices(WORDS, k=pick.randint(4, 20)) for _ in range(count)]
        targets = [["the", "council", *source[: pick.randint(2, 4)], "said"] for source in sources]
        for side, lines in (("src", sources), ("tgt", targets)):
            (root / f"{split}.{side}").write_text("".join(" ".join(w) + "\n" for w in lines))
    data, lm_data = root / "data", root / "lm-data"
    splits = [f"--{split}pref={root / split}" for split in ("train", "valid", "test")]
    # Unpadded, since stock fairseq may choose a filler such as madeupword0001, and CPMI never does.
    joined = ("--joined-dictionary", "--padding-factor", 1, "--destdir", data)
    run_here("preprocess", "-s", "src", "-t", "tgt", *splits, *joined)
    targets = [f"{split}.tgt" for split in splits]
    dictionary = data / "dict.tgt.txt"
    run_here("preprocess", "--only-source", *targets, "--srcdict", dictionary, "--destdir", lm_data)
    shutil.copy(dictionary, data / "dict.txt")

    def train(name, *args):
        run_here("train", *args, *TRAINING, "--max-update", 40, "--save-dir", root / name)
        return root / name / "checkpoint_last.pt"

    return SimpleNamespace(
        root=root,
        data=data,
        lm_data=lm_data,
        model=train("model", data, *SUMMARIZER),
        other=train("other", data, *SUMMARIZER, "--seed", 2),
        lm=train("lm", lm_data, *LM),
        summarizer_flags=[*SUMMARIZER, *TRAINING],
    )
