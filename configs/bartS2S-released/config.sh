# shellcheck shell=bash disable=SC2034
# bartS2S as the paper has it: the released XSum model, so that only the LM is trained.

# shellcheck source=configs/bartS2S/config.sh
source "$REPOSITORY/configs/bartS2S/config.sh"

PRETRAINED_SUMMARIZER=facebook/bart-large-xsum
SUMMARIZER_FLAGS=()

# The authors decode with fairseq's defaults and without <s>, not as the model's own settings say.
BEAM=5
MIN_LEN=1
MAX_LEN=200
NO_REPEAT_NGRAM_SIZE=0
GENERATE_FLAGS+=(--cpmi-no-bos --lenpen 1)
