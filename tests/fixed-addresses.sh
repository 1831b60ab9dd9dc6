# shellcheck shell=bash
# Source this before changing directory: it starts the script again without address randomisation.
# The sanitizers of GCC 12 and Clang 14 crash at random where vm.mmap_rnd_bits is above 28.
if ((!(0x$(</proc/self/personality) & 0x40000))); then # ADDR_NO_RANDOMIZE
    if setarch -R true 2>/dev/null; then
        exec setarch -R bash "$0" "$@"
    fi
    echo "$0: setarch -R is refused here, so the sanitizers need vm.mmap_rnd_bits=28 or less" >&2
fi
