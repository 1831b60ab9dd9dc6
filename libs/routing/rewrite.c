#include "routing/rewrite.h"

#include "routing/typo.h"
#include "sms/coding.h"
#include "sms/split.h"
#include "sms/text.h"

static bool compile(struct field_rewrite *rewrite, const struct substitution *settings,
                    bool is_text, struct routing *routing, struct error *error)
{
    if (settings->replace == NULL)
        return settings->match == NULL || FAIL(error, ERROR_INVALID, "match needs a replace");
    if (!typo_check_expression(bytes_of(settings->match), is_text, error))
        return false;
    rewrite->replacement = arena_copy(&routing->arena, bytes_of(settings->replace));
    rewrite->pattern = pattern_set_add(
        &routing->patterns, bytes_of(settings->match ? settings->match : "(?s).*"), error);
    return rewrite->pattern && pattern_accepts(rewrite->pattern, rewrite->replacement, error);
}

void rewrite_init(struct rewrite *rewrite, const struct instance *instance, struct routing *routing,
                  struct problems *problems)
{
    const struct rewrite_settings *settings = &instance->rewrite;
    struct error error;
    if (!compile(&rewrite->from, &settings->from, false, routing, &error))
        problems_error(problems, instance->place, "rewrite %s: from: %s", instance->name,
                       error.text);
    else if (!compile(&rewrite->to, &settings->to, false, routing, &error))
        problems_error(problems, instance->place, "rewrite %s: to: %s", instance->name, error.text);
    else if (!compile(&rewrite->text, &settings->text, true, routing, &error))
        problems_error(problems, instance->place, "rewrite %s: text: %s", instance->name,
                       error.text);
    else if (!rewrite->from.pattern && !rewrite->to.pattern && !rewrite->text.pattern)
        problems_error(problems, instance->place,
                       "rewrite %s changes nothing; set from.replace, to.replace or text.replace",
                       instance->name);
}

/* The old type of number says nothing about a new address, so only a "+" gives it one. */
static struct address address_of(struct bytes text)
{
    if (!bytes_starts_with(text, BYTES("+")))
        return (struct address){.text = text};
    return (struct address){bytes_skip(text, 1), TON_INTERNATIONAL, NPI_ISDN, .typed = true};
}

static bool rewrite_address(const struct field_rewrite *rewrite, const char *role,
                            struct address *address, struct subject *subject, struct arena *arena,
                            bool *changed, struct error *error)
{
    struct value value = address_value(address);
    enum match match = rewrite->pattern ? value_match(&value, rewrite->pattern, subject) : MATCH_NO;
    if (match == MATCH_UNDECIDED)
        return FAIL(error, ERROR_INVALID, "the pattern for the %s takes too long to match", role);
    if (match == MATCH_NO)
        return true;

    struct bytes text = pattern_expand(rewrite->pattern, value.text, rewrite->replacement, arena);
    if (text.data == NULL)
        return FAIL(error, ERROR_INVALID, "the new %s is far too long", role);
    if (bytes_equal(text, value.text))
        return true;
    *address = address_of(text);
    *changed = true;
    if (address->text.size == 0 || address->text.size > ADDRESS_LONGEST)
        return FAIL(error, ERROR_INVALID, "the new %s has %zu characters; it must have 1 to %d",
                    role, address->text.size, ADDRESS_LONGEST);
    return true;
}

/* A header may give the bytes another meaning, and a lone part is only a piece of a text. */
static bool is_whole_text(const struct envelope *envelope)
{
    return envelope->alphabet != ALPHABET_BINARY && envelope->udh.size == 0 &&
           envelope->concatenation.number == 0 && text_is_valid(envelope->body, envelope->alphabet);
}

/* The parts keep their ids, for their receipts. With no share of the body, it is split afresh. */
static struct bytes empty_segments(const struct envelope *envelope, struct buffer *scratch,
                                   struct arena *arena)
{
    struct reader segments = reader_of(envelope->segments);
    buffer_clear(scratch);
    for (struct segment segment; segment_next(&segments, &segment);) {
        segment.body_size = 0;
        segment_append(scratch, &segment);
    }
    return arena_copy(arena, buffer_bytes(scratch));
}

/* In the message's alphabet if every character is in it, and otherwise in UCS-2. */
static bool set_text(struct envelope *envelope, struct bytes text, struct buffer *scratch,
                     struct arena *arena, struct error *error)
{
    if (text.size == 0)
        return FAIL(error, ERROR_INVALID, "the new text is empty");
    buffer_clear(scratch);
    if (!text_encode(text, envelope->alphabet, scratch, error)) {
        if (!text_encode(text, ALPHABET_UCS2, scratch, error))
            return false;
        envelope->alphabet = ALPHABET_UCS2;
        envelope->data_coding = coding_build(ALPHABET_UCS2, coding_read(envelope->data_coding));
    }
    envelope->body = arena_copy(arena, buffer_bytes(scratch));
    if (envelope->segments.size > 0)
        envelope->segments = empty_segments(envelope, scratch, arena);
    size_t parts;
    return sms_count_parts(envelope, &parts, error);
}

static bool rewrite_text(const struct field_rewrite *rewrite, struct envelope *envelope,
                         struct subject *subject, struct arena *arena, bool *changed,
                         struct error *error)
{
    if (rewrite->pattern == NULL || !is_whole_text(envelope))
        return true;
    struct bytes old = body_value(subject).text;
    enum match match = pattern_match(rewrite->pattern, old);
    if (match == MATCH_UNDECIDED)
        return FAIL(error, ERROR_INVALID, "the pattern for the text takes too long to match");
    if (match == MATCH_NO)
        return true;

    struct bytes text = pattern_expand(rewrite->pattern, old, rewrite->replacement, arena);
    if (text.data == NULL)
        return FAIL(error, ERROR_INVALID, "the new text is far too long");
    if (bytes_equal(text, old))
        return true;
    *changed = true;
    return set_text(envelope, text, &subject->scratch, arena, error);
}

bool rewrite_apply(const struct rewrite *rewrite, struct envelope *envelope,
                   struct subject *subject, struct arena *arena, bool *changed, struct error *error)
{
    return rewrite_address(&rewrite->from, "sender", &envelope->from, subject, arena, changed,
                           error) &&
           rewrite_address(&rewrite->to, "recipient", &envelope->to, subject, arena, changed,
                           error) &&
           rewrite_text(&rewrite->text, envelope, subject, arena, changed, error);
}
