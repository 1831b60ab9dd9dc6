/*
 * Lets Criterion run under ThreadSanitizer on x86-64, and is linked into that build's tests only.
 *
 * Criterion shares memory with its workers at an address that it draws with rand_r, in steps of
 * 16 MiB from 0x200000000000. The sanitizer has taken nearly all of that range, so this rand_r
 * yields only addresses in the part that it leaves to the program, below the executable.
 */
#include <stdlib.h>

enum {
    FIRST_FREE_STEP = (0x550000000000 - 0x200000000000) >> 24,
    FREE_STEPS = 0x1000,
};

int rand_r(unsigned *seed)
{
    return FIRST_FREE_STEP + (int)(++*seed % FREE_STEPS);
}
