#!/usr/bin/env bash
# Trains the summarizer and its LM, or just the one named, and exports each as a model folder.
set -euo pipefail
PARTS='summarizer lm'
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

read -ra launcher <<<"${LAUNCHER:-}"
read -ra more_flags <<<"${TRAIN_FLAGS:-}"

train() {
    # glibc otherwise hands large tensors back to the kernel, and faults them in at every update.
    MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=$((1 << 34)) "${launcher[@]}" \
        fairseq-train --user-dir cpmi_fairseq --log-format simple "$@"
}

# train_model NAME PRETRAINED FLAG...
train_model() {
    local name=$1 start=${2:+pretrained/$1/model.pt}
    shift 2
    local command=(
        train "bin/$name" --save-dir "checkpoints/$name"
        ${start:+--finetune-from-model "$start"} "$@" "${more_flags[@]}"
    )
    if ((${NODE_RANK:-0} > 0)); then
        "${command[@]}" # The first node keeps the books.
    else
        stage --resumes "checkpoints/$name" "bin/$name"/{dict,train,valid}* ${start:+"$start"} -- \
            "${command[@]}"
    fi
}

# export_model NAME PRETRAINED TRAINED [PRESET]
export_model() {
    local name=$1 start=${2:+pretrained/$1} checkpoint=pretrained/$1/model.pt
    if (($3)); then
        checkpoint=checkpoints/$name/checkpoint_best.pt
        [[ -e $checkpoint ]] || checkpoint=checkpoints/$name/checkpoint_last.pt
    fi
    local tokenizer=(text/bpecodes)
    [[ ! $PRETRAINED_SUMMARIZER ]] || tokenizer=(text/{encoder.json,vocab.bpe})
    stage "$name" "$checkpoint" bin/lm/dict.txt "${tokenizer[@]}" ${4:+"$4"} -- \
        cpmi export "$checkpoint" -o "$name" --dictionary bin/lm/dict.txt --tokenizer-from text \
        ${start:+--started-from "$start"} ${4:+--preset "$4"}
}

# On the validation summaries, each after </s>: what CPMI asks of the LM.
# perplexity MODEL_FOLDER OUTPUT
perplexity() {
    fairseq-eval-lm bin/lm --path "$1/model.pt" --gen-subset valid1 --sample-break-mode eos \
        --shorten-method truncate --tokens-per-sample 512 --max-tokens 1024 --log-format simple |
        grep -o 'Loss (base 2).*' | tee "$2"
}

for part in $PARTS; do
    if [[ $part == summarizer ]]; then
        flags=${#SUMMARIZER_FLAGS[@]} pretrained=$PRETRAINED_SUMMARIZER
        task=(--task summarization "${SUMMARIZER_FLAGS[@]}")
    else
        flags=${#LM_FLAGS[@]} pretrained=$PRETRAINED_LM
        task=(--task language_modeling --ignore-unused-valid-subsets "${LM_FLAGS[@]}")
    fi
    ((flags)) || [[ $pretrained ]] || fail "the config neither trains nor names a $part"
    ((flags == 0)) || train_model "$part" "$pretrained" "${task[@]}"
    ((${NODE_RANK:-0} == 0)) || continue

    if [[ $part == summarizer ]]; then
        stage_settings
        export_model summarizer "$pretrained" "$flags" settings.json
    else
        export_model lm "$pretrained" "$flags"
        for model in ${pretrained:+pretrained/lm} lm; do
            result=perplexity/${model/\//-}.txt
            stage "$result" "$model" bin/lm/valid1.* -- perplexity "$model" "$result"
        done
    fi
done
