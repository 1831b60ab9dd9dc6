#include "rpc/frame.h"

#include "base/reader.h"
#include "rpc/endpoint.h"

static const enum rpc_code codes[ERROR_KIND_COUNT] = {
    [ERROR_NONE] = RPC_CODE_OK,
    [ERROR_INVALID] = RPC_CODE_INVALID_ARGUMENT,
    [ERROR_UNSUPPORTED] = RPC_CODE_UNIMPLEMENTED,
    [ERROR_UNAVAILABLE] = RPC_CODE_UNAVAILABLE,
    [ERROR_TIMEOUT] = RPC_CODE_DEADLINE_EXCEEDED,
    [ERROR_CAPACITY] = RPC_CODE_RESOURCE_EXHAUSTED,
    [ERROR_OWNERSHIP] = RPC_CODE_FAILED_PRECONDITION,
    [ERROR_CORRUPT] = RPC_CODE_DATA_LOSS,
    [ERROR_DENIED] = RPC_CODE_UNAUTHENTICATED,
    [ERROR_NOT_FOUND] = RPC_CODE_NOT_FOUND,
    [ERROR_CONFLICT] = RPC_CODE_ABORTED,
};

static enum error_kind kind_of(enum rpc_code code)
{
    for (size_t kind = 0; kind < COUNT_OF(codes); kind++) {
        if (codes[kind] == code)
            return (enum error_kind)kind;
    }
    return ERROR_UNAVAILABLE;
}

static void encode_frame(struct rpc_frame frame, struct buffer *out)
{
    frame.version = RPC_API_VERSION;
    buffer_clear(out);
    buffer_append_u16(out, 0);
    protocol_encode(RPC_FRAME_FIELDS, &frame, out);
    size_t size = out->size - sizeof(uint16_t);
    ENSURE(size <= UINT16_MAX);
    out->data[0] = (uint8_t)(size >> 8);
    out->data[1] = (uint8_t)size;
}

static bool encode_message(const pb_msgdesc_t *descriptor, const void *message, struct buffer *out,
                           struct error *error)
{
    protocol_encode(descriptor, message, out);
    if (out->size > RPC_LARGEST_MESSAGE)
        return FAIL(error, ERROR_CAPACITY, "a batch of %zu bytes is over the limit of %d",
                    out->size, RPC_LARGEST_MESSAGE);
    return true;
}

bool frame_encode_request(enum rpc_method method, const void *request, int64_t deadline,
                          struct bytes token, struct buffer *out, struct error *error)
{
    const struct rpc_method_description *description = rpc_method_describe(method);
    encode_frame((struct rpc_frame){.method = bytes_of(description->name),
                                    .deadline = deadline,
                                    .token = token},
                 out);
    return encode_message(description->request, request, out, error);
}

bool frame_encode_response(enum rpc_method method, const void *response, struct frame_stamp stamp,
                           struct buffer *out, struct error *error)
{
    encode_frame((struct rpc_frame){.epoch = stamp.epoch, .clock = stamp.clock}, out);
    return encode_message(rpc_method_describe(method)->response, response, out, error);
}

void frame_encode_failure(const struct error *failure, struct frame_stamp stamp, struct buffer *out)
{
    ENSURE(failure->kind != ERROR_NONE);
    struct rpc_frame frame = {.code = codes[failure->kind],
                              .reason = bytes_of(failure->text),
                              .epoch = stamp.epoch,
                              .clock = stamp.clock};
    encode_frame(frame, out);
}

/* Leaves what follows the frame in `encoded`. */
static bool decode_frame(struct bytes *encoded, struct rpc_frame *frame, struct arena *arena,
                         struct error *error)
{
    struct reader reader = reader_of(*encoded);
    struct bytes head = reader_bytes(&reader, reader_u16(&reader));
    if (reader.failed || !protocol_decode(RPC_FRAME_FIELDS, head, frame, arena, error))
        return FAIL(error, ERROR_INVALID, "the message does not start with a frame");
    if (frame->version != RPC_API_VERSION)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "API versions %u and %d differ; run the same release of every service",
                    frame->version, RPC_API_VERSION);
    *encoded = reader.rest;
    return true;
}

void frame_change_deadline(struct bytes request, int64_t deadline, struct buffer *out)
{
    struct rpc_frame frame;
    struct arena arena = {0};
    struct error error;
    ENSURE(decode_frame(&request, &frame, &arena, &error));
    frame.deadline = deadline;
    encode_frame(frame, out);
    buffer_append(out, request);
    arena_free(&arena);
}

/* Its running time depends only on the size of `given`, so it reveals nothing of the token. */
static bool token_matches(struct bytes given, struct bytes expected)
{
    volatile size_t difference = given.size ^ expected.size;
    for (size_t i = 0; i < given.size; i++)
        difference |= (size_t)(given.data[i] ^ expected.data[i % expected.size]);
    return difference == 0;
}

static bool decode_trusted_frame(struct bytes *encoded, struct bytes token, struct rpc_frame *frame,
                                 struct arena *arena, struct error *error)
{
    return decode_frame(encoded, frame, arena, error) &&
           (token.size == 0 || token_matches(frame->token, token) ||
            FAIL(error, ERROR_DENIED, "sendium.rpc.token differs from the stage-store's"));
}

bool frame_is_trusted(struct bytes start, struct bytes token)
{
    struct rpc_frame frame;
    struct arena arena = {0};
    struct error error;
    bool trusted = decode_trusted_frame(&start, token, &frame, &arena, &error);
    arena_free(&arena);
    return trusted;
}

bool frame_decode_request(struct bytes encoded, struct bytes token, struct frame_request *request,
                          struct arena *arena, struct error *error)
{
    struct rpc_frame frame;
    if (!decode_trusted_frame(&encoded, token, &frame, arena, error))
        return false;
    if (!rpc_method_find(frame.method, &request->method))
        return FAIL(error, ERROR_UNSUPPORTED, "the stage-store has no method %.*s",
                    BYTES_ARGUMENTS(frame.method));

    const pb_msgdesc_t *descriptor = rpc_method_describe(request->method)->request;
    request->deadline = frame.deadline;
    request->message = arena_allocate(arena, 1, protocol_size_of(descriptor));
    if (!protocol_decode(descriptor, encoded, request->message, arena, error)) {
        error->kind = ERROR_INVALID;
        return false;
    }
    return true;
}

bool frame_decode_response(struct bytes encoded, enum rpc_method method, void *response,
                           struct frame_stamp *stamp, struct arena *arena, struct error *error)
{
    struct rpc_frame frame;
    if (!decode_frame(&encoded, &frame, arena, error))
        return false;
    *stamp = (struct frame_stamp){frame.epoch, frame.clock};
    if (frame.code != RPC_CODE_OK)
        return FAIL(error, kind_of(frame.code), "%.*s", BYTES_ARGUMENTS(frame.reason));
    return protocol_decode(rpc_method_describe(method)->response, encoded, response, arena, error);
}
