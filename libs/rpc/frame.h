/* The bytes of a request and of a response (proto/frame.proto). No I/O happens here. */
#pragma once

#include "protocol/method.h"

#include <frame.pb.h>

enum {
    RPC_API_VERSION = 2,
    FRAME_LARGEST = 2 + UINT16_MAX, /* with its size */
};

/* What a server says of itself in every response. */
struct frame_stamp {
    uint64_t epoch;
    int64_t clock; /* the connection's */
};

/* The encoders replace the content of `out`, and fail with ERROR_CAPACITY past the size limit. */
MUST_CHECK bool frame_encode_request(enum rpc_method method, const void *request, int64_t deadline,
                                     struct bytes token, struct buffer *out, struct error *error);
MUST_CHECK bool frame_encode_response(enum rpc_method method, const void *response,
                                      struct frame_stamp stamp, struct buffer *out,
                                      struct error *error);
void frame_encode_failure(const struct error *failure, struct frame_stamp stamp,
                          struct buffer *out);

/* Replaces the content of `out` with `request`, which is from frame_encode_request, but for this.
 */
void frame_change_deadline(struct bytes request, int64_t deadline, struct buffer *out);

struct frame_request {
    enum rpc_method method;
    int64_t deadline; /* on the connection's clock */
    void *message;
};

/* Whether a request that starts so is of our version, and has `token` unless that is empty. */
bool frame_is_trusted(struct bytes start, struct bytes token);

/* Nothing past the frame is read unless its token is `token`, or `token` is empty. */
MUST_CHECK bool frame_decode_request(struct bytes encoded, struct bytes token,
                                     struct frame_request *request, struct arena *arena,
                                     struct error *error);

/* Fails with the server's error, if it sent one; `stamp` is set then too. */
MUST_CHECK bool frame_decode_response(struct bytes encoded, enum rpc_method method, void *response,
                                      struct frame_stamp *stamp, struct arena *arena,
                                      struct error *error);
