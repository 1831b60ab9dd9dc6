#include "cli/messages/sample.h"

#include "base/clock.h"
#include "sms/coding.h"
#include "sms/text.h"

static bool read_address(const char *text, const char *option, struct address *address,
                         struct error *error)
{
    if (text[0] == '+' && text[1 + strspn(text + 1, "0123456789")] == '\0')
        *address = (struct address){bytes_of(text + 1), TON_INTERNATIONAL, NPI_ISDN, .typed = true};
    else
        *address = (struct address){.text = bytes_of(text)};
    if (address->text.size == 0 || address->text.size > ADDRESS_LONGEST)
        return FAIL(error, ERROR_INVALID, "%s must have from 1 to %d characters", option,
                    ADDRESS_LONGEST);
    return true;
}

bool sample_compose(const struct invocation *invocation, struct envelope *envelope,
                    struct buffer *body, struct error *error)
{
    const char *const *values = invocation->values;
    const char *text = values[SAMPLE_TEXT] ? values[SAMPLE_TEXT] : "hello";
    const char *from = values[SAMPLE_FROM] ? values[SAMPLE_FROM] : "Sendium";
    long priority = PRIORITY_DEFAULT;
    enum alphabet alphabet;
    if (text[0] == '\0')
        return FAIL(error, ERROR_INVALID, "--text is empty");
    if (!command_number(invocation, SAMPLE_PRIORITY, 0, PRIORITY_COUNT - 1, &priority, error) ||
        !text_encode_shortest(bytes_of(text), &alphabet, body, error))
        return false;

    struct message_id_generator ids = {0};
    int64_t now = clock_now();
    *envelope = (struct envelope){
        .id = message_id_next(&ids, now),
        .origin = ORIGIN_SENDSMS,
        .body = buffer_bytes(body),
        .alphabet = (uint8_t)alphabet,
        .data_coding = coding_build(alphabet, (struct coding_options){0}),
        .priority = (uint8_t)priority,
        .accepted_at = now,
    };
    return read_address(from, "--from", &envelope->from, error) &&
           read_address(values[SAMPLE_TO], "--to", &envelope->to, error);
}
