#include "ingress/smpp/submit.h"

#include "base/clock.h"
#include "base/log.h"
#include "ingress/smpp/times.h"
#include "routing/pattern.h"
#include "sms/part.h"

static const uint32_t statuses[REFUSAL_CAUSE_COUNT] = {
    [REFUSAL_SOURCE] = SMPP_RINVSRCADR,   [REFUSAL_DESTINATION] = SMPP_RINVDSTADR,
    [REFUSAL_BODY] = SMPP_RINVMSGLEN,     [REFUSAL_SCHEDULE] = SMPP_RINVSCHED,
    [REFUSAL_VALIDITY] = SMPP_RINVEXPIRY, [REFUSAL_PRIORITY] = SMPP_RINVPRTFLG,
    [REFUSAL_RATE] = SMPP_RTHROTTLED,     [REFUSAL_FULL] = SMPP_RMSGQFUL,
    [REFUSAL_UNAVAILABLE] = SMPP_RSYSERR,
};

static void refuse(struct smpp_client *client, uint32_t response_command, uint32_t sequence,
                   const struct refusal *refusal)
{
    uint32_t status = statuses[refusal->cause];
    struct smpp_pdu response = {
        .command = response_command,
        .status = status != SMPP_ROK ? status : SMPP_RSUBMITFAIL,
        .sequence = sequence,
    };
    log_debug("refused a message of %.*s with %s: %s", BYTES_ARGUMENTS(client->credential.login),
              smpp_status_name(response.status), refusal->text);
    client->instance->refused_submissions++;
    smpp_connection_respond(client->connection, &response);
}

static void answer(struct smpp_client *client, uint32_t command,
                   const struct admission_result *result)
{
    if (result->refusal != NULL) {
        refuse(client, command | SMPP_RESPONSE, result->tag, result->refusal);
        return;
    }
    struct message_id_text id = message_id_format(result->id);
    struct smpp_pdu response = {
        .command = command | SMPP_RESPONSE,
        .sequence = result->tag,
        .message_id = bytes_of(id.text),
    };
    client->instance->accepted_submissions++;
    smpp_connection_respond(client->connection, &response);
}

static void answer_submit_sm(void *context, const struct admission_result *result)
{
    answer(context, SMPP_SUBMIT_SM, result);
}

static void answer_data_sm(void *context, const struct admission_result *result)
{
    answer(context, SMPP_DATA_SM, result);
}

static struct address address_of(struct smpp_address given)
{
    if (bytes_starts_with(given.text, BYTES("+")))
        return (struct address){bytes_skip(given.text, 1), TON_INTERNATIONAL, NPI_ISDN, true};
    return (struct address){given.text, given.ton, given.npi, given.ton != 0};
}

/* SMPP 3.4 reserves the value 3. Clients that send it mean both of its bits. */
static uint8_t receipt_events_of(uint8_t registered_delivery)
{
    uint8_t events = registered_delivery & SMPP_REGISTERED_INTERMEDIATE ? RECEIPT_INTERIM : 0;
    if (registered_delivery & SMPP_REGISTERED_FINAL)
        events |= RECEIPT_ANY_FINAL;
    if (registered_delivery & SMPP_REGISTERED_FAILURE)
        events |= RECEIPT_ANY_FAILURE;
    return events;
}

static bool read_content(const struct smpp_pdu *request, const struct smpp_policy *policy,
                         struct arena *arena, struct envelope *envelope, struct refusal *refusal)
{
    if (smpp_pdu_user_data(request).size == 0)
        return REFUSE(refusal, REFUSAL_BODY, "the message is empty");
    struct sms_part part = {
        .esm_class = request->esm_class,
        .data_coding = request->data_coding,
        .short_message = request->short_message,
        .tlvs = request->tlvs,
    };
    struct error error;
    if (!client_charsets_read(&policy->charsets, &part, arena, envelope, &error))
        return REFUSE(refusal, REFUSAL_BODY, "%.200s", error.text);
    return true;
}

static bool read_envelope(const struct smpp_pdu *request, const struct smpp_policy *policy,
                          struct arena *arena, struct envelope *envelope, struct refusal *refusal)
{
    bool prioritised = request->priority_flag > 0 && request->priority_flag < PRIORITY_COUNT;
    *envelope = (struct envelope){
        .origin = ORIGIN_SMPP,
        .accepted_at = clock_now(),
        .ingress = bytes_of(policy->name),
        .from = address_of(request->source),
        .to = address_of(request->destination),
        .protocol_id = request->protocol_id,
        .priority_flag = request->priority_flag,
        .priority = prioritised ? request->priority_flag : PRIORITY_DEFAULT,
        .service_type = request->service_type,
        .receipt_mask = request->registered_delivery,
        .message_center = BYTES(""),
    };
    if (policy->settings.forward_receipts)
        envelope->receipt_events = receipt_events_of(request->registered_delivery);

    if (!smpp_times_read(request, envelope, refusal) ||
        !read_content(request, policy, arena, envelope, refusal))
        return false;
    if (policy->destinations != NULL &&
        pattern_match(policy->destinations, request->destination.text) != MATCH_YES)
        return REFUSE(refusal, REFUSAL_DESTINATION, "it does not match ptrn.valid.receiver");
    return true;
}

void smpp_submit(struct smpp_submitter *submitter, const struct smpp_pdu *request)
{
    struct smpp_client *client = submitter->client;
    const struct smpp_policy *policy = &client->instance->policy;
    struct refusal refusal;
    if (submitter->most_rate > 0 &&
        !bucket_take(&submitter->bucket, submitter->most_rate, 1, clock_monotonic_microseconds())) {
        /* Sendium's clients expect a generic_nack for this limit. */
        refusal_set(&refusal, REFUSAL_RATE, "the bind is over its maxRate");
        refuse(client, SMPP_GENERIC_NACK, request->sequence, &refusal);
        return;
    }

    struct envelope envelope;
    struct submission submission = {
        .credential = &client->credential,
        .envelopes = &envelope,
        .count = 1,
        .is_fan_out = true,
        .hold = policy->settings.reassembly_timeout,
        .done = request->command == SMPP_DATA_SM ? answer_data_sm : answer_submit_sm,
        .context = client,
        .tag = request->sequence,
    };
    if (!read_envelope(request, policy, submitter->scratch, &envelope, &refusal) ||
        !admission_submit(submitter->admission, &submission, &refusal))
        refuse(client, request->command | SMPP_RESPONSE, request->sequence, &refusal);
    arena_reset(submitter->scratch);
}
