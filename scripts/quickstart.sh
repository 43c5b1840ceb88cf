#!/usr/bin/env bash
# Installs, fetches FLAN-T5 and the detector, and summarizes one article with three decoders.
# usage: scripts/quickstart.sh [DOCUMENT]
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)

"$repository/scripts/setup.sh" files serve
"$repository/.venv/bin/python" "$repository/examples/side_by_side.py" \
    "${1:-$repository/examples/coins.txt}"
