#!/usr/bin/env bash
# Installs, fetches the default models, and summarizes one article with and without CPMI.
# usage: scripts/quickstart.sh [DOCUMENT]
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)

"$repository/scripts/setup.sh" files
"$repository/.venv/bin/python" "$repository/examples/side_by_side.py" \
    "${1:-$repository/examples/article.txt}"
