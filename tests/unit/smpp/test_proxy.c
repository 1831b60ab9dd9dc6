#include "support.h"

#include "smpp-socket/proxy.h"

#define BINARY "\r\n\r\n\0\r\nQUIT\n"

Test(proxy, a_header_is_awaited_until_it_is_whole_and_takes_nothing_that_follows)
{
    const struct {
        struct bytes stream; /* with one byte after the header */
        const char *source;
    } cases[] = {
        {BYTES("PROXY TCP4 192.0.2.1 192.0.2.2 1 65535\r\n!"), "192.0.2.1"},
        {BYTES("PROXY TCP6 2001:DB8:0::1 ::1 1 2\r\n!"), "2001:db8::1"},
        {BYTES("PROXY UNKNOWN anything\r\n!"), ""},
        {BYTES(BINARY "\x21\x11\0\x0C\xC0\0\2\1\xC0\0\2\2\0\1\0\2!"), "192.0.2.1"},
        {BYTES(BINARY "\x20\x11\0\x0C\xC0\0\2\1\xC0\0\2\2\0\1\0\2!"), ""},
        {BYTES(BINARY "\x21\0\0\0!"), ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t whole = cases[i].stream.size - 1;
        for (size_t size = 1; size <= cases[i].stream.size; size++) {
            struct proxy_header header;
            struct error error;
            cr_assert(proxy_header_parse(bytes_head(cases[i].stream, size), &header, &error));
            cr_assert_eq(header.size, size < whole ? 0 : whole, "case %zu at %zu", i, size);
            cr_assert_str_eq(header.source, size < whole ? "" : cases[i].source);
        }
    }
}

Test(proxy, what_cannot_become_a_header_is_refused)
{
    const struct bytes cases[] = {
        BYTES("\0"),
        BYTES("PROXY \r\n"),
        BYTES("PROXY TCP4 192.0.2.1\r\n"),
        BYTES("PROXY TCP4 ::1 ::1 1 2\r\n"),
        BYTES("PROXY TCP4 192.0.2.1\0x 192.0.2.2 1 2\r\n"),
        BYTES("PROXY TCP4 192.0.2.1 192.0.2.2 1 65536\r\n"),
        BYTES("PROXY TCP4 192.0.2.1 192.0.2.2 1 2 3\r\n"),
        BYTES("PROXY UNKNOWN 01234567890123456789012345678901234567890123456789"
              "01234567890123456789012345678901234567890123456789"),
        BYTES(BINARY "\x31\x11\0\0"),
        BYTES(BINARY "\x21\x41\0\0"),
        BYTES(BINARY "\x21\x21\0\x0C\xC0\0\2\1\xC0\0\2\2\0\1\0\2"),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct proxy_header header;
        struct error error;
        cr_assert_not(proxy_header_parse(cases[i], &header, &error), "case %zu", i);
    }
}
