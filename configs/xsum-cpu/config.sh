# shellcheck shell=bash disable=SC2034
# A real XSum summarizer on two CPU cores: one pass over 4,000 pairs.

PRETRAINED_SUMMARIZER=facebook/bart-base
PRETRAINED_LM=distilbert/distilgpt2

# The LM reads every summary, and the start of 800 articles.
PREPARE_FLAGS=(--lm-sources 800)

on_cpu=(
    --criterion autocast_cross_entropy --optimizer fused_adam --adam-betas '(0.9, 0.98)'
    --weight-decay 0.01 --clip-norm 1 --lr-scheduler polynomial_decay
    --max-epoch 1 --no-epoch-checkpoints --keep-interval-updates 1 --log-interval 10
)

SUMMARIZER_FLAGS=(
    "${on_cpu[@]}"
    --arch bart_base --prepend-bos --max-source-tokens 256 --freeze-encoder-layers 4
    --label-smoothing 0.1
    --batch-size 8 --lr 1e-4 --warmup-updates 30 --total-num-update 500
    --save-interval-updates 170 --max-valid-steps 7
)

LM_FLAGS=(
    "${on_cpu[@]}"
    --arch transformer_lm --decoder-layers 6 --decoder-embed-dim 768 --decoder-attention-heads 12
    --decoder-input-dim 768 --decoder-output-dim 768 --decoder-ffn-embed-dim 3072
    --activation-fn gelu_accurate --decoder-learned-pos --decoder-normalize-before
    --no-scale-embedding --share-decoder-input-output-embed --max-target-positions 1024
    # One text a sample, so that each starts after </s>, as a summary does when it is decoded.
    --sample-break-mode eos --shorten-method truncate --tokens-per-sample 80
    --max-tokens 640 --required-batch-size-multiple 1
    --lr 1e-4 --warmup-updates 20 --total-num-update 300 --max-valid-steps 7
)

# λ and τ stay at the paper's values for bartS2S.
MIN_LEN=10
MAX_LEN=60
NO_REPEAT_NGRAM_SIZE=3
GENERATE_FLAGS=(--batch-size 32 --cpu --cpmi-precision int8)
GENERATE_SHARDS=3

# The three metrics that run a model would take longer than the training; see docs/results.md.
EVALUATE_FLAGS=(--metrics "rouge,names,copying,length,gated")
