# shellcheck shell=bash disable=SC2034
# What the paper's configs share. Batch sizes are for one GPU: with more, divide --update-freq.

paper_training=(
    --optimizer adam --adam-betas '(0.9, 0.98)'
    --lr-scheduler inverse_sqrt --warmup-updates 4000 --warmup-init-lr 1e-7
    --patience 5 --no-epoch-checkpoints
)

# Each config adds a learning rate.
LM_FLAGS=(
    "${paper_training[@]}"
    --arch transformer_lm --share-decoder-input-output-embed --dropout 0.1 --weight-decay 0.01
    --tokens-per-sample 512 --sample-break-mode none --max-tokens 2048 --update-freq 32
)

GENERATE_SHARDS=8
