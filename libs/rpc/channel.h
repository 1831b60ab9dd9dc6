/*
 * Private to libs/rpc: numbered messages in both directions over one NNG stream.
 *
 * We use NNG's streams and not its REQ and REP sockets. In NNG 1.5 a socket's connection that
 * closes in the middle of a message can hang the thread that reaps connections (nanomsg/nng#1813),
 * after which a client never reconnects and a server notices no disconnect. Streams also wake fewer
 * threads for each call.
 */
#pragma once

#include "base/bytes.h"
#include "rpc/mailbox.h"

struct channel;

/* Each may close the channel. None runs inside another function of this header. */
struct channel_handlers {
    void (*message)(void *context, uint32_t number, struct bytes message);
    void (*broken)(void *context, const char *cause); /* the last news; the owner must close it */
    void *context;
    void (*partial)(void *context, struct bytes start); /* optional: what has come of a message */
};

/* Takes the stream. */
struct channel *channel_open(struct mailbox *mailbox, nng_stream *stream,
                             struct channel_handlers handlers);
void channel_close(struct channel *channel);

/* Copies the message. A peer that leaves too much unread breaks the channel. */
void channel_send(struct channel *channel, uint32_t number, struct bytes message);

/* Blocks until all has been sent, or until `deadline` on the monotonic clock. */
void channel_flush(struct channel *channel, int64_t deadline);
