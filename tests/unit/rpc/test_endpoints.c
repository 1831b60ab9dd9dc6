#include "rig.h"

#include "rpc/frame.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

TestSuite(endpoints, .init = rig_start, .fini = rig_stop);

Test(endpoints, the_local_socket_is_its_owners_alone)
{
    rig_listen();
    struct stat status;
    cr_assert_eq(stat(rig.endpoint.url + strlen("ipc://"), &status), 0);
    cr_assert_eq(status.st_mode & 0777, 0600);
}

Test(endpoints, a_second_server_is_refused_and_the_first_goes_on)
{
    struct error error;
    rig_listen();
    cr_assert_null(
        rpc_server_open(&rig.loop, &rig.endpoint, 1, (struct rpc_server_handlers){0}, &error));
    cr_assert_eq(error.kind, ERROR_OWNERSHIP);
    rig_connect();
    rig_round_trip();
}

static struct sockaddr_un local_address(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", rig.directory);
    return address;
}

Test(endpoints, a_server_outlives_clients_that_vanish_while_connecting)
{
    rig_listen();
    struct sockaddr_un address = local_address();
    for (int i = 0; i < 20; i++) {
        int peer = socket(AF_UNIX, SOCK_STREAM, 0);
        cr_assert_eq(connect(peer, (struct sockaddr *)&address, sizeof(address)), 0);
        close(peer);
    }
    rig_connect();
    rig_round_trip();
}

Test(endpoints, a_client_outlives_servers_that_vanish_while_it_connects)
{
    struct sockaddr_un address = local_address();
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    cr_assert_eq(bind(listener, (struct sockaddr *)&address, sizeof(address)), 0);
    cr_assert_eq(listen(listener, 1), 0);
    rig_connect();
    for (int i = 0; i < 20; i++) {
        RUN_UNTIL(poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 0) == 1);
        close(accept(listener, NULL, NULL));
    }
    close(listener);
    unlink(address.sun_path);
    rig_listen();
    rig_round_trip();
}

Test(endpoints, tcp_needs_a_token)
{
    struct error error;
    rig_use_free_port("tcp://127.0.0.1");
    rig.endpoint.token = "";
    cr_assert_null(
        rpc_server_open(&rig.loop, &rig.endpoint, 1, (struct rpc_server_handlers){0}, &error));
    cr_assert_not_null(strstr(error.text, "sendium.rpc.token"));
}

Test(endpoints, only_the_right_token_reaches_the_owner)
{
    rig_use_free_port("tcp://127.0.0.1");
    rig_listen();
    rig_connect();
    rig_round_trip();
    const char *wrong[] = {"a shared secreT", "a shared", "a shared secreta shared secret"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        rpc_client_close(rig.client);
        rig.endpoint.token = wrong[i];
        rig_connect();
        struct outcome outcome;
        rig_watch(1, PATIENCE, &outcome);
        RUN_UNTIL(outcome.done);
        cr_assert_eq(outcome.error.kind, ERROR_DENIED);
    }
    cr_assert_null(rig.calls);
}

Test(endpoints, tls_connects_only_to_a_trusted_server)
{
    const char *certificate = arena_format(&rig.arena, "%s/certificate", rig.directory);
    const char *key = arena_format(&rig.arena, "%s/key", rig.directory);
    const char *command =
        arena_format(&rig.arena,
                     "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost "
                     "-out %s -keyout %s 2>/dev/null",
                     certificate, key);
    int status = system(command); /* NOLINT(cert-env33-c): a fixed command */
    cr_assert_eq(status, 0);
    rig_use_free_port("tls+tcp://localhost");
    rig.endpoint.certificate = certificate;
    rig.endpoint.key = key;
    rig_listen();

    struct outcome outcome;
    rig_connect();
    for (bool refused = false; !refused;
         refused = strstr(outcome.error.text, "no connection") == NULL) {
        rig_watch(1, SECOND / 4, &outcome);
        RUN_UNTIL(outcome.done);
        cr_assert_eq(outcome.error.kind, ERROR_UNAVAILABLE, "%s", outcome.error.text);
    }
    cr_assert_null(rig.calls);
    rpc_client_close(rig.client);

    rig.endpoint.authority = certificate;
    rig_connect();
    rig_round_trip();
    unlink(certificate);
    unlink(key);
}

struct command {
    struct arena arena;
    struct error error;
    struct rpc_watch_response response;
    bool answered;
};

static void run_command(void *context)
{
    struct command *command = context;
    struct rpc_watch_request request = {.version = 8};
    command->answered = rpc_call_blocking(&rig.endpoint, RPC_METHOD_WATCH, &request, PATIENCE,
                                          &command->response, &command->arena, &command->error);
}

Test(endpoints, a_blocking_call_fails_without_a_server_and_works_with_one)
{
    struct command command = {0};
    run_command(&command);
    cr_assert_not(command.answered);
    cr_assert_not_null(strstr(command.error.text, rig.endpoint.url));

    rig_listen();
    uv_thread_t thread;
    cr_assert_eq(uv_thread_create(&thread, run_command, &command), 0);
    struct rpc_call *call = rig_next_call(RPC_METHOD_WATCH);
    ((struct rpc_watch_response *)call->response)->pending = BYTES("file");
    rig_echo(call);
    uv_thread_join(&thread);
    cr_assert(command.answered, "%s", command.error.text);
    cr_assert(bytes_is(command.response.pending, "file"));
    arena_free(&command.arena);
}

Test(endpoints, a_bad_frame_is_refused_with_its_cause)
{
    const struct {
        struct bytes encoded;
        enum error_kind kind;
        const char *cause;
    } cases[] = {
        {BYTES("\000"), ERROR_INVALID, "frame"},
        {BYTES("\000\002\010\001"), ERROR_UNSUPPORTED, "versions 1 and 2"},
        {BYTES("\000\007\010\002\022\003Fly"), ERROR_UNSUPPORTED, "no method Fly"},
        {BYTES("\000\011\010\002\022\005Admit\012\177"), ERROR_INVALID, "malformed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct frame_request request;
        struct error error;
        cr_assert_not(
            frame_decode_request(cases[i].encoded, BYTES(""), &request, &rig.arena, &error));
        cr_assert_eq(error.kind, cases[i].kind);
        cr_assert_not_null(strstr(error.text, cases[i].cause), "%s", error.text);
    }
}
