/* The parameters that /sendsms and /cgi-bin/sendsms share, gathered from a request. No I/O. */
#pragma once

#include "base/arena.h"
#include "ingress/admission/refusal.h"
#include "syntax/values.h"

enum parameter {
    PARAMETER_USERNAME,
    PARAMETER_PASSWORD,
    PARAMETER_FROM,
    PARAMETER_TO,
    PARAMETER_TEXT,
    PARAMETER_CHARSET,
    PARAMETER_CODING,
    PARAMETER_UDH,
    PARAMETER_DLR_URL,
    PARAMETER_DLR_MASK,
    PARAMETER_PRIORITY,
    PARAMETER_VALIDITY,
    PARAMETER_DEFERRED,
    PARAMETER_ACCOUNT,
    PARAMETER_SMSC,
    PARAMETER_MCLASS,
    PARAMETER_MWI,
    PARAMETER_ALT_DCS,
    PARAMETER_COMPRESS,
    PARAMETER_PID,
    PARAMETER_RPI,
    PARAMETER_BINFO,
    PARAMETER_META_DATA,
    PARAMETER_COUNT,
};

struct parameters {
    bool kannel;                          /* the dialect */
    struct tlv_list tlvs;                 /* that meta-data may name */
    struct bytes values[PARAMETER_COUNT]; /* decoded; unset if not given */
    int64_t numbers[PARAMETER_COUNT];     /* after parameters_read_numbers; -1 if not given */
    size_t count;                         /* of all that were given, unknown ones too */
};

/* Adds a query or a form. Unknown names are ignored, and of a repeated name the first counts. */
MUST_CHECK bool parameters_add_form(struct parameters *parameters, struct bytes form,
                                    struct arena *arena, struct refusal *refusal);

/* Checks each numeric parameter against its range. */
MUST_CHECK bool parameters_read_numbers(struct parameters *parameters, struct refusal *refusal);

/* What follows "X-Kannel-" in the header that carries the parameter. */
const char *parameter_title(enum parameter parameter);

/* Refuses in the dialect's words, which for Kannel's are fixed and leave out `advice`. False. */
bool parameters_refuse(const struct parameters *parameters, enum parameter parameter,
                       const char *advice, struct refusal *refusal);
