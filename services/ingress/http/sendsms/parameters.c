#include "ingress/http/sendsms/parameters.h"

#include "http/form.h"

#include <stdio.h>

#define NAME(literal)                                   \
    {                                                   \
        (const uint8_t *)(literal), sizeof(literal) - 1 \
    }

static const struct {
    struct bytes name;
    struct bytes alias;
    const char *title; /* as Kannel spells it in headers and errors */
    int64_t highest;   /* 0 if it is not a number */
} known[PARAMETER_COUNT] = {
    [PARAMETER_USERNAME] = {NAME("username"), NAME("user"), "Username", 0},
    [PARAMETER_PASSWORD] = {NAME("password"), NAME("pass"), "Password", 0},
    [PARAMETER_FROM] = {NAME("from"), {0}, "From", 0},
    [PARAMETER_TO] = {NAME("to"), {0}, "To", 0},
    [PARAMETER_TEXT] = {NAME("text"), {0}, "Text", 0},
    [PARAMETER_CHARSET] = {NAME("charset"), {0}, "Charset", 0},
    [PARAMETER_CODING] = {NAME("coding"), {0}, "Coding", 2},
    [PARAMETER_UDH] = {NAME("udh"), {0}, "UDH", 0},
    [PARAMETER_DLR_URL] = {NAME("dlr-url"), NAME("dlrurl"), "DLR-URL", 0},
    [PARAMETER_DLR_MASK] = {NAME("dlr-mask"), NAME("dlrmask"), "DLR-Mask", 66},
    [PARAMETER_PRIORITY] = {NAME("priority"), {0}, "Priority", 3},
    [PARAMETER_VALIDITY] = {NAME("validity"), {0}, "Validity", INT32_MAX},
    [PARAMETER_DEFERRED] = {NAME("deferred"), {0}, "Deferred", INT32_MAX},
    [PARAMETER_ACCOUNT] = {NAME("account"), {0}, "Account", 0},
    [PARAMETER_SMSC] = {NAME("smsc"), {0}, "SMSC", 0},
    [PARAMETER_MCLASS] = {NAME("mclass"), {0}, "MClass", 3},
    [PARAMETER_MWI] = {NAME("mwi"), {0}, "MWI", 7},
    [PARAMETER_ALT_DCS] = {NAME("alt-dcs"), {0}, "Alt-DCS", 1},
    [PARAMETER_COMPRESS] = {NAME("compress"), {0}, "Compress", 1},
    [PARAMETER_PID] = {NAME("pid"), {0}, "PID", 255},
    [PARAMETER_RPI] = {NAME("rpi"), {0}, "RPI", 2},
    [PARAMETER_BINFO] = {NAME("binfo"), {0}, "BInfo", 0},
    [PARAMETER_META_DATA] = {NAME("meta-data"), {0}, "Meta-Data", 0},
};

const char *parameter_title(enum parameter parameter)
{
    return known[parameter].title;
}

bool parameters_refuse(const struct parameters *parameters, enum parameter parameter,
                       const char *advice, struct refusal *refusal)
{
    if (parameters->kannel)
        return REFUSE(refusal, REFUSAL_MALFORMED, "%s field misformed, rejected",
                      known[parameter].title);
    return REFUSE(refusal, REFUSAL_MALFORMED, "Invalid '%.*s' parameter: %s",
                  BYTES_ARGUMENTS(known[parameter].name), advice);
}

bool parameters_add_form(struct parameters *parameters, struct bytes form, struct arena *arena,
                         struct refusal *refusal)
{
    struct form_field field;
    while (form_next(&form, arena, &field)) {
        if (++parameters->count > FORM_MOST_FIELDS)
            return REFUSE(refusal, REFUSAL_MALFORMED, "The request has more than %d parameters",
                          FORM_MOST_FIELDS);
        for (size_t i = 0; i < PARAMETER_COUNT && field.name.size > 0; i++) {
            if (!bytes_equal(field.name, known[i].name) && !bytes_equal(field.name, known[i].alias))
                continue;
            if (parameters->values[i].data == NULL)
                parameters->values[i] = field.value;
            break;
        }
    }
    return true;
}

/* Kannel reads the number that a value starts with, and takes a value without one as not given. */
static struct bytes leading_number(struct bytes text)
{
    size_t sign = text.size > 0 && (text.data[0] == '-' || text.data[0] == '+');
    size_t size = sign;
    while (size < text.size && text.data[size] >= '0' && text.data[size] <= '9')
        size++;
    return bytes_head(text, size > sign ? size : 0);
}

bool parameters_read_numbers(struct parameters *parameters, struct refusal *refusal)
{
    for (enum parameter i = 0; i < PARAMETER_COUNT; i++) {
        int64_t *number = &parameters->numbers[i];
        *number = -1;
        if (known[i].highest == 0 || parameters->values[i].size == 0)
            continue;
        struct bytes text = bytes_trim(parameters->values[i]);
        if (parameters->kannel)
            text = leading_number(text);
        if (text.size == 0 ||
            (bytes_to_integer(text, number) && *number >= -1 && *number <= known[i].highest))
            continue;

        char advice[64];
        (void)snprintf(advice, sizeof(advice), "it must be a whole number from 0 to %lld",
                       (long long)known[i].highest);
        return parameters_refuse(parameters, i, advice, refusal);
    }
    return true;
}
