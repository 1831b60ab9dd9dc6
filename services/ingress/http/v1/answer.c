#include "ingress/http/v1/answer.h"

#include "ingress/http/v1/document.h"
#include "sms/text.h"

static struct v1_problem problem_of_refusal(const struct refusal *refusal)
{
    return (struct v1_problem){.status = refusal_http_status(refusal->cause),
                               .detail = refusal->text,
                               .wait = refusal->wait};
}

void answer_refusal(struct http_request *request, const struct refusal *refusal)
{
    struct v1_problem problem = problem_of_refusal(refusal);
    v1_problem_respond(request, &problem);
}

static struct v1_problem problem_of_verdict(const struct outcome *outcome, size_t index,
                                            struct arena *arena)
{
    const struct rpc_ingress_verdict *verdict = &outcome->verdicts[index];
    const char *pointer = outcome->is_batch ? arena_format(arena, "/messages/%zu", index) : "";
    const char *name = verdict->field.size > 0 ? arena_string(arena, verdict->field)
                                               : outcome->unknown_names[index];
    return (struct v1_problem){.status = verdict->status,
                               .detail = arena_string(arena, verdict->detail),
                               .pointer = name ? pointer_to(pointer, name, arena) : pointer};
}

/* Nothing in it needs escaping, and every message takes this path, on which printf is costly. */
static void append_accepted(struct buffer *out, struct message_id id,
                            const struct rpc_ingress_verdict *verdict)
{
    buffer_append(out, BYTES("{\"id\":\""));
    buffer_append_string(out, message_id_format(id).text);
    if (verdict->parts == 1)
        buffer_append(out, BYTES("\",\"parts\":1"));
    else
        buffer_format(out, "\",\"parts\":%u", verdict->parts);
    buffer_append(out, BYTES(",\"encoding\":\""));
    buffer_append_string(out, alphabet_name(verdict->is_ucs2 ? ALPHABET_UCS2 : ALPHABET_GSM));
    buffer_append(out, BYTES("\"}"));
}

static void append_refused(struct buffer *out, struct v1_problem problem)
{
    buffer_append_string(out, "{\"error\":");
    v1_problem_append(out, &problem);
    buffer_append_u8(out, '}');
}

static void append_batch(struct buffer *out, const struct outcome *outcome, struct arena *arena)
{
    const struct stored *next = outcome->stored;
    buffer_append_string(out, "{\"messages\":[");
    for (size_t i = 0; i < outcome->count; i++) {
        const struct stored *stored = outcome->verdicts[i].status == 0 ? next++ : NULL;
        if (i > 0)
            buffer_append_u8(out, ',');
        if (stored == NULL)
            append_refused(out, problem_of_verdict(outcome, i, arena));
        else if (stored->refusal != NULL)
            append_refused(out, problem_of_refusal(stored->refusal));
        else
            append_accepted(out, stored->id, &outcome->verdicts[i]);
    }
    buffer_append_string(out, "]}");
}

/* If the store was offered messages and took none, the request as a whole is worth repeating. */
static const struct refusal *find_outright_refusal(const struct outcome *outcome)
{
    const struct stored *next = outcome->stored;
    for (size_t i = 0; i < outcome->count; i++) {
        if (outcome->verdicts[i].status == 0 && next++->refusal == NULL)
            return NULL;
    }
    return next == outcome->stored ? NULL : outcome->stored->refusal;
}

void answer_outcome(struct http_request *request, const struct outcome *outcome)
{
    const struct refusal *refusal = find_outright_refusal(outcome);
    if (refusal != NULL) {
        answer_refusal(request, refusal);
        return;
    }
    if (!outcome->is_batch && outcome->verdicts->status != 0) {
        struct v1_problem problem = problem_of_verdict(outcome, 0, request->arena);
        v1_problem_respond(request, &problem);
        return;
    }

    struct buffer body = {0};
    if (outcome->is_batch)
        append_batch(&body, outcome, request->arena);
    else
        append_accepted(&body, outcome->stored->id, outcome->verdicts);
    struct http_header replayed = {outcome->is_repeat ? "Idempotent-Replayed" : NULL, "true"};
    http_respond(request, &(struct http_response){.status = 202,
                                                  .content_type = HTTP_JSON,
                                                  .body = buffer_bytes(&body),
                                                  .headers = {replayed}});
    buffer_free(&body);
}
