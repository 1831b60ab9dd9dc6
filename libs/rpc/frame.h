/* The bytes of a request and of a response (proto/frame.proto). No I/O happens here. */
#pragma once

#include "protocol/method.h"

#include <frame.pb.h>

enum {
    RPC_API_VERSION = 2,
    FRAME_LARGEST = 2 + UINT16_MAX, /* with its size */
};

/* The encoders replace the content of `out`, and fail with ERROR_CAPACITY past the size limit. */
MUST_CHECK bool frame_encode_request(enum rpc_method method, const void *request, int64_t timeout,
                                     struct bytes token, struct buffer *out, struct error *error);
MUST_CHECK bool frame_encode_response(enum rpc_method method, const void *response, uint64_t epoch,
                                      struct buffer *out, struct error *error);
void frame_encode_failure(const struct error *failure, uint64_t epoch, struct buffer *out);

struct frame_request {
    enum rpc_method method;
    int64_t timeout;
    void *message;
};

/* Whether a request that starts so is of our version, and has `token` unless that is empty. */
bool frame_is_trusted(struct bytes start, struct bytes token);

/* Nothing past the frame is read unless its token is `token`, or `token` is empty. */
MUST_CHECK bool frame_decode_request(struct bytes encoded, struct bytes token,
                                     struct frame_request *request, struct arena *arena,
                                     struct error *error);

/* Fails with the server's error, if it sent one; `epoch` is set then too. */
MUST_CHECK bool frame_decode_response(struct bytes encoded, enum rpc_method method, void *response,
                                      uint64_t *epoch, struct arena *arena, struct error *error);
