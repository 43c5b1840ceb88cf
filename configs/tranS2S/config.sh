# shellcheck shell=bash disable=SC2034
# The paper's transformer, trained from scratch, and its LM.

# shellcheck source=configs/paper.sh
source "$REPOSITORY/configs/paper.sh"

PREPARE_FLAGS=(--bpe-merges 50000)

SUMMARIZER_FLAGS=(
    "${paper_training[@]}"
    --arch transformer_wmt_en_de --share-all-embeddings --dropout 0.3 --weight-decay 0
    --criterion label_smoothed_cross_entropy --label-smoothing 0.1
    --lr 7e-5 --max-source-tokens 1024 --max-tokens 4096 --update-freq 64
)
LM_FLAGS+=(--lr 1e-4)

LAMBDA=0.1312
TAU=3.5618
