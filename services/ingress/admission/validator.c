#include "ingress/admission/validator.h"

#include "base/clock.h"
#include "sms/coding.h"
#include "sms/split.h"
#include "syntax/values.h"

enum {
    LONGEST_ATTRIBUTE = 256,
    LONGEST_SERVICE_TYPE = 5,
    SURELY_ONE_PART = 60, /* octets of body and header, even if the body must become UCS-2 */
};

static const int64_t longest_deferral = 366 * DAY;

static bool has_control_character(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < ' ' || text.data[i] == 0x7F)
            return true;
    }
    return false;
}

static bool check_field(struct bytes value, size_t longest, enum refusal_cause cause,
                        const char *what, struct refusal *refusal)
{
    if (value.size > longest)
        return REFUSE(refusal, cause, "The %s is longer than %zu bytes", what, longest);
    if (has_control_character(value))
        return REFUSE(refusal, cause, "The %s holds a control character", what);
    return true;
}

bool validate_recipient(struct address to, struct refusal *refusal)
{
    if (to.text.size == 0)
        return REFUSE(refusal, REFUSAL_DESTINATION, "The recipient is missing");
    return check_field(to.text, ADDRESS_LONGEST, REFUSAL_DESTINATION, "recipient", refusal);
}

static bool check_fields(const struct envelope *envelope, struct refusal *refusal)
{
    if (envelope->priority >= PRIORITY_COUNT)
        return REFUSE(refusal, REFUSAL_PRIORITY, "The priority must be from 0 to 3");
    for (size_t i = 0; i < COUNT_OF(envelope->fields); i++) {
        if (!check_field(envelope->fields[i], LONGEST_ATTRIBUTE, REFUSAL_MALFORMED,
                         "value of pid, alt-dcs, rpi or binfo", refusal))
            return false;
    }
    return check_field(envelope->from.text, ADDRESS_LONGEST, REFUSAL_SOURCE, "sender", refusal) &&
           validate_recipient(envelope->to, refusal) &&
           check_field(envelope->account, LONGEST_ATTRIBUTE, REFUSAL_MALFORMED, "account",
                       refusal) &&
           check_field(envelope->message_center, LONGEST_ATTRIBUTE, REFUSAL_MALFORMED, "smsc",
                       refusal) &&
           check_field(envelope->service_type, LONGEST_SERVICE_TYPE, REFUSAL_MALFORMED,
                       "service type (binfo)", refusal);
}

static bool check_body(const struct envelope *envelope, size_t *parts, struct refusal *refusal)
{
    if (envelope->body.size == 0 && envelope->udh.size == 0 && envelope->concatenation.total == 0 &&
        !coding_read(envelope->data_coding).has_waiting)
        return REFUSE(refusal, REFUSAL_BODY, "The text is empty");
    *parts = 1;
    if (envelope->body.size + envelope->udh.size <= SURELY_ONE_PART)
        return true;

    struct error error;
    return sms_count_parts(envelope, parts, &error) ||
           REFUSE(refusal, REFUSAL_BODY, "The message cannot be sent: %s", error.text);
}

static bool check_times(const struct envelope *envelope, struct refusal *refusal)
{
    if (envelope->not_before > envelope->accepted_at + longest_deferral)
        return REFUSE(refusal, REFUSAL_SCHEDULE, "The time to send is more than a year away");
    if (envelope->expires_at != 0 &&
        envelope->expires_at <= MAX(envelope->accepted_at, envelope->not_before))
        return REFUSE(refusal, REFUSAL_VALIDITY, "The validity ends before the message is due");
    return true;
}

static bool check_callback(struct bytes url, struct refusal *refusal)
{
    if (url.size == 0)
        return true;
    if (!check_field(url, CALLBACK_URL_LONGEST, REFUSAL_CALLBACK, "callback URL", refusal))
        return false;
    return url_is_callable(url) || REFUSE(refusal, REFUSAL_CALLBACK,
                                          "The callback URL must start with http:// or https:// "
                                          "and a host, and any port must be from 1 to 65535");
}

bool validate_envelope(const struct envelope *envelope, size_t *parts, struct refusal *refusal)
{
    return check_fields(envelope, refusal) && check_body(envelope, parts, refusal) &&
           check_times(envelope, refusal) && check_callback(envelope->callback_url, refusal);
}
