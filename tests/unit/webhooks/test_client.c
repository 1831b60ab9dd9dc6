#include "base/buffer.h"
#include "base/clock.h"
#include "http/client.h"

#include <criterion/criterion.h>
#include <unistd.h>

struct exchange {
    const char *scheme;
    bool denied;
    const char *answer; /* NULL: the server stays silent */

    uint16_t port;
    bool done, connected;
    struct http_answer got;
    enum error_kind failure;
};

static void on_called(void *context, struct http_answer answer, const struct error *error)
{
    struct exchange *exchange = context;
    exchange->done = true;
    exchange->got = answer;
    exchange->failure = error != NULL ? error->kind : ERROR_NONE;
}

static bool permits(void *context, struct ip_address address, uint16_t port, struct error *error)
{
    const struct exchange *exchange = context;
    struct ip_address loopback;
    cr_assert(ip_address_parse(BYTES("127.0.0.1"), &loopback));
    cr_assert(memcmp(&address, &loopback, sizeof(address)) == 0 && port == exchange->port);
    return !exchange->denied || FAIL(error, ERROR_DENIED, "no");
}

/* Calls a server of its own on the loopback address. */
static struct exchange run(struct exchange exchange)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), peer = -1;
    cr_assert(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    cr_assert(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    char url[64];
    snprintf(url, sizeof(url), "%s://127.0.0.1:%d/", exchange.scheme, ntohs(address.sin_port));

    uv_loop_t loop;
    uv_loop_init(&loop);
    struct http_client *client = http_client_open(&loop);
    exchange.port = ntohs(address.sin_port);
    struct http_call call = {
        .url = url, .timeouts = {30000, exchange.answer != NULL ? 30000 : 100}, .permits = permits};
    http_client_call(client, &call, on_called, &exchange);
    while (!exchange.done) {
        uv_run(&loop, UV_RUN_NOWAIT);
        char request[512];
        if (peer < 0)
            peer = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
        else if (read(peer, request, sizeof(request)) > 0 && exchange.answer != NULL)
            cr_assert(write(peer, exchange.answer, strlen(exchange.answer)) > 0);
    }
    http_client_close(client);
    uv_run(&loop, UV_RUN_DEFAULT);
    cr_assert_eq(uv_loop_close(&loop), 0);
    exchange.connected = peer >= 0 && close(peer) == 0;
    close(listener);
    return exchange;
}

Test(client, a_redirect_is_an_answer_and_is_not_followed)
{
    const char *answer = "HTTP/1.1 302 Found\r\nLocation: /next\r\nContent-Length: 0\r\n\r\n";
    struct exchange exchange = run((struct exchange){.scheme = "http", .answer = answer});
    cr_assert(exchange.got.status == 302 && exchange.failure == ERROR_NONE);
}

static int64_t retry_after(const char *value)
{
    char answer[256];
    snprintf(answer, sizeof(answer),
             "HTTP/1.1 503 Busy\r\nRetry-After: %s\r\nContent-Length: 0\r\n\r\n", value);
    return run((struct exchange){.scheme = "http", .answer = answer}).got.retry_after;
}

Test(client, retry_after_is_read_in_both_forms_and_nonsense_asks_for_no_wait)
{
    cr_assert_eq(retry_after("120"), 2 * MINUTE);
    cr_assert_geq(retry_after("9223372036854775807"), DAY);
    cr_assert_geq(retry_after("Fri, 31 Dec 2999 23:59:59 GMT"), DAY);
    cr_assert_eq(retry_after("Fri, 31 Dec 1999 23:59:59 GMT"), 0);
    cr_assert_eq(retry_after("-5"), 0);
    cr_assert_eq(retry_after("soon"), 0);
}

Test(client, a_silent_server_times_out)
{
    cr_assert_eq(run((struct exchange){.scheme = "http"}).failure, ERROR_TIMEOUT);
}

Test(client, denied_addresses_and_other_schemes_get_no_connection)
{
    struct exchange denied =
        run((struct exchange){.scheme = "http", .denied = true, .answer = "-"});
    cr_assert(denied.failure == ERROR_DENIED && !denied.connected);
    struct exchange other = run((struct exchange){.scheme = "ftp", .answer = "-"});
    cr_assert(other.failure == ERROR_INVALID && !other.connected);
}
