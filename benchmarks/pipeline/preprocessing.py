"""How the time of scripts/preprocess.sh grows with the number of training articles."""

import argparse
import itertools
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
SIZES, XSUM = (4_000, 40_000), 226_711


def seconds_for(config: Path, data: Path, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        corpus = shutil.copytree(data, Path(folder, "corpus"), copy_function=shutil.copyfile)
        lines = (data / "train.jsonl").read_bytes().splitlines(keepends=True)
        (corpus / "train.jsonl").write_bytes(
            b"".join(itertools.islice(itertools.cycle(lines), size))
        )
        command = [ROOT / "scripts" / "preprocess.sh", config, corpus, Path(folder, "work")]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("data", type=Path, help="its train.jsonl is repeated as needed")
    args = parser.parse_args()
    small, large = (seconds_for(args.config, args.data, size) for size in SIZES)
    each = (large - small) / (SIZES[1] - SIZES[0])
    print(f"{SIZES[0]:,} articles: {small:.0f} s; {SIZES[1]:,}: {large:.0f} s")
    print(f"{1000 * each:.1f} ms an article, so {(small + each * XSUM) / 60:.0f} min for all XSum")


if __name__ == "__main__":
    main()
