#!/usr/bin/env bash
# Compares CPMI with beam search on the test set, and prints the table.
set -euo pipefail
PARTS=
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

stage results/scores.txt results/{beam,cpmi}.jsonl -- \
    cpmi evaluate results/{beam,cpmi}.jsonl -o results/scores.txt "${EVALUATE_FLAGS[@]}"
cat results/scores.txt
