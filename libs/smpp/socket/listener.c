#include "smpp-socket/listener.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "net/acceptor.h"
#include "smpp-socket/dial.h"

#include <errno.h>

enum {
    MOST_IN_A_TURN = 16, /* so that those who came first are read before a crowd pushes them out */
    WARNING_INTERVAL = MINUTE,
};

struct smpp_listener {
    uv_loop_t *loop;
    struct acceptor *acceptor;
    smpp_offer_handler *offer;
    void *context;
    uint64_t quiet_until;
};

static void wait_for_descriptors(struct smpp_listener *listener, int cause)
{
    uint64_t now = uv_now(listener->loop);
    if (now >= listener->quiet_until) {
        listener->quiet_until = now + WARNING_INTERVAL;
        log_warning("cannot accept SMPP connections: %s; they wait", uv_strerror(-cause));
    }
    acceptor_pause(listener->acceptor);
}

static void on_knock(void *context)
{
    struct smpp_listener *listener = context;
    for (int count = 0; count < MOST_IN_A_TURN; count++) {
        int descriptor = acceptor_take(listener->acceptor, NULL, NULL);
        if (descriptor < 0) {
            if (count == 0 && acceptor_is_starved(errno))
                wait_for_descriptors(listener, errno);
            return;
        }
        uv_tcp_t *socket = socket_new(listener->loop);
        ENSURE(uv_tcp_open(socket, descriptor) == 0);
        smpp_connection_offer(socket, listener->offer, listener->context);
    }
}

struct smpp_listener *smpp_listen(uv_loop_t *loop, const char *host, uint16_t port,
                                  smpp_offer_handler *offer, void *context, struct error *error)
{
    struct smpp_listener *listener = NEW(struct smpp_listener);
    *listener = (struct smpp_listener){.loop = loop, .offer = offer, .context = context};
    listener->acceptor = acceptor_open(loop, host, port, on_knock, listener, error);
    if (listener->acceptor != NULL)
        return listener;
    free(listener);
    return NULL;
}

uint16_t smpp_listener_port(const struct smpp_listener *listener)
{
    return acceptor_port(listener->acceptor);
}

void smpp_listener_close(struct smpp_listener *listener)
{
    if (listener != NULL)
        acceptor_close(listener->acceptor);
}
