#include "provider/outcome.h"

#include <criterion/criterion.h>

Test(outcome, error_codes_are_mapped_whatever_their_padding)
{
    struct pair_list map = {(struct pair[]){{"11", "1"}, {"0A3F", "2"}}, 2};
    cr_assert(bytes_is(outcome_error_code(map, BYTES("011")), "1"));
    cr_assert(bytes_is(outcome_error_code(map, BYTES("0A3F")), "2"));
    cr_assert(bytes_is(outcome_error_code(map, BYTES("012")), "012"));
}
