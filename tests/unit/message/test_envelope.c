#include "message/envelope.h"

#include <criterion/criterion.h>

#include <xxhash.h>

/* Decodes a hand-written map, given up to its checksum's entry. */
static enum error_kind decode_sealed(struct bytes start, struct envelope *envelope)
{
    struct buffer out = {0};
    struct error error = {0};
    buffer_append(&out, start);
    buffer_append(&out, BYTES("\x01\x1A"));
    buffer_append_u32(&out, XXH32(out.data, out.size, 0));
    bool decoded = envelope_decode(buffer_bytes(&out), envelope, &error);
    buffer_free(&out);
    return decoded ? ERROR_NONE : error.kind;
}

Test(envelope, survives_the_trip_and_notices_any_flipped_bit)
{
    struct envelope sent = {.id = {{1, 2}},
                            .to = {BYTES("3069"), 1, 1, true},
                            .body = BYTES("a\0b"),
                            .concatenation = {0x1234, true, 3, 2},
                            .accepted_at = 1798180000000,
                            .not_before = -5,
                            .message_center = BYTES(""),
                            .fields[3] = BYTES("x")};
    struct envelope got;
    struct buffer out = {0};
    struct error error;
    envelope_encode(&sent, &out);
    cr_assert(envelope_decode(buffer_bytes(&out), &got, &error), "%s", error.text);
    cr_assert(message_id_equal(got.id, sent.id) && bytes_equal(got.body, sent.body));
    cr_assert(bytes_is(got.to.text, "3069") && got.to.typed && bytes_is(got.fields[3], "x"));
    cr_assert(got.concatenation.reference == 0x1234 && got.concatenation.number == 2);
    cr_assert(got.accepted_at == sent.accepted_at && got.not_before == -5);
    cr_assert(got.message_center.data != NULL && got.fields[0].data == NULL);

    for (size_t bit = 0; bit < out.size * 8; bit++) {
        out.data[bit / 8] ^= 1 << bit % 8;
        cr_assert(!envelope_decode(buffer_bytes(&out), &got, &error) &&
                  error.kind == ERROR_CORRUPT);
        out.data[bit / 8] ^= 1 << bit % 8;
    }
    buffer_free(&out);
}

Test(envelope, the_summary_keeps_a_reference_of_up_to_256_bytes)
{
    static const uint8_t letters[REFERENCE_LONGEST + 1] = {'r'};
    struct envelope sent = {.body = BYTES("secret"), .reference = {letters, REFERENCE_LONGEST}};
    struct envelope summary = envelope_summary(&sent), got;
    struct buffer out = {0};
    struct error error;
    envelope_encode(&summary, &out);
    cr_assert(envelope_decode(buffer_bytes(&out), &got, &error), "%s", error.text);
    cr_assert(bytes_equal(got.reference, sent.reference) && got.body.data == NULL);

    out.size = 0;
    summary.reference.size++;
    envelope_encode(&summary, &out);
    cr_assert(!envelope_decode(buffer_bytes(&out), &got, &error) && error.kind == ERROR_CORRUPT);
    buffer_free(&out);
}

Test(envelope, unknown_keys_are_skipped_whatever_their_shape)
{
    struct envelope got;
    struct bytes map = BYTES("\xA5\x00\x01"
                             "\x18\x63\x9F\xA1\x01\xC7\xF9\x00\x00\x5F\x41x\xFF\xE1\xFF"
                             "\x61k\x82\xF6\x20"
                             "\x03\x02");
    cr_assert_eq(decode_sealed(map, &got), ERROR_NONE);
    cr_assert_eq(got.origin, ORIGIN_JSON);
}

Test(envelope, newer_versions_and_bad_values_are_told_apart)
{
    struct envelope got;
    cr_assert_eq(decode_sealed(BYTES("\xA2\x00\x02"), &got), ERROR_UNSUPPORTED);
    cr_assert_eq(decode_sealed(BYTES("\xA3\x00\x01\x03\x05"), &got), ERROR_CORRUPT);
    cr_assert_eq(decode_sealed(BYTES("\xA3\x00\x01\x04\x01"), &got), ERROR_CORRUPT);
    cr_assert_eq(decode_sealed(BYTES("\xA3\x00\x01\x04\x5B\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), &got),
                 ERROR_CORRUPT);
}

Test(id, ids_keep_rising_while_the_clock_steps_either_way)
{
    const int64_t start = INT64_C(1800000000000), hour = 3600000;
    const int64_t readings[] = {start, start + hour, start, start - hour, start + 2 * hour};
    struct message_id_generator source = {0};
    struct message_id last = {0};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        for (int made = 0; made < 10000; made++) {
            struct message_id id = message_id_next(&source, readings[i]);
            cr_assert_lt(message_id_compare(last, id), 0);
            last = id;
        }
    }
}

Test(id, a_restart_that_meets_the_same_time_again_makes_another_id)
{
    struct message_id_generator before = {0}, after = {0};
    cr_assert_not(message_id_equal(message_id_next(&before, 1), message_id_next(&after, 1)));
}

Test(envelope, copies_outlive_their_originals_and_share_what_those_shared)
{
    char text[] = "hello", first[] = "111", second[] = "222";
    struct envelope originals[2] = {{.body = bytes_of(text), .to.text = bytes_of(first)},
                                    {.body = bytes_of(text), .to.text = bytes_of(second)}};
    originals[1].message_center = BYTES("");
    struct envelope *copies = envelopes_copy(originals, 2);
    text[0] = first[0] = second[0] = '?';
    cr_assert(bytes_is(copies[0].to.text, "111") && bytes_is(copies[1].to.text, "222"));
    cr_assert(bytes_is(copies[1].body, "hello") && copies[0].body.data == copies[1].body.data);
    cr_assert(copies[0].message_center.data == NULL && copies[1].message_center.data != NULL);
    free(copies);
}
