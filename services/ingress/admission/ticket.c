#include "ingress/admission/ticket.h"

#include "accounts/credentials.h"

enum {
    SMALL_MOST_MESSAGES = 16,
    SMALL_MOST_BYTES = 128 * 1024,
};

static size_t size_of_key(const struct rpc_idempotency_key *key)
{
    size_t size = sizeof(*key);
    EACH(verdict, key->verdicts)
        size += sizeof(*verdict) + verdict->detail.size;
    return size;
}

struct ticket *ticket_create(const struct submission *submission, struct login_state *login,
                             int64_t since)
{
    struct ticket *ticket = NEW(struct ticket);
    ticket->login = login;
    ticket->most_queued = submission->credential->limits.most_queued;
    ticket->since = since;
    ticket->submission = *submission;
    ticket->submission.credential = NULL;
    ticket->submission.envelopes = envelopes_copy(submission->envelopes, submission->count);
    for (size_t i = 0; i < submission->count; i++)
        ticket->bytes += envelope_rough_size(&submission->envelopes[i]);

    if (submission->key == NULL) {
        ticket->is_sliced = submission->is_fan_out && ticket->bytes > SLICE_BYTES;
        return ticket;
    }
    struct rpc_idempotency_key *key = ARENA_NEW(&ticket->key_arena, struct rpc_idempotency_key, 1);
    protocol_copy(RPC_IDEMPOTENCY_KEY_FIELDS, submission->key, key, &ticket->key_arena);
    ticket->submission.key = key;
    ticket->bytes += size_of_key(key);
    return ticket;
}

void ticket_free(struct ticket *ticket)
{
    arena_free(&ticket->key_arena);
    free(ticket->submission.envelopes);
    free(ticket);
}

size_t ticket_count_left(const struct ticket *ticket)
{
    return ticket->submission.count - ticket->taken;
}

enum size_class ticket_size_class(const struct ticket *ticket)
{
    bool small =
        ticket->submission.count <= SMALL_MOST_MESSAGES && ticket->bytes <= SMALL_MOST_BYTES;
    return small ? SIZE_SMALL : SIZE_LARGE;
}

static struct slice take(struct ticket *ticket, size_t count, size_t bytes)
{
    struct slice slice = {ticket, ticket->taken, count, bytes};
    ticket->taken += count;
    ticket->bytes -= bytes;
    return slice;
}

struct slice ticket_take_rest(struct ticket *ticket)
{
    return take(ticket, ticket_count_left(ticket), ticket->bytes);
}

struct slice ticket_take_slice(struct ticket *ticket)
{
    if (!ticket->is_sliced)
        return ticket_take_rest(ticket);
    const struct envelope *next = &ticket->submission.envelopes[ticket->taken];
    size_t count = 0, bytes = 0;
    while (count < ticket_count_left(ticket) && bytes < SLICE_BYTES)
        bytes += envelope_rough_size(&next[count++]);
    return take(ticket, count, bytes);
}
