#!/bin/bash
# Installs what the chaos run needs, makes a release build, and kills it at random under traffic.
# `--help` lists the options. SENDIUM_BIN names a directory of programs to use instead.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
chaos=(/usr/bin/python3 "$root/tests/chaos/chaos.py" "$@")

for argument in "$@"; do
    [[ $argument != -h && $argument != --help ]] || exec "${chaos[@]}"
done

{
    "$root/deploy/install-packages.sh" build test
    if [[ -z ${SENDIUM_BIN:-} ]]; then
        cmake -S "$root" --preset release --log-level=WARNING
        cmake --build "$root/build" --parallel "$(nproc)"
        export SENDIUM_BIN=$root/build/bin
    fi
} >&2
exec "${chaos[@]}"
