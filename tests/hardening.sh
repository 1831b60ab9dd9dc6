#!/bin/bash
# Reads from the product's programs in a build's `bin` that they are hardened.
#
#   tests/hardening.sh DIRECTORY
set -euo pipefail
export LC_ALL=C
status=0

fault() {
    echo "$program lacks $1" >&2
    status=1
}

# shows WHAT PATTERN: the program's headers or imports have a line that matches.
shows() {
    grep -Eq -- "$2" <<<"$headers" || fault "$1"
}

# compiled_with PATTERN: the debugging information records such an option for every unit.
compiled_with() {
    if [[ -z $units ]] || grep -Evq -- " $1( |\$)" <<<"$units"; then
        fault "$1 in some of its code"
    fi
}

programs=("${1:?name the directory of the programs}"/sendium*)
for program in "${programs[@]}"; do
    headers=$(readelf --wide --file-header --segments --dynamic --dyn-syms "$program")
    shows "position independence" '\(FLAGS_1\).* PIE'
    shows "read-only relocations" '^ +GNU_RELRO '
    shows "binding at the start" '\(FLAGS\).* BIND_NOW'
    shows "a stack that cannot be executed" '^ +GNU_STACK .* RW  '
    shows "the stack protector" ' __stack_chk_fail@'
    shows "fortified calls" ' __[a-z]+_chk@'
    ! grep -Eq '^ +LOAD .* RWE |TEXTREL' <<<"$headers" || fault "read-only code"

    units=$(readelf --debug-dump=info --dwarf-depth=1 "$program" | grep DW_AT_producer || true)
    compiled_with -fstack-protector-strong
    compiled_with -fstack-clash-protection
    if grep -Eq 'Machine: .*(X86-64|AArch64)' <<<"$headers"; then
        compiled_with '(-fcf-protection=full|-mbranch-protection=standard)'
    fi
done
((status != 0)) || echo "${#programs[@]} programs are hardened"
exit "$status"
