#include "http/client.h"

#include "base/clock.h"
#include "base/collections.h"

#include <curl/curl.h>

enum {
    MOST_IDLE_CONNECTIONS = 256,
    MOST_DISCARDED = 256 * 1024, /* of an answer, to keep its connection; then we hang up */
    AUTHORITIES_KEPT_SECONDS = 60,
};

struct transfer {
    struct transfer *prev, *next;
    struct http_client *client;
    CURL *easy;
    struct curl_slist *headers;
    uv_timer_t deadline;
    int64_t answer_timeout;
    bool connected;
    bool (*permits)(void *context, struct ip_address address, uint16_t port, struct error *error);
    bool met_permitted;    /* among the addresses that the name resolved to */
    struct error *refusal; /* of the first that was not, if any */
    size_t discarded;
    http_call_handler *handler;
    void *context;
};

struct watch {
    struct watch *prev, *next;
    struct http_client *client;
    uv_poll_t poll;
    curl_socket_t socket;
};

struct http_client {
    uv_timer_t timer;
    CURLM *multi;
    char *authorities;
    struct transfer *transfers;
    struct watch *watches;
};

static void free_owner(uv_handle_t *handle)
{
    free(handle->data);
}

static void free_transfer(struct transfer *transfer)
{
    DL_DELETE(transfer->client->transfers, transfer);
    curl_multi_remove_handle(transfer->client->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    free(transfer->refusal);
    uv_close((uv_handle_t *)&transfer->deadline, free_owner);
}

static void explain(const struct transfer *transfer, CURLcode code, struct error *error)
{
    bool bad_url = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
    if (transfer->refusal != NULL && !transfer->met_permitted)
        *error = *transfer->refusal;
    else if (transfer->discarded > MOST_DISCARDED)
        error_set(error, ERROR_UNAVAILABLE, "the answer goes on and on without a final status");
    else if (code != CURLE_OPERATION_TIMEDOUT)
        error_set(error, bad_url ? ERROR_INVALID : ERROR_UNAVAILABLE, "%s",
                  curl_easy_strerror(code));
    else if (transfer->connected)
        error_set(error, ERROR_TIMEOUT, "no answer came in time");
    else if (transfer->met_permitted)
        error_set(error, ERROR_TIMEOUT, "no connection was made in time");
    else
        error_set(error, ERROR_TIMEOUT, "the host's name was not resolved in time");
}

static struct http_answer answer_of(const struct transfer *transfer)
{
    long status = 0;
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &seconds);
    return (struct http_answer){(int)status, MIN(MAX(seconds, 0), NEVER / SECOND) * SECOND};
}

static void finish(struct transfer *transfer, CURLcode code)
{
    /* A status is the answer, even if its body then broke off. */
    struct http_answer answer = answer_of(transfer);
    bool answered = answer.status >= 200;
    struct error error;
    if (!answered)
        explain(transfer, code, &error);

    http_call_handler *handler = transfer->handler;
    void *context = transfer->context;
    free_transfer(transfer);
    handler(context, answered ? answer : (struct http_answer){0}, answered ? NULL : &error);
}

static void on_deadline(uv_timer_t *deadline)
{
    finish(deadline->data, CURLE_OPERATION_TIMEDOUT);
}

static void set_deadline(struct transfer *transfer, int64_t after)
{
    uv_timer_start(&transfer->deadline, on_deadline, (uint64_t)after, 0);
}

static void advance(struct http_client *client, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(client->multi, socket, events, &count);
    const CURLMsg *message;
    while ((message = curl_multi_info_read(client->multi, &count)) != NULL) {
        char *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish((void *)transfer, message->data.result);
    }
}

static void on_timer(uv_timer_t *timer)
{
    advance(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int on_timer_change(CURLM *multi, long timeout, void *context)
{
    (void)multi;
    struct http_client *client = context;
    if (timeout < 0)
        uv_timer_stop(&client->timer);
    else
        uv_timer_start(&client->timer, on_timer, (uint64_t)timeout, 0);
    return 0;
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    const struct watch *watch = poll->data;
    int flags = ((events & UV_READABLE) ? CURL_CSELECT_IN : 0) |
                ((events & UV_WRITABLE) ? CURL_CSELECT_OUT : 0);
    advance(watch->client, watch->socket, status < 0 ? CURL_CSELECT_ERR : flags);
}

static void close_watch(struct watch *watch)
{
    DL_DELETE(watch->client->watches, watch);
    uv_close((uv_handle_t *)&watch->poll, free_owner);
}

static int on_socket_change(CURL *easy, curl_socket_t socket, int what, void *context, void *known)
{
    (void)easy;
    struct http_client *client = context;
    struct watch *watch = known;
    if (what == CURL_POLL_REMOVE) {
        if (watch != NULL)
            close_watch(watch);
        return 0;
    }
    if (watch == NULL) {
        watch = NEW(struct watch);
        if (uv_poll_init_socket(client->timer.loop, &watch->poll, socket) != 0) {
            free(watch);
            return 0; /* this call times out; failing here would end every other call too */
        }
        watch->client = client;
        watch->socket = socket;
        watch->poll.data = watch;
        DL_APPEND(client->watches, watch);
        curl_multi_assign(client->multi, socket, watch);
    }
    int events =
        ((what & CURL_POLL_IN) ? UV_READABLE : 0) | ((what & CURL_POLL_OUT) ? UV_WRITABLE : 0);
    uv_poll_start(&watch->poll, events, on_poll);
    return 0;
}

static bool allows(struct transfer *transfer, struct ip_address address, uint16_t port)
{
    struct error error;
    if (transfer->permits == NULL || transfer->permits(transfer->context, address, port, &error)) {
        transfer->met_permitted = true;
        return true;
    }
    if (transfer->refusal == NULL) {
        transfer->refusal = NEW(struct error);
        *transfer->refusal = error;
    }
    return false;
}

/* Both families have the port at the same place. */
static uint16_t port_of(const struct sockaddr *address)
{
    struct sockaddr_in head;
    memcpy(&head, address, sizeof(head));
    return ntohs(head.sin_port);
}

static curl_socket_t on_open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *to)
{
    (void)purpose;
    struct ip_address address;
    if (!ip_address_from_socket(&to->addr, &address) ||
        !allows(context, address, port_of(&to->addr)))
        return CURL_SOCKET_BAD;
    return socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

/* A connection that is reused may have been opened for a call that was permitted more. */
static int on_connected(void *context, char *peer, char *local, int peer_port, int local_port)
{
    (void)local, (void)local_port;
    struct transfer *transfer = context;
    struct ip_address address;
    if (!ip_address_parse(bytes_of(peer), &address) ||
        !allows(transfer, address, (uint16_t)peer_port))
        return CURL_PREREQFUNC_ABORT;
    transfer->connected = true;
    set_deadline(transfer, transfer->answer_timeout);
    return CURL_PREREQFUNC_OK;
}

static size_t discard(char *data, size_t size, size_t count, void *context)
{
    (void)data;
    struct transfer *transfer = context;
    transfer->discarded += size * count;
    return transfer->discarded <= MOST_DISCARDED ? size * count : CURL_WRITEFUNC_ERROR;
}

struct http_client *http_client_open(uv_loop_t *loop)
{
    struct http_client *client = NEW(struct http_client);
    ENSURE(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    client->multi = curl_multi_init();
    if (client->multi == NULL)
        memory_exhausted();
    uv_timer_init(loop, &client->timer);
    client->timer.data = client;
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)MOST_IDLE_CONNECTIONS);
    return client;
}

void http_client_close(struct http_client *client)
{
    struct transfer *transfer, *next_transfer;
    DL_FOREACH_SAFE(client->transfers, transfer, next_transfer)
        free_transfer(transfer);
    curl_multi_cleanup(client->multi);
    curl_global_cleanup();
    while (client->watches != NULL)
        close_watch(client->watches);
    free(client->authorities);
    uv_close((uv_handle_t *)&client->timer, free_owner);
}

void http_client_trust(struct http_client *client, const char *authorities)
{
    free(client->authorities);
    client->authorities = authorities != NULL ? bytes_to_string(bytes_of(authorities)) : NULL;
}

/* Only without a directory of authorities does curl keep the parsed file between connections. */
static void set_trust(const struct transfer *transfer)
{
    if (transfer->client->authorities != NULL)
        curl_easy_setopt(transfer->easy, CURLOPT_CAINFO, transfer->client->authorities);
    curl_easy_setopt(transfer->easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(transfer->easy, CURLOPT_CA_CACHE_TIMEOUT, (long)AUTHORITIES_KEPT_SECONDS);
}

static void add_header(struct transfer *transfer, const char *header)
{
    transfer->headers = curl_slist_append(transfer->headers, header);
    if (transfer->headers == NULL)
        memory_exhausted();
}

static void set_body(struct transfer *transfer, const struct http_call *call)
{
    char *content_type = string_format("Content-Type: %s", call->content_type);
    add_header(transfer, content_type);
    free(content_type);
    add_header(transfer, "Expect:"); /* or curl waits for a "100 Continue" before a long body */
    curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDSIZE, (long)call->body.size);
    curl_easy_setopt(transfer->easy, CURLOPT_COPYPOSTFIELDS,
                     call->body.size > 0 ? (const char *)call->body.data : "");
}

void http_client_call(struct http_client *client, const struct http_call *call,
                      http_call_handler *handler, void *context)
{
    CURL *easy = curl_easy_init();
    if (easy == NULL)
        memory_exhausted();
    struct transfer *transfer = NEW(struct transfer);
    *transfer = (struct transfer){.client = client,
                                  .easy = easy,
                                  .answer_timeout = call->timeouts.answer,
                                  .permits = call->permits,
                                  .handler = handler,
                                  .context = context};
    DL_APPEND(client->transfers, transfer);
    uv_timer_init(client->timer.loop, &transfer->deadline);
    transfer->deadline.data = transfer;
    set_deadline(transfer, call->timeouts.connection);

    if (call->content_type != NULL)
        set_body(transfer, call);
    for (size_t i = 0; i < COUNT_OF(call->headers); i++) {
        if (call->headers[i] != NULL)
            add_header(transfer, call->headers[i]);
    }
    set_trust(transfer);
    curl_easy_setopt(easy, CURLOPT_URL, call->url);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "Sendium/" SENDIUM_VERSION);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* never block the loop on a slow resolver */
    /* From this, curl works out when to try a name's next address. */
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)call->timeouts.connection);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    ENSURE(curl_multi_add_handle(client->multi, easy) == CURLM_OK);
}

void http_client_hurry(struct http_client *client, struct http_timeouts most)
{
    struct transfer *transfer;
    DL_FOREACH(client->transfers, transfer) {
        int64_t left = (int64_t)uv_timer_get_due_in(&transfer->deadline);
        set_deadline(transfer, MIN(left, transfer->connected ? most.answer : most.connection));
        transfer->answer_timeout = MIN(transfer->answer_timeout, most.answer);
    }
}
