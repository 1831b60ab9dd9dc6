#include "ingress/smpp/times.h"

#include "smpp/timestamp.h"

static bool is_relative(struct bytes time)
{
    return bytes_ends_with(time, BYTES("R"));
}

bool smpp_times_read(const struct smpp_pdu *request, struct envelope *envelope,
                     struct refusal *refusal)
{
    int64_t now = envelope->accepted_at;
    if (!smpp_time_parse(request->schedule_delivery_time, now, &envelope->not_before))
        return REFUSE(refusal, REFUSAL_SCHEDULE, "schedule_delivery_time is not an SMPP time");
    if (!smpp_time_parse(request->validity_period, now, &envelope->expires_at))
        return REFUSE(refusal, REFUSAL_VALIDITY, "validity_period is not an SMPP time");
    /* A relative period of zero is how some clients ask for the default. */
    if (envelope->expires_at == now)
        envelope->expires_at = 0;
    envelope->not_before_is_relative = is_relative(request->schedule_delivery_time);
    envelope->expiry_is_relative =
        envelope->expires_at != 0 && is_relative(request->validity_period);
    return true;
}
