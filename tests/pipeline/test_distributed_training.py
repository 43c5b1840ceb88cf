"""Training in two processes, which must pass a checkpoint from the first to the second."""

import os
import sys

import pytest
import torch

from cpmi_fairseq.compat.torchrun import share_cores
from tests.fairseq_tools import run_here, run_installed
from tests.tiny_models import WORDS

TORCHRUN = ("torchrun", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", 2)

# Each process trains twice and saves its own copy of the model, which spares a second start.
PROGRAM = """
import os, sys, torch
from fairseq import trainer
from fairseq_cli import train

load = trainer.Trainer.load_checkpoint

def load_and_keep(self, path, *args, **options):
    state = load(self, path, *args, **options)
    torch.save(self.model.state_dict(), f"{os.path.basename(path)}.{os.environ['RANK']}")
    return state

trainer.Trainer.load_checkpoint = load_and_keep
flags = sys.argv[:]
for updates in ("2", "4"):
    sys.argv = [*flags, "--max-update", updates]
    train.cli_main()
    torch.distributed.barrier()
"""


def test_fine_tuning_and_resuming_in_two_processes(tiny_pair, tmp_path):
    # A converter that transposes a weight saves it column by column.
    state = torch.load(tiny_pair.lm / "model.pt")
    weights = state["model"]
    weights.update({name: w.T.contiguous().T for name, w in weights.items() if "fc1.w" in name})
    torch.save(state, tmp_path / "start.pt")
    (tmp_path / "text").write_text("".join(f"{n} {n + 1} {n + 2}\n" for n in range(len(WORDS))))
    texts = [f"--{split}pref={tmp_path / 'text'}" for split in ("train", "valid")]
    dictionary = ("--srcdict", tiny_pair.lm / "dict.txt")
    run_here("preprocess", "--only-source", *texts, *dictionary, "--destdir", tmp_path / "bin")
    (tmp_path / "program.py").write_text(PROGRAM)
    width, hidden = weights["decoder.layers.0.fc2.weight"].shape
    layers = sum("fc1.w" in name for name in weights)
    flags = f"""bin --task language_modeling --arch transformer_lm --finetune-from-model start.pt
        --decoder-layers {layers} --decoder-embed-dim {width} --decoder-ffn-embed-dim {hidden}
        --decoder-input-dim {width} --decoder-output-dim {width} --decoder-attention-heads 2
        --decoder-learned-pos --decoder-normalize-before --share-decoder-input-output-embed
        --max-target-positions {len(weights["decoder.embed_positions.weight"]) - 2}
        --tokens-per-sample 8 --batch-size 2 --optimizer adam --lr 0.01 --num-workers 0 --cpu
        --distributed-world-size 2 --distributed-backend gloo --ddp-backend legacy_ddp"""
    done = run_installed(*TORCHRUN, "program.py", *flags.split(), cwd=tmp_path, timeout=300)
    assert done.returncode == 0, done.stderr[-3000:]
    last = torch.load(tmp_path / "checkpoints" / "checkpoint_last.pt")
    assert last["optimizer_history"][-1]["num_updates"] == 4
    for name in ("start.pt", "checkpoint_last.pt"):
        first, second = (torch.load(tmp_path / f"{name}.{rank}") for rank in (0, 1))
        torch.testing.assert_close(second, first, rtol=0, atol=0)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no CPU affinity")
@pytest.mark.parametrize(
    ("variables", "threads"),
    [
        ({"LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}, [8]),
        ({"LOCAL_WORLD_SIZE": "32", "OMP_NUM_THREADS": "1"}, [1]),
        ({"LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "3"}, []),
        ({"LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}, []),
        ({"LOCAL_WORLD_SIZE": "1", "OMP_NUM_THREADS": "1"}, []),
        ({"OMP_NUM_THREADS": "1"}, []),
    ],
)
def test_workers_share_the_cores_unless_the_user_chose(monkeypatch, variables, threads):
    asked = []
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    monkeypatch.setattr(torch, "set_num_threads", asked.append)
    share_cores()
    assert asked == threads
