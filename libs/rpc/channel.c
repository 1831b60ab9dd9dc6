#include "rpc/channel.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/reader.h"
#include "rpc/endpoint.h"

enum {
    READ_SIZE = 128 * 1024,
    LARGEST_KEPT_BUFFER = 1024 * 1024,
    MOST_UNSENT = 4 * RPC_LARGEST_MESSAGE,
};

struct channel {
    nng_stream *stream;
    struct channel_handlers handlers;
    struct operation receiving;
    struct operation sending;
    struct buffer received;
    struct buffer leaving; /* NNG reads it while it is not empty */
    size_t left;           /* of it */
    struct buffer waiting; /* gathered meanwhile */
    bool delivering;
    bool closed;
};

/* Gives back the memory that a burst took. */
static void trim(struct buffer *buffer)
{
    if (buffer->size == 0 && buffer->capacity > LARGEST_KEPT_BUFFER)
        buffer_free(buffer);
}

static void channel_free(struct channel *channel)
{
    buffer_free(&channel->received);
    buffer_free(&channel->leaving);
    buffer_free(&channel->waiting);
    free(channel);
}

static void receive_more(struct channel *channel)
{
    trim(&channel->received);
    nng_iov room = {buffer_reserve(&channel->received, READ_SIZE), READ_SIZE};
    nng_aio_set_iov(channel->receiving.aio, 1, &room);
    nng_stream_recv(channel->stream, channel->receiving.aio);
}

/* Hands over each whole message. False if the peer announces one that is too large. */
static bool deliver(struct channel *channel)
{
    struct bytes rest = buffer_bytes(&channel->received);
    while (!channel->closed) {
        struct reader reader = reader_of(rest);
        uint32_t size = reader_u32(&reader);
        uint32_t number = reader_u32(&reader);
        if (size > RPC_LARGEST_MESSAGE)
            return false;
        struct bytes arrived = reader.rest;
        struct bytes message = reader_bytes(&reader, size);
        if (reader.failed) {
            if (arrived.size > 0 && channel->handlers.partial != NULL)
                channel->handlers.partial(channel->handlers.context, arrived);
            break;
        }
        rest = reader.rest;
        channel->handlers.message(channel->handlers.context, number, message);
    }
    buffer_consume(&channel->received, channel->received.size - rest.size);
    return true;
}

static void on_received(struct operation *operation)
{
    struct channel *channel = CONTAINER_OF(operation, struct channel, receiving);
    int result = nng_aio_result(operation->aio);
    if (result != 0) {
        channel->handlers.broken(channel->handlers.context, nng_strerror(result));
        return;
    }
    channel->received.size += nng_aio_count(operation->aio);
    channel->delivering = true;
    bool understood = deliver(channel);
    channel->delivering = false;
    if (channel->closed)
        channel_free(channel);
    else if (!understood)
        channel->handlers.broken(channel->handlers.context, "the peer does not speak our protocol");
    else
        receive_more(channel);
}

static void send_more(struct channel *channel)
{
    if (channel->left == channel->leaving.size) {
        struct buffer emptied = channel->leaving;
        buffer_clear(&emptied);
        trim(&emptied);
        channel->leaving = channel->waiting;
        channel->waiting = emptied;
        channel->left = 0;
    }
    nng_iov rest = {channel->leaving.data, channel->leaving.size - channel->left};
    if (rest.iov_len == 0)
        return;
    rest.iov_buf = channel->leaving.data + channel->left;
    channel->sending.quiet_at = channel->waiting.size == 0 ? rest.iov_len : 0;
    nng_aio_set_iov(channel->sending.aio, 1, &rest);
    nng_stream_send(channel->stream, channel->sending.aio);
}

static void on_sent(struct operation *operation)
{
    struct channel *channel = CONTAINER_OF(operation, struct channel, sending);
    if (nng_aio_result(operation->aio) == 0) {
        channel->left += nng_aio_count(operation->aio);
    } else {
        /* The receiving side reports the break, after whatever the peer said last. */
        channel->left = channel->leaving.size;
        buffer_clear(&channel->waiting);
    }
    send_more(channel);
}

void channel_send(struct channel *channel, uint32_t number, struct bytes message)
{
    if (channel->waiting.size > MOST_UNSENT) {
        nng_stream_close(channel->stream);
        return;
    }
    buffer_append_u32(&channel->waiting, (uint32_t)message.size);
    buffer_append_u32(&channel->waiting, number);
    buffer_append(&channel->waiting, message);
    if (channel->leaving.size == 0)
        send_more(channel);
    else
        operation_collect(&channel->sending);
}

void channel_flush(struct channel *channel, int64_t deadline)
{
    while (channel->leaving.size > 0 && clock_monotonic() < deadline) {
        if (!operation_collect(&channel->sending))
            uv_sleep(1);
    }
}

struct channel *channel_open(struct mailbox *mailbox, nng_stream *stream,
                             struct channel_handlers handlers)
{
    struct channel *channel = NEW(struct channel);
    channel->stream = stream;
    channel->handlers = handlers;
    operation_init(&channel->receiving, mailbox, on_received);
    operation_init(&channel->sending, mailbox, on_sent);
    receive_more(channel);
    return channel;
}

void channel_close(struct channel *channel)
{
    nng_stream_close(channel->stream);
    operation_free(&channel->receiving);
    operation_free(&channel->sending);
    nng_stream_free(channel->stream);
    channel->closed = true;
    if (!channel->delivering)
        channel_free(channel);
}
