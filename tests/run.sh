#!/bin/bash
# Installs what the tests need, builds, and runs them all. Arguments go to pytest.
# PRESET=sanitizers (or debug, or coverage) chooses another build than `test`, and PRESET=threads
# runs the tests that are marked `threads`.
set -euo pipefail
preset=${PRESET:-test}
if [[ $preset == sanitizers || $preset == threads ]]; then
    # shellcheck source=tests/fixed-addresses.sh
    . "$(dirname "$0")/fixed-addresses.sh"
fi
cd "$(dirname "$0")/.."

export ASAN_OPTIONS=detect_stack_use_after_return=1:${ASAN_OPTIONS:-}
export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
suppressions=$PWD/tests/thread-suppressions.txt
export TSAN_OPTIONS="atexit_sleep_ms=20:suppressions='$suppressions':${TSAN_OPTIONS:-}"
labelled=() marked=()
if [[ $preset == threads ]]; then
    labelled=(--label-regex threads) marked=(-m threads)
fi

deploy/install-packages.sh build test
cmake --preset "$preset" --log-level=WARNING
cmake --build --preset "$preset"

status=0
ctest --test-dir "build-$preset" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    "${labelled[@]}" || status=1
# Debian's Python, which has the packages. The tests mostly wait, so they outnumber the cores.
SENDIUM_BIN=$PWD/build-$preset/bin /usr/bin/python3 -m pytest tests/e2e --quiet \
    --numprocesses "$(($(nproc) + 1))" "${marked[@]}" "$@" || status=1
exit "$status"
