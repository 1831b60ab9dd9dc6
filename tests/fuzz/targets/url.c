/* A callback's URL, a NUL, and a value for its escapes, which must not change the URL's shape. */
#include "fuzz.h"

#include "formats/url.h"

static size_t count_of(struct bytes text, char wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == (uint8_t)wanted;
    return count;
}

void fuzz(struct bytes input, struct arena *arena)
{
    (void)arena;
    static const char delimiters[] = "&=?#/@\\ \r\n"; /* and its NUL */
    struct reader reader = reader_of(input);
    struct bytes url = fuzz_take_string(&reader);
    struct url_escapes escapes = {.words = reader.rest, .keeps_colons['t'] = true};
    for (const char *letter = "adtpPI"; *letter != '\0'; letter++)
        escapes.values[(uint8_t)*letter] = reader.rest;

    struct buffer expanded = {0};
    url_expand(url, &escapes, &expanded);
    for (size_t i = 0; i < sizeof(delimiters); i++)
        ENSURE(count_of(buffer_bytes(&expanded), delimiters[i]) <= count_of(url, delimiters[i]));
    buffer_free(&expanded);
}
