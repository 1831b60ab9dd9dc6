/* Finds a request's handler in a table of routes, by its method and path. Every port uses this. */
#pragma once

#include "http/server.h"

/* The first route that matches wins. A table ends with a row that has no path. */
struct http_route {
    const char *method; /* NULL: any */

    /* It may end in "*", for one segment that is not empty, or in "**", for whatever follows. */
    const char *path;
    http_handler *handler;
};

/* NULL if no route matches. Otherwise it sets the request's `wildcard`. */
const struct http_route *http_route_find(const struct http_route *routes,
                                         struct http_request *request);

/* Gives the request to its route's handler. False if it has no route, and is still unanswered. */
MUST_CHECK bool http_route_follow(const struct http_route *routes, void *context,
                                  struct http_request *request);

/* The methods that routes name for the request's path, as in an Allow header; NULL if none. */
const char *http_route_methods(const struct http_route *routes, const struct http_request *request);
