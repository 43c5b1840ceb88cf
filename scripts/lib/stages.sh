# shellcheck shell=bash
# Runs a command as a stage: skipped when finished, resumed when interrupted, and started afresh
# when its command or the contents of its inputs have changed. Paths are relative to WORK_DIR.

fail() {
    echo "${0##*/}: error: $*" >&2
    exit 2
}

# One checksum of a file, or of a folder's files and their names. Logs and hidden files don't count.
checksum() {
    if [[ -d $1 ]]; then
        (cd "$1" && find -L . -name '.?*' -prune -o -type f ! -name '*.log' -exec cksum {} + |
            LC_ALL=C sort | cksum)
    else
        cksum <"$1"
    fi
}

# What decides a stage's output: its inputs, then `--`, then its command.
describe_stage() {
    local sum
    echo "cpmi-stage 1"
    while [[ $1 != -- ]]; do
        [[ -e $1 ]] || fail "$1 is missing from $PWD; run the earlier scripts first"
        sum=$(checksum "$1") || fail "cannot read $1"
        echo "input $sum"
        shift
    done
    printf '%s\n' "$@"
}

# Keeps one outdated version of an output, since it may have taken days to make.
set_aside() {
    echo "== $1: out of date; moved to outdated/$1" >&2
    rm -rf "outdated/$1"
    mkdir -p "$(dirname "outdated/$1")"
    mv "$1" "outdated/$1"
}

run_and_time() {
    local name=$1 TIMEFORMAT=$'%0R\t%0U\t%0S' seconds
    shift
    mkdir -p logs
    seconds=$({ time "$@" 2>&1 | tee -a "logs/$name.log" >&3; } 3>&2 2>&1) ||
        fail "$name failed; see $PWD/logs/$name.log"
    [[ -e times.tsv ]] || printf 'stage\twall_seconds\tuser_seconds\tsystem_seconds\n' >times.tsv
    printf '%s\t%s\n' "$name" "$seconds" >>times.tsv
}

# Waits for any other run of the same stage, where flock exists.
lock_stage() {
    mkdir -p .stages
    exec 9>"$1.lock"
    if command -v flock >/dev/null && ! flock -n 9; then
        echo "== waiting for another run to let go of $PWD/$1.lock" >&2
        flock 9 || true # Some network file systems have no locks.
    fi
}

# stage [--resumes] OUTPUT INPUT... -- COMMAND...
# With --resumes, COMMAND carries on from an unfinished OUTPUT; otherwise that is removed first.
stage() (
    local resumes=false
    if [[ $1 == --resumes ]]; then
        resumes=true
        shift
    fi
    local output=$1 name=${1//\//-} wanted
    local stamp=.stages/$name
    shift
    lock_stage "$stamp"
    wanted=$(describe_stage "$@")
    while [[ $1 != -- ]]; do shift; done
    shift

    if [[ -e $output && ! -e $stamp ]]; then
        fail "$PWD/$output was not made by these scripts; move it, or pick another WORK_DIR"
    fi
    if [[ -e $output && $(<"$stamp") != "$wanted" ]]; then
        set_aside "$output"
    fi
    if [[ -e $output && -e $stamp.finished ]]; then
        echo "== $output: already finished" >&2
        return
    fi
    echo "== $output" >&2
    $resumes || rm -rf "$output"
    mkdir -p "$(dirname "$output")"
    rm -f "$stamp.finished"
    printf '%s\n' "$wanted" >"$stamp"
    run_and_time "$name" "$@"
    touch "$stamp.finished"
)
