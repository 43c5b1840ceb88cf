"""The checker's speed: `cpmi detect` over another version's, and its encoder over ONNX Runtime."""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import torch
from tabulate import tabulate

import cpmi_fairseq
from benchmarks.engine.processes import processor
from benchmarks.engine.turns import speed_over, stored
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.files import write_text
from cpmi_fairseq.detection.entailment_model import EntailmentModel
from cpmi_fairseq.detection.weights import TIERS, Weights
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.results import json_line
from cpmi_fairseq.text.segments import claims

OUR_CHECKOUT = Path(cpmi_fairseq.__file__).parents[1]
# About the length of a claim with its evidence.
SEQUENCES, TOKENS = 12, 240
SHORT_TURNS = 5

Timer = Callable[[], float]


def seconds_to_verdicts(checkout: Path, documents: Sequence[Document], folder: Path) -> float:
    """From the start of the command to the last of its records."""
    rows = (json_line({"document": each.text, "summary": each.summary}) for each in documents)
    write_text(folder / "input.jsonl", "".join(rows))
    command = [sys.executable, "-u", "-m", "cpmi_fairseq", "detect", "input.jsonl"]
    environment, started = os.environ | {"PYTHONPATH": str(checkout.resolve())}, time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder, env=environment) as process:
        times = [time.perf_counter() - started for _ in process.stdout]
    if process.returncode or len(times) != len(documents):
        raise SystemExit(f"{checkout}: cpmi detect failed")
    return times[-1]


def onnx_session(weights: Weights, folder: Path):
    """transformers' model, with its weights rounded by ONNX Runtime's dynamic quantization."""
    import onnxruntime
    import transformers
    from onnxruntime.quantization import QuantType, quantize_dynamic

    exact, rounded = folder / "fp32.onnx", folder / "int8.onnx"
    if not rounded.exists():
        model = transformers.AutoModel.from_pretrained(
            weights.model, revision=weights.revision, dtype=torch.float32
        )
        names = {"input_names": ["tokens"], "output_names": ["states"]}
        # Of one length, so that the projections of the positions are folded into constants.
        torch.onnx.export(model, (torch.arange(TOKENS)[None],), exact, dynamo=False, **names)
        options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8}
        quantize_dynamic(exact, rounded, op_types_to_quantize=["MatMul"], **options)
        exact.unlink()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    return onnxruntime.InferenceSession(rounded, options, ["CPUExecutionProvider"])


def encoders(documents: Sequence[Document], folder: Path) -> list[Timer]:
    weights = Weights.read(TIERS["accurate"])
    model = EntailmentModel(weights.model, weights.revision, torch.device("cpu"))
    encoder, session = model.encoder("int8"), onnx_session(weights, folder)
    tokenized = (model.tokenizer.encode(each.text).ids[:TOKENS] for each in documents)
    sequences = [torch.tensor(each) for each in tokenized if len(each) == TOKENS][:SEQUENCES]

    @torch.inference_mode()
    def seconds_of(encode: Callable[[torch.Tensor], object]) -> float:
        encode(sequences[0])
        started = time.perf_counter()
        for tokens in sequences:
            encode(tokens)
        return time.perf_counter() - started

    both = encoder.last_states, lambda tokens: session.run(None, {"tokens": tokens[None].numpy()})
    return [partial(seconds_of, each) for each in both]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="documents with their summaries")
    add("against", type=Path, help="a checkout of the other version")
    add("folder", type=Path, help="where finished cases are kept, so that a run resumes")
    add("--summaries", type=int, default=60)
    add("--repeats", type=int, default=3, help=f"the shorter cases take {SHORT_TURNS} turns")
    args = parser.parse_args()
    documents = random.Random(0).sample(list(DocumentFile(args.input)), args.summaries)
    first = Document("", documents[0].text, claims(documents[0].summary)[0].text)

    def commands(chosen: Sequence[Document]) -> list[Timer]:
        checkouts = OUR_CHECKOUT, args.against
        for checkout in checkouts:  # Compiles its kernels, and fills the system's cache.
            seconds_to_verdicts(checkout, [first], args.folder)
        return [partial(seconds_to_verdicts, each, chosen, args.folder) for each in checkouts]

    def race(timers: Callable[[], list[Timer]], turns: int) -> list[list[float]]:
        both = timers()
        return [[timer() for timer in both] for _ in range(turns)]

    cases = {
        "first-verdict": (partial(commands, [first]), SHORT_TURNS),
        "encoder": (partial(encoders, documents, args.folder), SHORT_TURNS),
        "detect": (partial(commands, documents), args.repeats),
    }
    table = []
    for name, case in cases.items():
        turns = stored(args.folder / f"{name}.json", partial(race, *case))
        seconds = list(zip(*turns, strict=True))
        table.append([name, speed_over(*seconds), *(f"{median(each):.1f}" for each in seconds)])
    print(f"{processor()}, {torch.get_num_threads()} cores\n")
    print(tabulate(table, ["Case", "Our speed over the peer", "Our seconds", "Its"], "github"))


if __name__ == "__main__":
    main()
