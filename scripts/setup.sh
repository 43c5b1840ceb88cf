#!/usr/bin/env bash
# Makes .venv in the checkout and installs the package there, with any extras named.
# usage: [PYTHON=python3.11] [TORCH=torch==VERSION] scripts/setup.sh [files] [test] [lint] [benchmark]
set -euo pipefail
cd "$(dirname "$0")/.."

extras=$(IFS=, && echo "$*")
stamp=.venv/.installed-$(cksum <setup.py | cut -d' ' -f1)-$extras
[[ ! -e $stamp || ${TORCH:-} ]] || exit 0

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
installed_torch() {
    .venv/bin/python -c 'from importlib.metadata import version; print(version("torch"))' 2>/dev/null
}
if [[ ${TORCH:-} ]] || ! installed_torch >/dev/null; then
    install "${TORCH:-torch==2.13.0}" # The release that the tests run on.
fi
# fairseq asks for torchaudio, whose newest release would otherwise bring a torch of its own.
torch=$(installed_torch)
echo "torch==$torch" >.venv/torch-constraint.txt
# Its build needs Cython without declaring it.
install --no-build-isolation fastBPE==0.1.0
if ! install --constraint .venv/torch-constraint.txt --editable ".${extras:+[$extras]}"; then
    echo "setup.sh: error: pip failed, and torch $torch was left as it is. This package needs" \
        "$(grep -o 'torch>=[0-9.]*' setup.py); TORCH=torch==VERSION installs another." >&2
    exit 2
fi
touch "$stamp"
