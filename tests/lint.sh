#!/bin/bash
# Runs every linter on all the code, and fails if any of them objects.
set -euo pipefail
cd "$(dirname "$0")/.."

# sources PATTERN: the project's files with such a name, each ended by a NUL.
sources() {
    find proto libs services tests deploy -type f -name "$1" -print0
}

deploy/install-packages.sh build test lint
# clang-tidy needs the compile commands and the generated headers. With a build directory of its
# own, it can run beside the tests.
cmake --preset test -B build-lint --log-level=WARNING
cmake --build build-lint --target protocol

failed=()
sources '*.[ch]' | xargs -0 clang-format --dry-run --Werror || failed+=(clang-format)
sources '*.py' | xargs -0 /usr/bin/python3 -m flake8 || failed+=(flake8)
sources '*.sh' | xargs -0 shellcheck .ci/run || failed+=(shellcheck)
# Huge pages make the analyser faster, and it takes most of the time.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
sources '*.c' | xargs -0 -n 4 -P "$(nproc)" clang-tidy -p build-lint --quiet 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d' || failed+=(clang-tidy)

if ((${#failed[@]} > 0)); then
    echo "lint: objections from ${failed[*]}" >&2
    exit 1
fi
