#!/usr/bin/env bash
# Makes .venv in the checkout and installs the package there, with any extras named.
# usage: [PYTHON=python3.11] scripts/setup.sh [test] [lint] [benchmark]
set -euo pipefail
cd "$(dirname "$0")/.."

# The release that the tests ran on. Any from 2.6 is allowed.
TORCH=${TORCH:-torch==2.13.0}
extras=$(IFS=, && echo "$*")
stamp=.venv/.installed-$(cksum <setup.py | cut -d' ' -f1)-$extras
[[ ! -e $stamp ]] || exit 0

if [[ ! -x .venv/bin/python ]]; then
    python=${PYTHON:-python3}
    if ! "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))'; then
        echo "setup.sh: error: needs Python 3.10 to 3.12; name one with PYTHON=python3.11" >&2
        exit 2
    fi
    "$python" -m venv .venv
fi

install() {
    .venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}
echo "Installing into .venv, which takes a few minutes." >&2
# Later pips reject the metadata of omegaconf 2.0, which fairseq needs.
install 'pip<24.1' wheel Cython
.venv/bin/python -c 'import torch' 2>/dev/null || install "$TORCH"
# Its build needs Cython without declaring it.
install --no-build-isolation fastBPE==0.1.0
install --editable ".${extras:+[$extras]}"
touch "$stamp"
