#include "smpp-transport/smpp_transport.h"

#include "smpp-transport/binds.h"
#include "smpp-transport/deliver_sm.h"
#include "smpp-transport/dialect.h"
#include "smpp-transport/policy.h"

struct client {
    struct transport transport;
    struct transport_options owner;
    struct binds *binds;
    struct bind *chosen; /* for the next submission */
    struct submit_storage submit_storage;
    struct delivery_storage delivery_storage;
};

static struct client *client_of(const struct transport *transport)
{
    return (struct client *)transport;
}

/* What the binds report */

static void on_answer(void *context, void *tag, const struct smpp_pdu *response)
{
    const struct transport_options *owner = &((struct client *)context)->owner;
    if (response->status != SMPP_ROK) {
        owner->handlers->refused(owner->context, tag,
                                 policy_read(owner->settings, response->status));
        return;
    }
    struct bytes id = response->message_id;
    struct acceptance acceptance = {id, dialect_response_correlation(owner->settings, id)};
    owner->handlers->accepted(owner->context, tag, acceptance);
}

static void on_lost(void *context, void *tag, enum loss loss, uint32_t together)
{
    const struct transport_options *owner = &((struct client *)context)->owner;
    owner->handlers->lost(owner->context, tag, loss, together);
}

static void respond(struct client *client, struct delivery_key key, uint32_t status)
{
    struct smpp_pdu request = {.command = key.kind, .sequence = key.number};
    struct smpp_pdu response = smpp_response_to(&request, status);
    binds_respond(client->binds, key.channel, &response);
}

static void take_receipt(struct client *client, struct delivery_key key, const struct smpp_pdu *pdu)
{
    const struct transport_options *owner = &client->owner;
    struct rpc_receipt receipt;
    if (deliver_sm_read_receipt(owner->settings, pdu, &client->delivery_storage, &receipt)) {
        owner->handlers->receipt(owner->context, key, &receipt);
        return;
    }
    owner->handlers->unreadable(owner->context, "a receipt has no id or no state");
    respond(client, key, SMPP_RX_P_APPN);
}

static void take_inbound(struct client *client, struct delivery_key key, const struct smpp_pdu *pdu)
{
    const struct transport_options *owner = &client->owner;
    struct envelope envelope;
    uint32_t status =
        deliver_sm_read_inbound(owner->settings, pdu, &client->delivery_storage, &envelope);
    if (status == SMPP_ROK) {
        owner->handlers->inbound(owner->context, key, &envelope);
        return;
    }
    owner->handlers->unreadable(
        owner->context, "an inbound message was refused, as an address or its text is too long");
    respond(client, key, status);
}

static void on_delivery(void *context, uint64_t connection, const struct smpp_pdu *request)
{
    struct delivery_key key = {connection, request->command, request->sequence};
    if (smpp_pdu_is_receipt(request))
        take_receipt(context, key, request);
    else
        take_inbound(context, key, request);
}

static void on_changed(void *context)
{
    const struct transport_options *owner = &((struct client *)context)->owner;
    owner->handlers->changed(owner->context);
}

/* What the owner asks */

static bool validate(const struct provider_settings *settings, struct error *error)
{
    if (!settings->tls)
        return true;
    struct smpp_tls *tls =
        smpp_tls_client(!settings->tls_trust_all, settings->tls_authorities, error);
    if (tls == NULL)
        return false;
    smpp_tls_free(tls);
    return true;
}

static struct transport *create(const struct transport_options *options)
{
    static const struct binds_handlers handlers = {on_delivery, on_answer, on_lost, on_changed};
    struct client *client = NEW(struct client);
    client->transport.type = &smpp_transport;
    client->owner = *options;
    client->binds =
        binds_create(options->loop, options->name, options->settings, &handlers, client);
    return &client->transport;
}

static void destroy(struct transport *transport)
{
    struct client *client = client_of(transport);
    binds_free(client->binds);
    subject_free(&client->submit_storage.subject);
    delivery_storage_free(&client->delivery_storage);
    free(client);
}

static void reconfigure(struct transport *transport)
{
    binds_reconfigure(client_of(transport)->binds);
}

static void want(struct transport *transport, bool wanted)
{
    binds_want(client_of(transport)->binds, wanted);
}

static struct capacity capacity(const struct transport *transport)
{
    return binds_capacity(client_of(transport)->binds);
}

static bool find_room(struct transport *transport, int64_t now, int64_t *again_at)
{
    struct client *client = client_of(transport);
    client->chosen = binds_choose(client->binds, now, again_at);
    return client->chosen != NULL;
}

static void submit(struct transport *transport, const struct submission *submission)
{
    struct client *client = client_of(transport);
    struct smpp_pdu pdu =
        dialect_submit(client->owner.settings, submission, &client->submit_storage);
    bind_submit(client->chosen, &pdu, submission->tag, submission->alone_until);
}

static bool is_full(const struct transport *transport)
{
    return binds_are_full(client_of(transport)->binds);
}

static void overlook(struct transport *transport, submission_filter *chosen, void *context)
{
    binds_overlook(client_of(transport)->binds, chosen, context);
}

static bool isolate(struct transport *transport, struct isolation_request request, int64_t now,
                    int64_t *again_at)
{
    struct client *client = client_of(transport);
    client->chosen = binds_choose_for_suspect(client->binds, request, now, again_at);
    return client->chosen != NULL;
}

static void end_isolation(struct transport *transport)
{
    binds_end_isolation(client_of(transport)->binds);
}

static void acknowledge(struct transport *transport, struct delivery_key key,
                        enum delivery_verdict verdict)
{
    static const uint32_t statuses[] = {
        [DELIVERY_STORED] = SMPP_ROK,
        [DELIVERY_REPEAT] = SMPP_RX_T_APPN,
        [DELIVERY_INVALID] = SMPP_RX_P_APPN,
    };
    respond(client_of(transport), key, statuses[verdict]);
}

const struct transport_type smpp_transport = {
    .validate = validate,
    .create = create,
    .destroy = destroy,
    .reconfigure = reconfigure,
    .want = want,
    .split_options = dialect_split,
    .capacity = capacity,
    .find_room = find_room,
    .submit = submit,
    .is_full = is_full,
    .overlook = overlook,
    .isolate = isolate,
    .end_isolation = end_isolation,
    .acknowledge = acknowledge,
};
