/* Inside the server: the checks on a request's line and headers, as libmicrohttpd reads them. */
#pragma once

#include "http/server.h"

#include <microhttpd.h>

enum {
    /*
     * The library's, for each connection: the longest head, its index of parameters and headers,
     * and the answer's head. More costs time, as the library clears it after every request.
     */
    CONNECTION_MEMORY = 64 * 1024,
};

#define HTTP_REFUSAL(code, text)                                               \
    {                                                                          \
        .status = (code), .body = {(const uint8_t *)(text), sizeof(text) - 1 } \
    }

/* It starts zeroed for each request. */
struct head {
    const struct http_response *refusal; /* NULL while it passes */
    bool is_fatal;          /* the rest of the request cannot be read, so refuse it now */
    size_t body_size;       /* as announced; 0 if it is chunked */
    const char *target_end; /* only ever compared */
};

/* Returns the query, which points into `target`. */
struct bytes head_check_target(struct head *head, const char *target);

/* If the head passes, the connection's memory has room for the answer's head. */
void head_check_headers(struct head *head, struct MHD_Connection *connection, const char *version);
