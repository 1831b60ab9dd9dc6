#include "support.h"

#include "base/clock.h"
#include "syntax/cidr.h"
#include "syntax/values.h"

Test(values, a_duration_has_units_and_may_be_a_sum)
{
    int64_t value;
    cr_assert(duration_parse(BYTES("250ms"), &value) && value == 250);
    cr_assert(duration_parse(BYTES("1h 30m"), &value) && value == 90 * MINUTE);
    cr_assert(duration_parse(BYTES("7D"), &value) && value == 7 * DAY);
    cr_assert(duration_parse(BYTES("0"), &value) && value == 0);
    const char *bad[] = {"", "15", "h", "-1s", "1.5h", "1w", "1h5", "999999999999999d"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_not(duration_parse(bytes_of(bad[i]), &value), "%s", bad[i]);
}

Test(values, a_size_is_binary_or_decimal)
{
    int64_t value;
    cr_assert(size_parse(BYTES("512MiB"), &value) && value == 512 << 20);
    cr_assert(size_parse(BYTES("2 GB"), &value) && value == 2000000000);
    cr_assert(size_parse(BYTES("77"), &value) && value == 77);
    const char *bad[] = {"", "MiB", "-1", "1MiB2", "1X", "99999999999TiB"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_not(size_parse(bytes_of(bad[i]), &value), "%s", bad[i]);
}

static bool contains(const char *range, const char *text)
{
    struct cidr cidr;
    struct ip_address address;
    cr_assert(cidr_parse(bytes_of(range), &cidr) && ip_address_parse(bytes_of(text), &address));
    return cidr_contains(cidr, address);
}

Test(cidr, a_range_ends_at_its_last_bit)
{
    cr_assert(contains("192.0.2.0/25", "192.0.2.127") && !contains("192.0.2.0/25", "192.0.2.128"));
    cr_assert(contains("192.0.2.1", "192.0.2.1") && !contains("192.0.2.1", "192.0.2.0"));
    cr_assert(contains("2001:db8::/33", "2001:db8:7fff::") &&
              !contains("2001:db8::/33", "2001:db8:8000::"));
    cr_assert(contains("0.0.0.0/0", "198.51.100.1") && !contains("0.0.0.0/0", "2001:db8::1"));
    cr_assert(contains("192.0.2.0/24", "::ffff:192.0.2.9"));
}

Test(cidr, a_malformed_range_is_refused)
{
    const char *bad[] = {"",       "/8",    "192.0.2/24", "192.0.2.0/", "192.0.2.0/33",
                         "::/129", "::/-1", "host"};
    struct cidr cidr;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_assert_not(cidr_parse(bytes_of(bad[i]), &cidr), "%s", bad[i]);
}

Test(cidr, a_socket_address_equals_its_written_form)
{
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    struct ip_address address, written;
    cr_assert(ip_address_from_socket((struct sockaddr *)&four, &address));
    cr_assert(ip_address_parse(BYTES("127.0.0.1"), &written));
    cr_assert_arr_eq(&address, &written, sizeof(address));
    cr_assert(ip_address_from_socket((struct sockaddr *)&six, &address));
    cr_assert(ip_address_parse(BYTES("::1"), &written));
    cr_assert_arr_eq(&address, &written, sizeof(address));
}
