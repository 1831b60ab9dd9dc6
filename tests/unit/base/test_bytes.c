#include "base/arena.h"
#include "base/reader.h"
#include "base/utf8.h"

#include <criterion/criterion.h>

Test(bytes, split_yields_empty_fields_too)
{
    const char *expected[] = {"a", "", "b", ""};
    struct bytes rest = BYTES("a~~~~b~~"), field;
    size_t count = 0;
    while (bytes_split(&rest, BYTES("~~"), &field))
        cr_assert(count < 4 && bytes_is(field, expected[count++]));
    cr_assert_eq(count, 4);
}

Test(bytes, integers_are_whole_and_do_not_overflow)
{
    int64_t value;
    cr_assert(bytes_to_integer(BYTES("-9223372036854775808"), &value) && value == INT64_MIN);
    cr_assert(bytes_to_integer(BYTES("+07"), &value) && value == 7);
    const char *bad[] = {"", "-", "1x", " 1", "9223372036854775808"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_not(bytes_to_integer(bytes_of(bad[i]), &value), "%s", bad[i]);
}

Test(bytes, a_piece_of_a_separator_does_not_split)
{
    struct bytes rest = BYTES("a~b~~c~"), field;
    cr_assert(bytes_split(&rest, BYTES("~~"), &field) && bytes_is(field, "a~b"));
    cr_assert(bytes_split(&rest, BYTES("~~"), &field) && bytes_is(field, "c~"));
    cr_assert_null(rest.data);
}

Test(reader, stays_failed_after_reading_past_the_end)
{
    struct reader reader = reader_of(BYTES("\x01\x02nameabc"));
    cr_assert_eq(reader_u16(&reader), 0x0102);
    cr_assert(bytes_is(reader_bytes(&reader, 4), "name"));
    cr_assert_not(reader.failed);
    cr_assert_eq(reader_bytes(&reader, 4).size, 0);
    cr_assert_eq(reader_u8(&reader), 0);
    cr_assert(reader.failed);
}

Test(buffer, formats_text_longer_than_its_first_guess)
{
    struct buffer buffer = {0};
    buffer_format(&buffer, "%0500d|", 7);
    buffer_append_hex(&buffer, BYTES("\x00\xfe"));
    buffer_consume(&buffer, 499);
    cr_assert_str_eq(buffer_string(&buffer), "7|00FE");
    buffer_free(&buffer);
}

Test(arena, arrays_keep_their_elements_as_they_grow)
{
    struct arena arena = {0};
    ARRAY(int) numbers = {0};
    for (int i = 0; i < 1000; i++)
        *ARRAY_ADD(&arena, numbers) = i;
    int expected = 0;
    EACH(number, numbers)
        cr_assert_eq(*number, expected++);
    cr_assert_eq(expected, 1000);
    arena_free(&arena);
}

Test(utf8, every_code_point_survives_a_round_trip)
{
    struct buffer buffer = {0};
    for (uint32_t written = 0; written <= 0x10FFFF; written++) {
        buffer_clear(&buffer);
        utf8_append(&buffer, written);
        struct bytes text = buffer_bytes(&buffer);
        uint32_t read = 0;
        bool surrogate = written >= 0xD800 && written <= 0xDFFF;
        bool survived = utf8_next(&text, &read) && read == written && text.size == 0;
        if (survived == surrogate)
            cr_assert_fail("U+%X", written);
    }
    buffer_free(&buffer);
}

Test(utf8, overlong_and_cut_forms_are_invalid)
{
    cr_assert_not(utf8_is_valid(BYTES("\xC0\x80")));
    cr_assert_not(utf8_is_valid(BYTES("\xE2\x82")));
    cr_assert_not(utf8_is_valid(BYTES("\xF4\x90\x80\x80")));
}
