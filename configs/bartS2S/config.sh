# shellcheck shell=bash disable=SC2034
# BART-large fine-tuned on XSum, and the paper's LM for its vocabulary.

# shellcheck source=configs/paper.sh
source "$REPOSITORY/configs/paper.sh"

PRETRAINED_SUMMARIZER=facebook/bart-large

# The paper took this model ready-made; these are the settings of fairseq's XSum recipe for BART.
SUMMARIZER_FLAGS=(
    --arch bart_large --dropout 0.1 --attention-dropout 0.1
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --optimizer adam --adam-betas '(0.9, 0.999)' --weight-decay 0.01 --clip-norm 0.1
    --lr 3e-5 --lr-scheduler polynomial_decay --warmup-updates 500 --total-num-update 15000
    --max-update 15000 --max-tokens 2048 --update-freq 16 --required-batch-size-multiple 1
    --find-unused-parameters --no-epoch-checkpoints
)
LM_FLAGS+=(--lr 5e-4)

# The paper prints 0.65602; its authors' logs have this.
LAMBDA=0.065602
TAU=3.5987
