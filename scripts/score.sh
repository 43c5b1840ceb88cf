#!/usr/bin/env bash
# Compares CPMI with beam search on the test set, and prints the table.
set -euo pipefail
PARTS=
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

stage results/scores.txt results/{beam,cpmi}.jsonl -- \
    cpmi evaluate results/{beam,cpmi}.jsonl -o results/scores.txt "${EVALUATE_FLAGS[@]}"
cat results/scores.txt

if [[ $REPAIR ]]; then
    stage --resumes results/repaired.jsonl results/cpmi.jsonl -- \
        cpmi repair results/cpmi.jsonl -o results/repaired.jsonl
    # A repaired summary has no decoding steps to count.
    stage results/repaired.txt results/{cpmi,repaired}.jsonl -- \
        cpmi evaluate results/{cpmi,repaired}.jsonl -o results/repaired.txt \
        "${EVALUATE_FLAGS[@]/,gated/}"
    cat results/repaired.txt
fi
