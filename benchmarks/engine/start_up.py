"""From starting a command to its end, on one short article, with the models cached."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.engine.fairseq_files import generate_command

ARTICLE = Path(__file__).resolve().parents[2] / "examples" / "article.txt"
OURS = "cpmi summarize"


def seconds_of(command: list[str], environment: dict[str, str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    lengths = 10, 60
    ours = [
        "cpmi",
        "summarize",
        str(ARTICLE),
        "--no-verify",
        "--beam",
        "5",
        "--no-repeat-ngram-size",
        "0",
    ]
    ours += ["--min-len", str(lengths[0]), "--max-len", str(lengths[1]), "--length-penalty", "1"]
    with tempfile.TemporaryDirectory() as folder:
        stock = generate_command([ARTICLE.read_text(encoding="utf-8")], Path(folder), *lengths)
        commands = {OURS: (ours, {}), "cpmi --help": (["cpmi", "--help"], {})}
        commands["fairseq-generate with --lm-path"] = stock, {}
        if args.against:
            commands[f"{OURS} of {args.against}"] = ours, {"PYTHONPATH": str(args.against)}
        turns = [{n: seconds_of(*c) for n, c in commands.items()} for _ in range(args.repeats)]
    for name in commands:
        ratios = [turn[name] / turn[OURS] for turn in turns]
        spread = f"{median(ratios):.2f} of ours ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{name}: {median(turn[name] for turn in turns):.1f} s, {spread}")


if __name__ == "__main__":
    main()
