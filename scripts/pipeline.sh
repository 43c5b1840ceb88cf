#!/usr/bin/env bash
# From a raw corpus to a table that compares CPMI with beam search.
set -euo pipefail

if (($# != 3)); then
    echo "usage: ${0##*/} CONFIG DATA_DIR WORK_DIR" >&2
    exit 2
fi
for step in preprocess train generate score; do
    "$(dirname "$0")/$step.sh" "$@"
done
