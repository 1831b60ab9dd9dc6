#include "smpp-transport/dialect.h"

#include <criterion/criterion.h>

static bool match(enum provider_id_type type, const char *response, const char *receipt)
{
    struct provider_settings settings = {.id_group = "a", .id_type = type};
    uint64_t awaited = dialect_response_correlation(&settings, bytes_of(response));
    return awaited == dialect_receipt_correlation(&settings, bytes_of(receipt));
}

Test(dialect, ids_match_across_the_configured_bases_only)
{
    cr_assert(match(PROVIDER_ID_HEX_THEN_DECIMAL, "2F4A9C10", "0793418768"));
    cr_assert(match(PROVIDER_ID_HEX_THEN_DECIMAL, "8000000000000001", "9223372036854775809"));
    cr_assert(match(PROVIDER_ID_DECIMAL_THEN_HEX, "16", "10"));
    cr_assert(match(PROVIDER_ID_LITERAL, "00A1B2C3", "a1b2c3"));
    cr_assert_not(match(PROVIDER_ID_LITERAL, "10", "16"));
    cr_assert_not(match(PROVIDER_ID_HEX_THEN_DECIMAL, "16", "16"));
}

Test(dialect, two_providers_may_give_the_same_id)
{
    struct provider_settings a = {.id_group = "a"};
    struct provider_settings b = {.id_group = "b"};
    cr_assert_neq(dialect_receipt_correlation(&a, BYTES("900")),
                  dialect_receipt_correlation(&b, BYTES("900")));
}
