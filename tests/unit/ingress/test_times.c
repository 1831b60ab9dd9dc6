#include "base/clock.h"
#include "ingress/smpp/times.h"

#include <criterion/criterion.h>

static const int64_t now = 20000 * DAY;

static struct envelope with_times(const char *schedule, const char *validity)
{
    struct smpp_pdu request = {.schedule_delivery_time = bytes_of(schedule),
                               .validity_period = bytes_of(validity)};
    struct envelope envelope = {.accepted_at = now};
    struct refusal refusal;
    cr_assert(smpp_times_read(&request, &envelope, &refusal));
    return envelope;
}

Test(times, only_a_relative_time_is_an_interval)
{
    struct envelope envelope = with_times("000000003000000R", "300101000000000+");
    cr_assert(envelope.not_before_is_relative && !envelope.expiry_is_relative);
    cr_assert_eq(envelope.not_before, now + 30 * MINUTE);

    envelope = with_times("300101000000000+", "000000000500000R");
    cr_assert(!envelope.not_before_is_relative && envelope.expiry_is_relative);
    cr_assert_eq(envelope.expires_at, now + 5 * MINUTE);
}

Test(times, a_validity_of_no_length_asks_for_the_default)
{
    struct envelope envelope = with_times("", "000000000000000R");
    cr_assert(envelope.not_before == 0 && !envelope.not_before_is_relative);
    cr_assert(envelope.expires_at == 0 && !envelope.expiry_is_relative);
}
