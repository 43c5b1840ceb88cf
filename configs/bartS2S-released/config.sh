# shellcheck shell=bash disable=SC2034
# bartS2S as the paper has it: the released XSum model, so that only the LM is trained.

# shellcheck source=configs/bartS2S/config.sh
source "$REPOSITORY/configs/bartS2S/config.sh"

PRETRAINED_SUMMARIZER=facebook/bart-large-xsum
SUMMARIZER_FLAGS=()
