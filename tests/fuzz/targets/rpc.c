/* A method's number, then bytes as a frame and as each of its messages, which are read back. */
#include "fuzz.h"

#include "rpc/frame.h"

static void check_message(const pb_msgdesc_t *descriptor, struct bytes encoded, struct arena *arena)
{
    void *message = arena_allocate(arena, 1, protocol_size_of(descriptor));
    struct error error;
    if (!protocol_decode(descriptor, encoded, message, arena, &error))
        return;

    struct buffer first = {0}, second = {0};
    protocol_encode(descriptor, message, &first);
    ENSURE(protocol_decode(descriptor, buffer_bytes(&first), message, arena, &error));
    protocol_encode(descriptor, message, &second);
    ENSURE(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)));
    buffer_free(&first);
    buffer_free(&second);
}

void fuzz(struct bytes input, struct arena *arena)
{
    struct reader reader = reader_of(input);
    enum rpc_method method = (enum rpc_method)(reader_u8(&reader) % RPC_METHOD_COUNT);
    const struct rpc_method_description *description = rpc_method_describe(method);
    check_message(description->request, reader.rest, arena);
    check_message(description->response, reader.rest, arena);

    struct frame_request request;
    struct error error;
    if (frame_decode_request(reader.rest, BYTES("token"), &request, arena, &error))
        ENSURE(memmem(input.data, input.size, "token", strlen("token")) != NULL);

    struct frame_stamp stamp;
    void *response = arena_allocate(arena, 1, protocol_size_of(description->response));
    ENSURE(frame_decode_response(reader.rest, method, response, &stamp, arena, &error) ||
           error.kind != ERROR_NONE);
}
