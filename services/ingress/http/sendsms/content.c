#include "ingress/http/sendsms/content.h"

#include "base/utf8.h"
#include "ingress/http/dialect/fields.h"
#include "sms/coding.h"
#include "sms/text.h"
#include "sms/udh.h"

enum {
    ASKED_NOTHING = -1,
    ASKED_GSM = 0,
    ASKED_BINARY = 1,
    ASKED_UCS2 = 2,
    FIRST_MWI_OFF = 4,
    /* Eight UTF-16 characters of a real text are as good as never all pairs of ASCII letters. */
    SURELY_NOT_UTF16 = 16,
};

static bool take_udh(const struct parameters *parameters, struct arena *arena,
                     struct envelope *envelope, struct refusal *refusal)
{
    struct bytes header = parameters->values[PARAMETER_UDH];
    if (header.size == 0)
        return true;
    if (!parameters->kannel) {
        struct buffer octets = {0};
        bool is_hex = buffer_append_from_hex(&octets, header);
        header = arena_copy(arena, buffer_bytes(&octets));
        buffer_free(&octets);
        if (!is_hex)
            return parameters_refuse(parameters, PARAMETER_UDH, "it must be pairs of hex digits",
                                     refusal);
    }
    struct error error;
    if (!udh_take(&header, arena, envelope, &error) || header.size > 0)
        return parameters_refuse(parameters, PARAMETER_UDH, "its lengths do not add up", refusal);
    return true;
}

/* Hiragana is a "0" and a letter or sign for each character, when its UTF-16 is read as ASCII. */
static bool is_hiragana(struct bytes units)
{
    for (size_t i = 0; i < units.size; i += 2) {
        if (units.data[i] != 0x30 || units.data[i + 1] < 0x41)
            return false;
    }
    return true;
}

static bool is_ideographs(struct bytes units)
{
    for (size_t i = 0; i < units.size; i += 2) {
        if (units.data[i] < 0x4E || units.data[i] > 0x9F)
            return false;
    }
    return true;
}

/*
 * With coding=2 and no charset Kannel sends the bytes as they are, and many clients give it UTF-8
 * by mistake. Returns the charset that was meant, or unset bytes if it could be either.
 */
static struct bytes guess_ucs2_charset(struct bytes text)
{
    if (text.size > 0 && memchr(text.data, '\0', text.size) != NULL)
        return BYTES("UTF-16BE");
    if (!text_is_valid(text, ALPHABET_UCS2))
        return BYTES("UTF-8");
    bool readable = text.size > 0 && text.data[0] >= ' ' && utf8_is_valid(text);
    bool ascii = true, prose = true;
    for (size_t i = 0; i < text.size && readable; i++) {
        uint8_t byte = text.data[i];
        readable = byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r';
        ascii = ascii && byte < 0x80;
        prose = prose && strchr("[\\]^`{|}~\x7F", byte) == NULL;
    }
    if (!readable || is_hiragana(text))
        return BYTES("UTF-16BE");
    if (text.size >= SURELY_NOT_UTF16)
        return BYTES("UTF-8");
    if (!ascii)
        return bytes_of(is_ideographs(text) ? NULL : "UTF-8");
    return bytes_of(prose ? NULL : "UTF-16BE");
}

static bool read_text(const struct parameters *parameters, struct bytes *text,
                      struct buffer *converted, struct refusal *refusal)
{
    struct bytes charset = parameters->values[PARAMETER_CHARSET];
    if (charset.size == 0 && parameters->kannel &&
        parameters->numbers[PARAMETER_CODING] == ASKED_UCS2) {
        charset = guess_ucs2_charset(*text);
        if (charset.data == NULL)
            return REFUSE(refusal, REFUSAL_BODY,
                          "The text could be UTF-8 or UTF-16BE; say which with charset");
    }
    if (charset.size == 0 && utf8_is_valid(*text))
        return true;

    struct error error;
    if (text_from_charset(*text, charset, converted, &error)) {
        *text = buffer_bytes(converted);
        return true;
    }
    if (parameters->kannel)
        return REFUSE(refusal, REFUSAL_BODY, "Charset or body misformed, rejected");
    if (error.kind == ERROR_UNSUPPORTED)
        return parameters_refuse(parameters, PARAMETER_CHARSET, "no such charset is known",
                                 refusal);
    return parameters_refuse(parameters, PARAMETER_TEXT,
                             "it is not valid in its charset, which is UTF-8 by default", refusal);
}

static bool take_body(const struct parameters *parameters, struct arena *arena,
                      struct envelope *envelope, struct refusal *refusal)
{
    struct bytes text = parameters->values[PARAMETER_TEXT];
    if (text.data == NULL)
        text = BYTES("");
    int64_t coding = parameters->numbers[PARAMETER_CODING];
    if (coding == ASKED_BINARY || (coding == ASKED_NOTHING && parameters->kannel &&
                                   parameters->values[PARAMETER_UDH].size > 0)) {
        envelope->alphabet = ALPHABET_BINARY;
        envelope->body = text;
        return true;
    }
    enum alphabet asked = coding == ASKED_UCS2 ? ALPHABET_UCS2 : ALPHABET_GSM;
    struct buffer converted = {0};
    bool taken =
        read_text(parameters, &text, &converted, refusal) &&
        body_from_utf8(text, coding == ASKED_NOTHING ? NULL : &asked, arena, envelope, refusal);
    buffer_free(&converted);
    return taken;
}

bool content_compose(const struct parameters *parameters, struct arena *arena,
                     struct envelope *envelope, struct refusal *refusal)
{
    if (!take_udh(parameters, arena, envelope, refusal) ||
        !take_body(parameters, arena, envelope, refusal))
        return false;
    const int64_t *numbers = parameters->numbers;
    /* Kannel lets the phone drop the text of a message that turns an indicator off. */
    bool discard = envelope->body.size == 0 ||
                   (parameters->kannel && numbers[PARAMETER_MWI] >= FIRST_MWI_OFF &&
                    envelope->alphabet != ALPHABET_UCS2);
    envelope->data_coding = coding_build(
        envelope->alphabet, (struct coding_options){
                                .has_class = numbers[PARAMETER_MCLASS] >= 0,
                                .message_class = (uint8_t)MAX(numbers[PARAMETER_MCLASS], 0),
                                .has_waiting = numbers[PARAMETER_MWI] >= 0,
                                .waiting = (uint8_t)MAX(numbers[PARAMETER_MWI], 0),
                                .discard = discard,
                                .alternative = numbers[PARAMETER_ALT_DCS] == 1,
                                .compressed = numbers[PARAMETER_COMPRESS] == 1,
                            });
    return true;
}
