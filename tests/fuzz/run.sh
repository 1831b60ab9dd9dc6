#!/bin/bash
# Runs libFuzzer on each target in turn, and fails if any of them finds a fault.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]     by default, every target for 5 s
#
# What a run learns stays in build-fuzz/corpus for the next. An input that fails is kept in
# build-fuzz/found, and `build-fuzz/bin/fuzz-TARGET FILE` runs it again.
set -euo pipefail
# shellcheck source=tests/fixed-addresses.sh
. "$(dirname "$0")/../fixed-addresses.sh"
cd "$(dirname "$0")/../.."

# fuzz TARGET: prints one line, or the report of a fault.
fuzz() {
    local log=build-fuzz/$1.log
    if "build-fuzz/bin/fuzz-$1" -max_total_time="$seconds" -max_len=4096 -timeout=20 \
        -rss_limit_mb=1024 -artifact_prefix="build-fuzz/found/$1-" "build-fuzz/corpus/$1" \
        >"$log" 2>&1; then
        awk -v name="$1" '$2 == "DONE" { print name ":", substr($1, 2), "inputs,", $4, "edges" }' \
            "$log"
    else
        grep -v '^#[0-9]' "$log" | tail -n 60
        return 1
    fi
}

seconds=${1:-5}
targets=("${@:2}")
((${#targets[@]} > 0)) || mapfile -t targets < <(basename -s .c tests/fuzz/targets/*.c)
for target in "${targets[@]}"; do
    if [[ ! $seconds =~ ^[1-9][0-9]*$ || ! -e tests/fuzz/targets/$target.c ]]; then
        echo "usage: $0 [SECONDS [TARGET...]], with targets from tests/fuzz/targets" >&2
        exit 2
    fi
done

deploy/install-packages.sh build test fuzz
cmake --preset fuzz --log-level=WARNING
cmake --build --preset fuzz
/usr/bin/python3 tests/fuzz/seeds.py build-fuzz/corpus
mkdir -p build-fuzz/found

export -f fuzz
export seconds
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$1"' -
