#include "smpp-transport/policy.h"

#include <criterion/criterion.h>

Test(policy, only_passing_conditions_are_retried_by_default)
{
    for (uint32_t status = 1; status <= 0x500; status++) {
        bool passing = status == 0x04 || status == 0x08 || status == 0x14 || status == 0x58 ||
                       status == 0x64 || status == 0x102;
        struct refusal refusal = policy_read(&(struct provider_settings){0}, status);
        cr_assert_eq(refusal.remedy, passing ? REMEDY_RETRY : REMEDY_FAIL, "%x", status);
        cr_assert_eq(refusal.congestion, status == 0x14 || status == 0x58, "%x", status);
        cr_assert_eq(refusal.counts, status != 0x04 && status != 0x58, "%x", status);
    }
}

Test(policy, the_lists_beat_the_default)
{
    struct provider_settings settings = {
        .retry_statuses = {(int64_t[]){0x45}, 1},
        .fail_statuses = {(int64_t[]){0x45, SMPP_RMSGQFUL}, 2},
        .default_action = STATUS_ACTION_RETRY_ROUTER,
    };
    cr_assert_eq(policy_read(&settings, 0x45).remedy, REMEDY_RETRY);
    cr_assert_eq(policy_read(&settings, SMPP_RMSGQFUL).remedy, REMEDY_FAIL);
    cr_assert_eq(policy_read(&settings, SMPP_RINVDSTADR).remedy, REMEDY_REROUTE);
    cr_assert_eq(policy_read(&settings, SMPP_RTHROTTLED).remedy, REMEDY_RETRY);
}
