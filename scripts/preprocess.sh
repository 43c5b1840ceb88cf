#!/usr/bin/env bash
# Raw corpus -> tokenized text -> fairseq's binary data, for the summarizer and its LM.
set -euo pipefail
PARTS=
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

WORKERS=${WORKERS:-$(env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

# These two add what does not change the output, and so must not make a stage out of date.
prepare() {
    cpmi prepare "$DATA_DIR" ${HOLD_OUT:+--hold-out "$HOLD_OUT"} --workers "$WORKERS" "$@"
}
binarize() {
    # fairseq does one worker's share alone, after the others have ended. More workers shrink it.
    fairseq-preprocess --workers $((WORKERS > 1 ? WORKERS + 8 : 1)) "$@"
}

# convert NAME SOURCE [DICTIONARY_FOLDER]
convert() {
    local inputs=(${3:+"$3/dict.txt"})
    [[ ! -e $2 ]] || inputs+=("$2")
    stage "pretrained/$1" "${inputs[@]}" -- \
        cpmi convert "$2" -o "pretrained/$1" ${3:+--dictionary-from "$3"}
}

tokenizer=
if [[ $PRETRAINED_SUMMARIZER ]]; then
    tokenizer=pretrained/summarizer
    convert summarizer "$PRETRAINED_SUMMARIZER"
fi
if [[ $PRETRAINED_LM ]]; then
    convert lm "$PRETRAINED_LM" "$tokenizer"
fi

stage text "$DATA_DIR" ${HOLD_OUT:+"$HOLD_OUT"} ${tokenizer:+"$tokenizer"} -- \
    prepare -o text ${tokenizer:+--tokenizer-from "$tokenizer"} "${PREPARE_FLAGS[@]}"

stage bin/summarizer text/{train,valid,test}.{source,target} ${tokenizer:+"$tokenizer/dict.txt"} -- \
    binarize --destdir bin/summarizer --source-lang source --target-lang target \
    --trainpref text/train --validpref text/valid --testpref text/test \
    --joined-dictionary ${tokenizer:+--srcdict "$tokenizer/dict.txt"}

# The second validation set, which fairseq names valid1, is the summaries alone.
stage bin/lm text/{train.lm,valid.lm,valid.target} bin/summarizer/dict.target.txt -- \
    binarize --destdir bin/lm --only-source --srcdict bin/summarizer/dict.target.txt \
    --trainpref text/train.lm --validpref text/valid.lm,text/valid.target
