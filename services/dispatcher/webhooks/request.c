#include "webhooks/request.h"

#include "callback/policy.h"
#include "formats/formats.h"
#include "http/callback_mark.h"

void webhook_request_build(struct webhook_request *request, const struct rpc_outbox_item *item,
                           const struct envelope *envelope, int64_t now, struct http_call *call)
{
    struct bytes name =
        envelope->origin == ORIGIN_PROVIDER ? envelope->ingress : item->event.provider;
    struct webhook_provider provider = webhook_providers_find(&request->providers, name);
    struct notice notice = {
        .item = item,
        .envelope = envelope,
        .credentials = request->credentials,
        .now = now,
        .system_id = provider.system_id,
        .forward_url = provider.url,
        .forward_format = provider.format,
    };
    struct draft *draft = &request->draft;
    formats_write(&notice, draft);

    call->url = buffer_string(&draft->url);
    call->content_type = draft->content_type;
    call->body = buffer_bytes(&draft->body);
    call->headers[0] =
        arena_format(&draft->arena, "X-Event-Id: %s", message_id_format(item->id).text);
    memcpy(&call->headers[1], draft->headers, sizeof(draft->headers));
    if (callback_rule_of(envelope) != CALLBACK_RULE_OPERATOR)
        call->headers[1 + DRAFT_MOST_HEADERS] = HTTP_CALLBACK_MARK_LINE;
}

void webhook_request_free(struct webhook_request *request)
{
    draft_free(&request->draft);
}
