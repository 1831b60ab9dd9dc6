#include "json/text.h"

#include "base/memory.h"

json_t *json_text(struct bytes text)
{
    char *copy = bytes_to_string(text);
    json_t *string = json_string(copy);
    if (string == NULL) {
        for (char *at = copy; *at != '\0'; at++) {
            if ((uint8_t)*at > 0x7f)
                *at = '?';
        }
        string = json_string(copy);
    }
    free(copy);
    return string;
}

json_t *json_text_or_null(struct bytes text)
{
    return text.size > 0 ? json_text(text) : json_null();
}
