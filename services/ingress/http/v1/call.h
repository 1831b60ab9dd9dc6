/* A request to /v1 that has passed authentication, as an operation gets it. */
#pragma once

#include "ingress/http/dialect/dialect.h"
#include "ingress/http/v1/problem.h"

/* It lives in the request's arena. */
struct v1_call {
    struct dialect_context *ingress;
    struct http_request *request;
};

/* Answers the request, at once or later. `credential` is valid only until it returns. */
typedef void v1_operation(const struct v1_call *call, const struct credential *credential);

/* Authenticates the request, and then calls the operation or refuses it. */
void v1_call_begin(struct dialect_context *ingress, struct http_request *request,
                   v1_operation *operation);
