#!/usr/bin/env bash
# Installs, fetches FLAN-T5 and the detector, and summarizes one article.
# usage: scripts/quickstart.sh [DOCUMENT]
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)

"$repository/scripts/setup.sh" files serve
"$repository/.venv/bin/cpmi" summarize "${1:-$repository/examples/coins.txt}" \
    --model google/flan-t5-base
