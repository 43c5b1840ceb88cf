#!/usr/bin/env bash
# Installs what is missing and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh test
PATH=$PWD/.venv/bin:$PATH exec python -m pytest "$@"
