#!/usr/bin/env bash
# Compares CPMI with beam search on the test set, and prints the table.
set -euo pipefail
PARTS=
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

systems=(results/{beam,cpmi}.jsonl)
if [[ $REPAIR ]]; then
    stage --resumes results/repaired.jsonl results/cpmi.jsonl -- \
        cpmi repair results/cpmi.jsonl -o results/repaired.jsonl
    systems+=(results/repaired.jsonl)
fi
stage results/scores.txt "${systems[@]}" -- \
    cpmi evaluate "${systems[@]}" -o results/scores.txt "${EVALUATE_FLAGS[@]}"
cat results/scores.txt
