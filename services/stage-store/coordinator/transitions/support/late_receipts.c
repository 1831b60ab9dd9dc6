#include "transitions/support/late_receipts.h"

#include "pending/notes.h"
#include "receipts/parts.h"

/* They are expected for sendium.dlr.timeout again, so the notes are no more than were awaited. */
#define SHORTEST_EXPECTATION HOUR

static struct bytes key_of(struct stages *stages, uint64_t correlation, struct number recipient)
{
    struct buffer *key = &stages->step->scratch;
    buffer_clear(key);
    buffer_append_u8(key, 'l');
    buffer_append_u64(key, recipient_key(correlation, recipient));
    return arena_copy(&stages->step->arena, buffer_bytes(key));
}

void late_receipts_expect(struct stages *stages, const struct status *status)
{
    const struct settings *settings = stages->step->settings;
    struct pending_note note = {
        .value = message_id_bytes(&status->id),
        .expires_at = stages->step->now + MIN(MAX(settings->dlr.timeout, SHORTEST_EXPECTATION),
                                              settings->dlr.retention),
    };
    EACH(handoff, status->content.handoffs) {
        EACH(part, handoff->parts) {
            if (part->correlation == 0 || state_is_final(part->state))
                continue;
            note.key =
                key_of(stages, parts_correlation(handoff, part), parts_recipient(status, handoff));
            notes_write(&stages->pending, &note);
        }
    }
}

static void add_keys(struct stages *stages, const struct rpc_receipt *receipt,
                     struct note_keys *keys)
{
    const struct bytes addresses[] = {receipt->from, receipt->to};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        struct number number = number_of_address(addresses[i]);
        if (number.digits > 0)
            *ARRAY_ADD(&stages->step->arena, *keys) = key_of(stages, receipt->correlation, number);
    }
}

static struct message_ids noted_under(struct stages *stages, struct note_keys keys)
{
    struct message_ids ids = {0};
    EACH(key, keys) {
        const struct pending_note *note = notes_find(&stages->pending, *key);
        struct message_id id;
        if (note != NULL && message_id_from_bytes(note->value, &id))
            *ARRAY_ADD(&stages->step->arena, ids) = id;
    }
    return ids;
}

void late_receipts_load(struct stages *stages, const struct rpc_receipt *const *receipts,
                        size_t count)
{
    struct note_keys keys = {0};
    for (size_t i = 0; i < count; i++)
        add_keys(stages, receipts[i], &keys);
    notes_load(&stages->pending, keys);
    statuses_load(&stages->receipts, noted_under(stages, keys));
}

struct match late_receipts_match(struct stages *stages, struct matching *matching,
                                 struct in_flight *in_flight, const struct rpc_receipt *receipt)
{

    struct note_keys keys = {0};
    add_keys(stages, receipt, &keys);
    struct message_ids ids = noted_under(stages, keys);
    EACH(id, ids) {
        struct status *status = statuses_find(&stages->receipts, *id);
        /* A new message for the same recipient may have been given the same id. */
        if (status != NULL && status->content.progress == RPC_PROGRESS_UNKNOWN &&
            in_flight_named_by(stages, in_flight, receipt).digits == 0)
            return matching_find_in(matching, status, receipt);
    }
    return (struct match){0};
}
