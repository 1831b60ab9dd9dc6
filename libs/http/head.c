#include "http/head.h"

#include "http/callback_mark.h"
#include "http/form.h"

enum {
    MOST_HEADERS = 100, /* each takes some of the connection's memory */
};

static const struct http_response line_too_long =
    HTTP_REFUSAL(414, "The request line is longer than 48 KiB; send a long text by POST");
static const struct http_response head_too_long =
    HTTP_REFUSAL(431, "The request line and headers are longer than 48 KiB");
static const struct http_response too_many_headers =
    HTTP_REFUSAL(431, "The request has more than 100 headers and cookies");
static const struct http_response nul_in_target =
    HTTP_REFUSAL(400, "The URL has a NUL, which only a parameter may have, as %00");
static const struct http_response unclear_length =
    HTTP_REFUSAL(400, "The body must have one Content-Length, or else Transfer-Encoding: chunked");
static const struct http_response is_callback = HTTP_REFUSAL(
    403, "A login's callback may not reach a gateway, whatever sendium.callbacks.allow says");
static const struct http_response too_many_parameters =
    HTTP_REFUSAL(400, "The URL has more than 100 parameters");

/* The library indexes the empty fields too. One more "&" may end the query. */
static bool has_too_many_fields(struct bytes query)
{
    struct bytes field;
    size_t count = 0;
    while (count <= FORM_MOST_FIELDS + 1 && bytes_split(&query, BYTES("&"), &field))
        count++;
    return count > FORM_MOST_FIELDS + 1;
}

/*
 * The library is about to index the query in the connection's memory, and gives no answer at all if
 * that runs out. So a target that could exhaust it is fatal.
 */
struct bytes head_check_target(struct head *head, const char *target)
{
    size_t path_size = strcspn(target, "?"), size = path_size + strlen(target + path_size);
    struct bytes query = bytes_skip(bytes_at(target, size), MIN(path_size + 1, size));
    head->target_end = target + size;
    if (size > HTTP_LONGEST_HEAD)
        head->refusal = &line_too_long;
    else if (has_too_many_fields(query))
        head->refusal = &too_many_parameters;
    head->is_fatal = head->refusal != NULL;
    if (!head->is_fatal && memmem(target, path_size, "%00", 3) != NULL)
        head->refusal = &nul_in_target;
    return query;
}

/* What a request's headers come to. */
struct survey {
    size_t count;
    size_t cookie_size; /* which the library keeps twice */
    size_t framings;    /* ways in which the body's length is given */
    bool unknown_coding;
    bool is_callback;
    struct bytes length;
};

static enum MHD_Result survey_header(void *context, enum MHD_ValueKind kind, const char *key,
                                     size_t key_size, const char *value, size_t value_size)
{
    struct survey *survey = context;
    struct bytes name = bytes_at(key, key_size), text = bytes_at(value, value_size);
    survey->count++;
    if (kind != MHD_HEADER_KIND)
        return MHD_YES;
    if (bytes_equal_ignoring_case(name, BYTES("Cookie"))) {
        survey->cookie_size += value_size;
    } else if (bytes_equal_ignoring_case(name, BYTES("Content-Length"))) {
        survey->framings += survey->length.data == NULL || !bytes_equal(survey->length, text);
        survey->length = text;
    } else if (bytes_equal_ignoring_case(name, BYTES("Transfer-Encoding"))) {
        survey->framings++;
        survey->unknown_coding |= !bytes_equal_ignoring_case(text, BYTES("chunked"));
    } else if (bytes_equal_ignoring_case(name, BYTES(HTTP_CALLBACK_MARK))) {
        survey->is_callback = true;
    }
    return MHD_YES;
}

/*
 * libmicrohttpd 0.9.75 lets a raw NUL cut the target short, and with it a message's text, and has
 * no call that gives the target's true length. The one sign is a gap between the two strings that
 * it passes for the request line.
 */
static bool was_cut_by_nul(const struct head *head, const char *version)
{
    return head->target_end == NULL || version != head->target_end + 1;
}

static const struct http_response *judge(const struct head *head, size_t size,
                                         const struct survey *survey, const char *version)
{
    if (size + survey->cookie_size > HTTP_LONGEST_HEAD)
        return &head_too_long;
    if (survey->count > MOST_HEADERS)
        return &too_many_headers;
    if (survey->is_callback)
        return &is_callback;
    return was_cut_by_nul(head, version) ? &nul_in_target : NULL;
}

void head_check_headers(struct head *head, struct MHD_Connection *connection, const char *version)
{
    struct survey survey = {0};
    (void)MHD_get_connection_values_n(connection, MHD_HEADER_KIND | MHD_COOKIE_KIND, survey_header,
                                      &survey);
    size_t size =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    int64_t length = 0;
    if (survey.length.data != NULL && !bytes_to_integer(survey.length, &length))
        length = INT64_MAX;
    head->body_size = (size_t)length;
    head->is_fatal = survey.framings > 1 || survey.unknown_coding;
    if (head->is_fatal)
        head->refusal = &unclear_length;
    else if (head->refusal == NULL)
        head->refusal = judge(head, size, &survey, version);
}
