# shellcheck shell=bash disable=SC2034
# tranS2S in miniature, for a few dozen pairs. It tests the pipeline, and downloads nothing.

PREPARE_FLAGS=(--bpe-merges 300)

tiny=(
    --decoder-layers 1 --decoder-embed-dim 64 --decoder-ffn-embed-dim 128
    --decoder-attention-heads 2 --decoder-normalize-before --dropout 0
    --optimizer adam --adam-betas '(0.9, 0.98)' --lr 5e-3 --lr-scheduler inverse_sqrt
    --warmup-updates 20 --max-update 150 --num-workers 0
    # So few pairs overfit at once: validate only at the end, or the first checkpoint is the best.
    --no-epoch-checkpoints --save-interval 10 --validate-after-updates 150
)

SUMMARIZER_FLAGS=(
    "${tiny[@]}"
    --arch transformer_wmt_en_de --share-all-embeddings
    --encoder-layers 1 --encoder-embed-dim 64 --encoder-ffn-embed-dim 128
    --encoder-attention-heads 2 --encoder-normalize-before
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --max-source-tokens 64 --batch-size 16
)

LM_FLAGS=(
    "${tiny[@]}"
    --arch transformer_lm --share-decoder-input-output-embed
    --decoder-input-dim 64 --decoder-output-dim 64
    --sample-break-mode eos --shorten-method truncate --tokens-per-sample 64 --batch-size 16
)

LAMBDA=0.1312
TAU=1.0
MAX_LEN=40
EVALUATE_FLAGS=(--metrics "rouge,names,copying,length,gated")
