#!/usr/bin/env bash
# Summarizes the test set with beam search and with CPMI, or just the one named.
set -euo pipefail
PARTS='beam cpmi'
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

for decoder in $PARTS; do
    inputs=(bin/summarizer/{dict,test}* summarizer)
    rule=(--cpmi-lambda 0)
    if [[ $decoder == cpmi ]]; then
        inputs+=(lm)
        rule=(--lm-path lm/model.pt --cpmi-lambda "$LAMBDA" --cpmi-tau "$TAU")
    fi

    traces=()
    for ((shard = 0; shard < GENERATE_SHARDS; shard++)); do
        folder=generated/$decoder-$shard
        stage "$folder" "${inputs[@]}" -- \
            fairseq-generate bin/summarizer --user-dir cpmi_fairseq --task cpmi \
            --path summarizer/model.pt "${rule[@]}" --truncate-source \
            --beam "$BEAM" --min-len "$MIN_LEN" --max-len-b "$MAX_LEN" \
            --no-repeat-ngram-size "$NO_REPEAT_NGRAM_SIZE" \
            --distributed-world-size "$GENERATE_SHARDS" --distributed-rank "$shard" \
            --results-path "$folder" --cpmi-trace "$folder/trace.jsonl" "${GENERATE_FLAGS[@]}"
        traces+=("$folder"/trace*.jsonl)
    done

    stage "results/$decoder.jsonl" "${traces[@]}" text/test.jsonl -- \
        cpmi collect "${traces[@]}" --input text/test.jsonl -o "results/$decoder.jsonl"
done
