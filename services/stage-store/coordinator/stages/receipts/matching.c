#include "receipts/matching.h"

#include "receipts/key_search.h"
#include "receipts/parts.h"
#include "receipts/stamps.h"

/* How far the clocks of two dispatchers may differ. */
#define CLOCK_SLACK (2 * SECOND)

enum {
    KEY_COUNT = 3,
    SHORTEST_FULL_NUMBER = 8,
};

/* The search for one receipt's match. */
struct contest {
    struct receipts *receipts;
    const struct rpc_receipt *receipt;
    struct number from, to;
    struct match best;
    struct number recipient; /* of the best */
    bool is_tied;            /* another recipient's part is as good as the best */
};

static void find_correlations(struct receipts *receipts, struct key_ranges ranges, void *context,
                              struct correlations *found)
{
    (void)context;
    struct storage *storage = &receipts->step->storage;
    struct backend *backend = storage->backends[STAGE_RECEIPTS];
    int64_t started = storage_start_measuring(storage, OPERATION_receipts_resolve);
    backend->type->receipts->resolve_ranges(backend, ranges, &receipts->step->arena, found);
    storage_measure(storage, OPERATION_receipts_resolve, started);
}

static struct contest contest_for(struct receipts *receipts, const struct rpc_receipt *receipt)
{
    return (struct contest){.receipts = receipts,
                            .receipt = receipt,
                            .from = number_of_address(receipt->from),
                            .to = number_of_address(receipt->to)};
}

/* Where its message may be: under either address, or under none. */
static uint64_t key_to_try(const struct contest *contest, size_t index)
{
    const struct number recipients[KEY_COUNT] = {contest->from, contest->to, {0}};
    return recipient_key(contest->receipt->correlation, recipients[index]);
}

struct matching matching_begin(struct receipts *receipts, const struct rpc_receipt *batch,
                               size_t count)
{
    struct correlations wanted = {0};
    for (size_t i = 0; i < count; i++) {
        struct contest contest = contest_for(receipts, &batch[i]);
        for (size_t key = 0; key < KEY_COUNT; key++)
            ARRAY_ADD(&receipts->step->arena, wanted)->key = key_to_try(&contest, key);
    }
    struct matching matching = {
        .receipts = receipts,
        .candidates = key_search(receipts, wanted, find_correlations, NULL),
    };
    struct message_ids ids = {0};
    EACH(candidate, matching.candidates)
        *ARRAY_ADD(&receipts->step->arena, ids) = candidate->id;
    statuses_load(receipts, ids);
    return matching;
}

/* SMPP has the recipient in the source address, but some providers swap the two. */
static unsigned rate_naming(const struct contest *contest, struct number recipient)
{
    enum likeness as_source = number_likeness(contest->from, recipient);
    return as_source != LIKENESS_NONE ? LIKENESS_WHOLE + (unsigned)as_source
                                      : (unsigned)number_likeness(contest->to, recipient);
}

static int compare_evidence(const struct match *a, const struct match *b)
{
    return a->naming != b->naming ? COMPARE(a->naming, b->naming) : COMPARE(a->exact, b->exact);
}

static bool names_sender(const struct rpc_receipt *receipt, const struct status *status)
{
    struct envelope summary;
    struct error error;
    if (!envelope_decode(status->content.envelope, &summary, &error))
        return false;
    struct bytes sender = summary.from.text;
    return bytes_equal(sender, receipt->to) || bytes_equal(sender, receipt->from) ||
           number_likeness(number_of_address(sender), number_of_address(receipt->to)) !=
               LIKENESS_NONE;
}

static bool wins_tie(const struct rpc_receipt *receipt, const struct match *a,
                     const struct match *b)
{
    bool has_sender = names_sender(receipt, a->status);
    if (has_sender != names_sender(receipt, b->status))
        return has_sender;
    if (a->handoff->sent_at != b->handoff->sent_at)
        return a->handoff->sent_at > b->handoff->sent_at;
    return message_id_compare(a->status->id, b->status->id) > 0;
}

static bool are_different(struct number a, struct number b)
{
    return a.digits + b.digits > 0 && number_likeness(a, b) == LIKENESS_NONE;
}

/* When the other's message has ended, a repeat of its receipt must still not be taken for this. */
static void mark_shared(const struct match *match)
{
    match->status->changed |= !match->part->shared;
    match->part->shared = true;
}

static void enter(struct contest *contest, struct match match, struct number recipient)
{
    struct match *best = &contest->best;
    bool is_rival = best->status != NULL && are_different(recipient, contest->recipient);
    if (is_rival && bytes_equal(match.part->provider_id, best->part->provider_id)) {
        mark_shared(&match);
        mark_shared(best);
    }
    int order = best->status != NULL ? compare_evidence(&match, best) : 1;
    if (order >= 0)
        contest->is_tied = order == 0 && (contest->is_tied || is_rival);
    if (order > 0 || (order == 0 && wins_tie(contest->receipt, &match, best))) {
        *best = match;
        contest->recipient = recipient;
    }
}

/* A receipt from before the message was sent belongs to an earlier use of its id. */
static bool is_too_early(const struct contest *contest, const struct rpc_handoff *handoff)
{
    const struct rpc_receipt *receipt = contest->receipt;
    int64_t slack = bytes_equal(handoff->destination, receipt->provider) ? 0 : CLOCK_SLACK;
    return receipt->received_at + slack < handoff->sent_at &&
           stamps_can_be_compared(contest->receipts);
}

static void enter_status(struct contest *contest, struct status *status)
{
    const struct rpc_receipt *receipt = contest->receipt;
    EACH(handoff, status->content.handoffs) {
        if (!parts_are_awaited(handoff) || is_too_early(contest, handoff))
            continue;
        uint64_t key = recipient_key(receipt->correlation, number_of_address(handoff->recipient));
        struct number recipient = parts_recipient(status, handoff);
        EACH(part, handoff->parts) {
            if (part->correlation != key || state_is_final(part->state))
                continue;
            struct match match = {status, handoff, part, rate_naming(contest, recipient),
                                  .exact = bytes_equal(part->provider_id, receipt->provider_id)};
            enter(contest, match, recipient);
        }
    }
}

static void enter_rows(struct contest *contest, struct correlations rows)
{
    size_t entered = 0;
    for (size_t i = 0; i < rows.count && entered < KEY_SEARCH_DEPTH; i++) {
        struct status *status = statuses_find(contest->receipts, rows.items[i].id);
        if (status != NULL && status->content.finished_at == 0) {
            enter_status(contest, status);
            entered++;
        }
    }
}

struct match matching_find(struct matching *matching, const struct rpc_receipt *receipt)
{
    struct contest contest = contest_for(matching->receipts, receipt);
    struct correlations rows = key_search_with_id(matching->candidates, receipt->correlation);
    enter_rows(&contest, rows);
    if (rows.count > KEY_SEARCH_DEPTH) {
        /* If the first are all for one recipient, the last shows whether there is another. */
        enter_rows(&contest, (struct correlations){&rows.items[rows.count - 1], 1});
        for (size_t key = 0; key < KEY_COUNT; key++)
            enter_rows(&contest, key_search_with_key(rows, key_to_try(&contest, key)));
    }

    struct match best = contest.best;
    if (best.status == NULL || contest.is_tied)
        return (struct match){0};
    best.names_another = contest.from.digits >= SHORTEST_FULL_NUMBER &&
                         number_tag(contest.from) != number_tag(contest.recipient);
    return best;
}

struct match matching_find_in(struct matching *matching, struct status *status,
                              const struct rpc_receipt *receipt)
{
    struct contest contest = contest_for(matching->receipts, receipt);
    enter_status(&contest, status);
    return contest.best.naming > 0 ? contest.best : (struct match){0};
}
