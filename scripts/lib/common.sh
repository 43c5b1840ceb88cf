# shellcheck shell=bash
# Reads CONFIG DATA_DIR WORK_DIR, loads the config, and moves into WORK_DIR. A script with PARTS
# takes their names as further arguments, which then replace PARTS.

((BASH_VERSINFO[0] > 4)) || set +u # Older versions take an empty array for an unset one.
unset CDPATH
REPOSITORY=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/stages.sh
source "$REPOSITORY/scripts/lib/stages.sh"

usage="usage: ${0##*/} CONFIG DATA_DIR WORK_DIR${PARTS:+ [${PARTS// /|}]}"
(($# >= 3)) || fail "$usage"
for part in "${@:4}"; do
    [[ $part && " ${PARTS:-} " == *" $part "* ]] || fail "$usage"
done
(($# == 3)) || PARTS=${*:4}
[[ -f $1/config.sh ]] || fail "$1: not a folder with a config.sh, like those in $REPOSITORY/configs"
[[ -d $2 ]] || fail "$2: no such folder"
CONFIG_DIR=$(cd -- "$1" && pwd -P)
DATA_DIR=$(cd -- "$2" && pwd -P)
mkdir -p -- "$3"
WORK_DIR=$(cd -- "$3" && pwd -P)
[[ $WORK_DIR/ != "$DATA_DIR"/* ]] || fail "WORK_DIR must lie outside DATA_DIR"

if ! command -v cpmi >/dev/null; then
    PATH=$REPOSITORY/.venv/bin:$PATH
    command -v cpmi >/dev/null || fail "cpmi is not installed; run $REPOSITORY/scripts/setup.sh"
fi

# shellcheck source=configs/defaults.sh
source "$REPOSITORY/configs/defaults.sh"
# shellcheck source=/dev/null
source "$CONFIG_DIR/config.sh"

[[ ! $HOLD_OUT || -e $HOLD_OUT ]] || fail "HOLD_OUT=$HOLD_OUT: no such file"
[[ $PRETRAINED_SUMMARIZER || ! $PRETRAINED_LM ]] ||
    fail "PRETRAINED_LM needs GPT-2's BPE, which comes with a PRETRAINED_SUMMARIZER"
for name in HOLD_OUT PRESET PRETRAINED_SUMMARIZER PRETRAINED_LM; do
    [[ ! -e ${!name} || ${!name} == /* ]] || printf -v "$name" %s "$PWD/${!name}"
done

# A summarizer that is used untrained keeps the settings that the config leaves empty.
OWN_SETTINGS=model:
if [[ ! $PRETRAINED_SUMMARIZER ]] || ((${#SUMMARIZER_FLAGS[@]})); then
    : "${BEAM:=5}" "${MIN_LEN:=1}" "${MAX_LEN:=200}" "${NO_REPEAT_NGRAM_SIZE:=0}"
    # shellcheck disable=SC2034
    OWN_SETTINGS=
fi

write_settings() {
    local name text='{"format": "cpmi-settings", "version": 1' gap=' '
    for name in lambda tau beam min_len max_len no_repeat_ngram_size; do
        [[ $name != min_len ]] || gap=$'\n '
        [[ ! $1 ]] || text+=",$gap\"$name\": $1"
        gap=' '
        shift
    done
    echo "$text}" >settings.json
}

# The config's decoding settings, as a settings file.
stage_settings() {
    stage settings.json -- write_settings \
        "$LAMBDA" "$TAU" "$BEAM" "$MIN_LEN" "$MAX_LEN" "$NO_REPEAT_NGRAM_SIZE"
}

# Commands then get short relative paths: fairseq would split WORK_DIR at a colon.
cd "$WORK_DIR" || exit
