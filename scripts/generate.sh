#!/usr/bin/env bash
# Summarizes the test set with beam search and with CPMI, or just the one named.
set -euo pipefail
PARTS='beam cpmi'
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

stage_settings
for decoder in $PARTS; do
    inputs=(bin/summarizer/{dict,test}* summarizer settings.json)
    rule=(--cpmi-preset "${OWN_SETTINGS}settings.json:beam")
    if [[ $decoder == cpmi ]]; then
        if [[ -f $PRESET ]]; then
            # A copy, because fairseq would split the original's path at a colon.
            stage preset.json "$PRESET" -- cp "$PRESET" preset.json
            PRESET=preset.json
            inputs+=(preset.json)
        fi
        inputs+=(lm)
        rule=(--lm-path lm/model.pt --cpmi-preset "${OWN_SETTINGS}settings.json${PRESET:+:$PRESET}")
    fi

    traces=()
    for ((shard = 0; shard < GENERATE_SHARDS; shard++)); do
        folder=generated/$decoder-$shard
        stage "$folder" "${inputs[@]}" -- \
            fairseq-generate bin/summarizer --user-dir cpmi_fairseq --task cpmi \
            --path summarizer/model.pt "${rule[@]}" --truncate-source \
            --distributed-world-size "$GENERATE_SHARDS" --distributed-rank "$shard" \
            --results-path "$folder" --cpmi-trace "$folder/trace.jsonl" "${GENERATE_FLAGS[@]}"
        traces+=("$folder"/trace*.jsonl)
    done

    stage "results/$decoder.jsonl" "${traces[@]}" text/test.jsonl -- \
        cpmi collect "${traces[@]}" --input text/test.jsonl -o "results/$decoder.jsonl"
done
