#include "ingress/http/sendsms/compose.h"

#include "base/clock.h"
#include "ingress/http/dialect/fields.h"
#include "ingress/http/sendsms/content.h"
#include "ingress/http/sendsms/meta_data.h"

enum {
    ESM_REPLY_PATH = 0x80,
};

/* Kannel's validity=0 is "now": long enough to reach a provider that is bound, and no longer. */
static const int64_t shortest_validity = 10 * SECOND;

/* Digits, which may have dashes among them if `dashes`. */
static bool is_number(struct bytes text, bool dashes)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] >= '0' && text.data[i] <= '9')
            digits++;
        else if (!dashes || text.data[i] != '-')
            return false;
    }
    return digits > 0;
}

/* A space before digits was a "+" that the client did not escape. */
static struct address read_from(struct bytes text)
{
    if ((text.data[0] == '+' || text.data[0] == ' ') && is_number(bytes_skip(text, 1), false))
        return international_address(bytes_skip(text, 1));
    return (struct address){.text = text};
}

static bool check_presence(const struct parameters *parameters, struct refusal *refusal)
{
    const struct bytes *values = parameters->values;
    bool kannel = parameters->kannel;
    if (bytes_trim(values[PARAMETER_TO]).size == 0) {
        const char *kannel_text = values[PARAMETER_TO].data
                                      ? "Empty receiver number not allowed, rejected"
                                      : "Missing receiver number, rejected";
        return REFUSE(refusal, REFUSAL_DESTINATION, "%s",
                      kannel ? kannel_text : "Missing 'to' parameter");
    }
    if (values[PARAMETER_FROM].size == 0)
        return REFUSE(refusal, REFUSAL_SOURCE, "%s",
                      kannel ? "Sender missing and no global set, rejected"
                             : "Missing 'from' parameter");
    if (!kannel && values[PARAMETER_TEXT].size == 0 && values[PARAMETER_UDH].size == 0 &&
        values[PARAMETER_MWI].size == 0)
        return REFUSE(refusal, REFUSAL_BODY, "Missing 'text' parameter");
    return true;
}

static uint8_t events_of_mask(int64_t mask)
{
    /* By the bits of dlr-mask, from the lowest. */
    static const uint8_t events[] = {
        RECEIPT_DELIVERED, RECEIPT_ANY_FAILURE, RECEIPT_INTERIM,
        RECEIPT_SUBMITTED, RECEIPT_REJECTED,    RECEIPT_REJECTED | RECEIPT_EXPIRED,
        RECEIPT_REJECTED,
    };
    uint8_t wanted = 0;
    for (size_t bit = 0; bit < COUNT_OF(events); bit++) {
        if (mask & INT64_C(1) << bit)
            wanted |= events[bit];
    }
    return wanted;
}

static void take_intervals(const struct parameters *parameters, struct envelope *envelope)
{
    const int64_t *numbers = parameters->numbers;
    if (numbers[PARAMETER_DEFERRED] > 0)
        envelope->not_before = envelope->accepted_at + numbers[PARAMETER_DEFERRED] * MINUTE;
    if (numbers[PARAMETER_VALIDITY] > 0)
        envelope->expires_at = envelope->accepted_at + numbers[PARAMETER_VALIDITY] * MINUTE;
    else if (numbers[PARAMETER_VALIDITY] == 0 && parameters->kannel)
        envelope->expires_at = envelope->accepted_at + shortest_validity;
    envelope->not_before_is_relative = envelope->not_before != 0;
    envelope->expiry_is_relative = envelope->expires_at != 0;
}

static void take_options(const struct parameters *parameters, struct envelope *envelope)
{
    const struct bytes *values = parameters->values;
    const int64_t *numbers = parameters->numbers;
    if (parameters->kannel) {
        envelope->origin = ORIGIN_KANNEL;
        envelope->priority = envelope->priority_flag = (uint8_t)MAX(numbers[PARAMETER_PRIORITY], 0);
        envelope->service_type = values[PARAMETER_BINFO];
    } else {
        envelope->origin = ORIGIN_SENDSMS;
        envelope->priority = numbers[PARAMETER_PRIORITY] < 0 ? PRIORITY_DEFAULT
                                                             : (uint8_t)numbers[PARAMETER_PRIORITY];
    }
    envelope->protocol_id = (uint8_t)MAX(numbers[PARAMETER_PID], 0);
    envelope->esm_class = numbers[PARAMETER_RPI] > 0 ? ESM_REPLY_PATH : 0;

    if (values[PARAMETER_DLR_URL].size > 0) {
        int64_t mask = numbers[PARAMETER_DLR_MASK];
        if (mask < 0)
            mask = parameters->kannel ? 0 : 1 | 2; /* delivered and failed */
        envelope->callback_url = values[PARAMETER_DLR_URL];
        envelope->receipt_mask = (uint8_t)mask;
        envelope->receipt_events = events_of_mask(mask);
    }

    if (values[PARAMETER_ACCOUNT].size > 0)
        envelope->account = values[PARAMETER_ACCOUNT];
    envelope->message_center = values[PARAMETER_SMSC];
    envelope->fields[0] = values[PARAMETER_PID];
    envelope->fields[1] = values[PARAMETER_ALT_DCS];
    envelope->fields[2] = values[PARAMETER_RPI];
    envelope->fields[3] = values[PARAMETER_BINFO];
}

static bool is_listed(struct envelopes envelopes, struct address to)
{
    EACH(envelope, envelopes) {
        if (envelope->to.typed == to.typed && bytes_equal(envelope->to.text, to.text))
            return true;
    }
    return false;
}

/* One space parts two recipients. One more, or one at the start, was an unescaped "+". */
static bool address_copies(const struct parameters *parameters, const struct envelope *model,
                           struct arena *arena, struct envelopes *envelopes,
                           struct refusal *refusal)
{
    struct bytes rest = parameters->values[PARAMETER_TO];
    size_t words = 0;
    for (size_t i = 0; i < rest.size; i++)
        words += rest.data[i] != ' ' && (i == 0 || rest.data[i - 1] == ' ');
    if (words > MOST_RECIPIENTS)
        return REFUSE(refusal, REFUSAL_DESTINATION, "The request has more than %d recipients",
                      MOST_RECIPIENTS);
    *envelopes = (struct envelopes){.items = ARENA_NEW(arena, struct envelope, words)};

    struct bytes word;
    for (bool lost_plus = false; bytes_split(&rest, BYTES(" "), &word);
         lost_plus = word.size == 0) {
        if (word.size == 0)
            continue;
        bool plus = word.data[0] == '+';
        struct bytes number = bytes_skip(word, plus);
        if (!is_number(number, true))
            return REFUSE(refusal, REFUSAL_DESTINATION, "%s",
                          parameters->kannel
                              ? "Number(s) has/have been denied by white- and/or black-lists."
                              : "Invalid 'to' parameter: it must be numbers with spaces between");
        struct address to =
            plus || lost_plus ? international_address(number) : (struct address){.text = number};
        if (is_listed(*envelopes, to))
            continue;
        envelopes->items[envelopes->count] = *model;
        envelopes->items[envelopes->count++].to = to;
    }
    return true;
}

bool compose_envelopes(struct parameters *parameters, int64_t now, struct arena *arena,
                       struct envelopes *envelopes, struct refusal *refusal)
{
    struct envelope model = {.accepted_at = now};
    if (!check_presence(parameters, refusal) || !parameters_read_numbers(parameters, refusal) ||
        !content_compose(parameters, arena, &model, refusal))
        return false;
    model.from = read_from(parameters->values[PARAMETER_FROM]);
    take_options(parameters, &model);
    take_intervals(parameters, &model);
    return address_copies(parameters, &model, arena, envelopes, refusal) &&
           meta_data_apply(parameters, arena, *envelopes, refusal);
}
