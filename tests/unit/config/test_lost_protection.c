/* Settings that were meant to protect something, and would have no effect. */
#include "config/config.h"

#include <criterion/criterion.h>

static bool loads(const char *properties)
{
    struct problems problems = {0};
    struct config *config = config_parse(bytes_of(properties), &problems);
    bool loaded = config != NULL;
    config_free(config);
    problems_free(&problems);
    return loaded;
}

Test(lost_protection, a_misspelt_variable_is_an_error_only_if_it_would_restrict)
{
    setenv("SENDIUM_ADMIN_PORT", "tcp://192.0.2.1:9461", 1);
    setenv("SENDIUM_LOG_LEVL", "debug", 1);
    cr_assert(loads(""));
    setenv("SENDIUM_CALLBACKS_DENNY", "::/0", 1);
    cr_assert_not(loads(""));
}

Test(lost_protection, tls_files_beside_a_url_without_tls_are_an_error)
{
#define FILES "sendium.rpc.token=secret\nsendium.rpc.tls.ca=ca.pem\n"
    cr_assert(loads(FILES "sendium.rpc.url=tls+tcp://127.0.0.1:7000"));
    cr_assert_not(loads(FILES "sendium.rpc.url=tcp://127.0.0.1:7000"));
}
