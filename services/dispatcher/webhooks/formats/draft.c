#include "formats/draft.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "sms/text.h"
#include "json/append.h"

#include <jansson.h>

void draft_clear(struct draft *draft)
{
    buffer_clear(&draft->url);
    buffer_clear(&draft->body);
    draft->content_type = NULL;
    memset(draft->headers, 0, sizeof(draft->headers));
    arena_reset(&draft->arena);
    buffer_clear(&draft->text);
}

void draft_free(struct draft *draft)
{
    buffer_free(&draft->url);
    buffer_free(&draft->body);
    arena_free(&draft->arena);
    buffer_free(&draft->text);
}

struct bytes draft_time(struct draft *draft, int64_t instant,
                        struct tm *(*break_down)(const time_t *, struct tm *))
{
    time_t seconds = instant / SECOND;
    struct tm fields = {0};
    char text[32];
    break_down(&seconds, &fields);
    return arena_copy(&draft->arena,
                      bytes_at(text, strftime(text, sizeof(text), "%F %T", &fields)));
}

struct bytes draft_utf8(struct draft *draft, struct bytes bytes)
{
    if (utf8_is_valid(bytes))
        return or_empty(bytes);
    buffer_clear(&draft->text);
    text_decode(bytes, ALPHABET_LATIN1, &draft->text);
    return arena_copy(&draft->arena, buffer_bytes(&draft->text));
}

struct bytes draft_address(struct draft *draft, struct address address)
{
    return DRAFT_FORMAT(draft, "%s%.*s", address_prefix(&address), BYTES_ARGUMENTS(address.text));
}

void draft_set_string(struct draft *draft, json_t *object, const char *name, struct bytes value)
{
    value = draft_utf8(draft, value);
    json_object_set_new(object, name, json_stringn((const char *)value.data, value.size));
}

void draft_post_json(struct draft *draft, json_t *object)
{
    buffer_append_json(&draft->body, object, 0);
    json_decref(object);
    draft->content_type = "application/json; charset=UTF-8";
}
