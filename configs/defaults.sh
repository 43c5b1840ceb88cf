# shellcheck shell=bash disable=SC2034
# Everything that a config.sh may set. It can use $CONFIG_DIR, $DATA_DIR and $REPOSITORY.

# Hugging Face names or folders to start from. Empty: train from scratch.
PRETRAINED_SUMMARIZER=
PRETRAINED_LM=

# Flags for `cpmi prepare`. A pre-trained summarizer brings its own tokenizer.
PREPARE_FLAGS=()
# Articles to leave out of the test set; usually given in the environment.
HOLD_OUT=${HOLD_OUT:-}

# Flags for fairseq-train. With none, the pre-trained model is used as it is.
SUMMARIZER_FLAGS=()
LM_FLAGS=()

# Decoding, here and as the defaults of the exported summarizer.
LAMBDA=0.065602
TAU=3.5987
# Left empty, these are 5, 1, 200 and 0, or the summarizer's own if it is used untrained.
BEAM=
MIN_LEN=
MAX_LEN=
NO_REPEAT_NGRAM_SIZE=
# A preset's name, or a settings file from `cpmi tune`, to override those in the CPMI run.
PRESET=${PRESET:-}

# More flags for fairseq-generate.
GENERATE_FLAGS=()
# The test set is decoded in this many pieces; an interruption loses one at most.
GENERATE_SHARDS=1

# If set, `cpmi repair` runs on CPMI's summaries, and a second table compares the two.
REPAIR=${REPAIR:-}

# Flags for `cpmi evaluate`. With none it gives every metric, and so runs three large models.
EVALUATE_FLAGS=()
