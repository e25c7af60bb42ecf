#!/usr/bin/env bash
# Usage: run.sh FUZZER FOLDER SECONDS TARGET...
# Runs the targets at once. FOLDER keeps each one's corpus, log and failing inputs.
set -euo pipefail
here=$(dirname "$0") fuzzer=$1 folder=$2 seconds=$3
shift 3

fuzz() {
    local out=$folder/$1 options
    case $1 in
    graph) options=(-len_control=0 -max_len=1024) ;;
    expr_code) options=(-dict="$here/words.dict" -max_len=512 "$here"/seeds/*expr) ;;
    *) options=(-dict="$here/words.dict" -max_len=2048 "$here/seeds/$1") ;;
    esac
    mkdir -p "$out/corpus"
    TIMEFORMAT="$1: %0R s, of which %0U s user and %0S s system"
    time SHPIX_FUZZ=$1 "$fuzzer" -max_total_time="$seconds" -timeout=120 -print_final_stats=1 \
        -artifact_prefix="$out/" "$out/corpus" "${options[@]}" >"$out/log" 2>&1
}

jobs=()
for target; do
    fuzz "$target" &
    jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do
    wait "$job" || status=1
done
for target; do
    grep -HE 'number_of_executed_units|Test unit written' "$folder/$target/log"
done
exit $status
