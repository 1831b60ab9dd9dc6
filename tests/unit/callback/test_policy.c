/* Addresses are only judged here. Nothing connects to one. */
#include "callback/guard.h"
#include "callback/literal.h"

#include <criterion/criterion.h>
#include <ifaddrs.h>

#define EARLIER CALLBACK_RULE_EARLIER
#define LOGIN CALLBACK_RULE_LOGIN
#define LOCAL CALLBACK_RULE_LOCAL_LOGIN
#define OPERATOR CALLBACK_RULE_OPERATOR

static struct callback_guard *guard;

static void release(void)
{
    callback_guard_destroy(guard);
}

TestSuite(callback, .fini = release);

/* The first call is the start, and any other a reload. */
static void configure(const char *properties)
{
    struct problems problems = {0};
    struct config *config = config_parse(bytes_of(properties), &problems);
    cr_assert_not_null(config, "%s", properties);
    if (guard == NULL)
        guard = callback_guard_create(config);
    else
        callback_guard_configure(guard, config);
    config_free(config);
    problems_free(&problems);
}

static struct ip_address address_of(const char *text)
{
    struct ip_address address;
    cr_assert(ip_address_parse(bytes_of(text), &address), "%s", text);
    return address;
}

/* `addresses` have spaces between them. */
static void expect(enum callback_verdict verdict, enum callback_rule rule, uint16_t port,
                   const char *addresses)
{
    for (struct bytes rest = bytes_of(addresses), word; bytes_split(&rest, BYTES(" "), &word);) {
        char *text = bytes_to_string(word);
        cr_expect_eq(callback_guard_judge(guard, rule, address_of(text), port), verdict,
                     "%s, port %u, under rule %d", text, port, rule);
        free(text);
    }
}

static const char loopback[] = "127.0.0.1 127.255.255.254 ::1 ::ffff:127.0.0.1";
static const char link_local[] = "169.254.0.1 169.254.255.255 fe80::1 febf::1 ::ffff:169.254.0.1 "
                                 "64:ff9b::169.254.0.1 2002:a9fe:1::1";
static const char not_public[] =
    "10.0.0.1 10.255.255.255 172.16.0.1 172.31.255.255 192.168.0.1 100.64.0.1 100.127.255.255 "
    "0.0.0.0 0.1.2.3 :: fc00::1 fdff::1 fec0::1 192.0.0.1 198.18.0.1 198.19.255.255 224.0.0.1 "
    "239.255.255.255 240.0.0.1 255.255.255.255 ff02::1 100::1 64:ff9b:1::1 ::ffff:10.0.0.1 "
    "::ffff:0.0.0.0 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::127.0.0.1 2002:a00:1:: "
    "2002:7f00:1:: 2001::f5ff:fffe";
static const char public[] =
    "203.0.113.7 9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 "
    "169.253.255.255 192.169.0.0 223.255.255.255 2001:db8::1 ::ffff:203.0.113.7 "
    "64:ff9b::203.0.113.7 2002:cb00:7107::1";

Test(callback, a_login_reaches_only_public_addresses)
{
    configure("");
    expect(CALLBACK_ALLOWED, LOGIN, 80, public);
    expect(CALLBACK_DENIED_RANGE, LOGIN, 80, loopback);
    expect(CALLBACK_DENIED_RANGE, LOGIN, 80, link_local);
    expect(CALLBACK_DENIED_RANGE, LOGIN, 80, not_public);
}

Test(callback, a_local_client_also_reaches_loopback)
{
    configure("");
    expect(CALLBACK_ALLOWED, LOCAL, 80, public);
    expect(CALLBACK_ALLOWED, LOCAL, 80, loopback);
    expect(CALLBACK_DENIED_RANGE, LOCAL, 80, link_local);
    expect(CALLBACK_DENIED_RANGE, LOCAL, 80, not_public);
}

Test(callback, the_operator_reaches_all_but_link_local_whatever_is_denied)
{
    configure("sendium.callbacks.deny=::/0");
    expect(CALLBACK_ALLOWED, OPERATOR, 80, public);
    expect(CALLBACK_ALLOWED, OPERATOR, 8080, loopback);
    expect(CALLBACK_ALLOWED, OPERATOR, 80, not_public);
    expect(CALLBACK_LINK_LOCAL, OPERATOR, 80, link_local);
    cr_assert_eq(callback_rule_of(&(struct envelope){.origin = ORIGIN_PROVIDER}), OPERATOR);
}

Test(callback, a_message_from_before_the_upgrade_keeps_its_rule)
{
    cr_assert_eq(callback_rule_of(&(struct envelope){.origin = ORIGIN_KANNEL}), EARLIER);
    configure("");
    expect(CALLBACK_ALLOWED, EARLIER, 80, loopback);
    expect(CALLBACK_ALLOWED, EARLIER, 80, not_public);
    expect(CALLBACK_LINK_LOCAL, EARLIER, 80, link_local);
    configure("sendium.callbacks.deny=10.0.0.0/8");
    expect(CALLBACK_DENIED_RANGE, EARLIER, 80, "10.0.0.1");
    expect(CALLBACK_ALLOWED, EARLIER, 80, "192.168.0.1");
}

Test(callback, allow_opens_its_ranges_and_no_others)
{
    configure("sendium.callbacks.allow=10.1.0.0/16, ::1");
    expect(CALLBACK_ALLOWED, LOGIN, 80, "10.1.2.3 ::ffff:10.1.2.3 64:ff9b::10.1.2.3 ::1");
    expect(CALLBACK_DENIED_RANGE, LOGIN, 80, "10.2.0.1 127.0.0.1 ::");
}

Test(callback, loopback_stays_shut_if_the_operator_denied_it)
{
    configure("sendium.callbacks.deny=127.0.0.0/8, ::1");
    expect(CALLBACK_DENIED_RANGE, LOCAL, 80, loopback);
    expect(CALLBACK_DENIED_RANGE, LOCAL, 80, "0.0.0.0 ::");
    expect(CALLBACK_ALLOWED, LOGIN, 80, "10.0.0.1");
}

Test(callback, no_setting_opens_our_own_ports_to_a_login)
{
    configure("sendium.callbacks.deny=\nsendium.callbacks.allow=::/0\nsendium.http.host=10.0.0.1\n"
              "sendium.rpc.url=tcp://[fd00::2]:7000\nsendium.rpc.token=secret\n"
              "outSms.instance.in.enable=true\noutSms.instance.in.type=smppserver\n"
              "outSms.instance.in.srv.port=2775\n");
    const uint16_t ports[] = {8080, 9461, 9462, 9463, 9464, 7000, 2775};
    for (size_t i = 0; i < COUNT_OF(ports); i++) {
        for (enum callback_rule rule = EARLIER; rule < OPERATOR; rule++) {
            expect(CALLBACK_OWN_PORT, rule, ports[i], loopback);
            expect(CALLBACK_OWN_PORT, rule, ports[i], "0.0.0.0 :: 10.0.0.1 fd00::2");
            expect(CALLBACK_ALLOWED, rule, ports[i], "203.0.113.7 10.99.99.99");
        }
    }
    expect(CALLBACK_ALLOWED, LOGIN, 8081, "127.0.0.1 10.0.0.1");
}

Test(callback, every_address_of_this_machine_is_ours)
{
    configure("sendium.callbacks.allow=::/0");
    struct ifaddrs *interfaces;
    cr_assert_eq(getifaddrs(&interfaces), 0);
    for (const struct ifaddrs *each = interfaces; each != NULL; each = each->ifa_next) {
        struct ip_address address;
        if (ip_address_from_socket(each->ifa_addr, &address))
            cr_expect_eq(callback_guard_judge(guard, LOGIN, address, 8080), CALLBACK_OWN_PORT);
    }
    freeifaddrs(interfaces);
}

Test(callback, a_port_that_waits_for_a_restart_to_move_is_still_ours)
{
    configure("");
    configure("sendium.http.port=8081");
    expect(CALLBACK_OWN_PORT, LOCAL, 8080, loopback);
    expect(CALLBACK_OWN_PORT, LOCAL, 8081, loopback);
}

Test(callback, only_a_client_on_loopback_that_speaks_for_itself_is_local)
{
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr = {htonl(0x7F000001)}};
    struct sockaddr_in remote = {.sin_family = AF_INET, .sin_addr = {htonl(0x0A000001)}};
    cr_assert_eq(callback_rule_for_client((struct sockaddr *)&local, false), LOCAL);
    cr_assert_eq(callback_rule_for_client((struct sockaddr *)&local, true), LOGIN);
    cr_assert_eq(callback_rule_for_client((struct sockaddr *)&remote, false), LOGIN);
    cr_assert_eq(callback_rule_for_client(NULL, false), LOGIN);
}

Test(callback, a_literal_is_read_in_every_spelling)
{
    const struct {
        const char *url, *address;
        uint16_t port;
    } cases[] = {
        {"http://127.0.0.1", "127.0.0.1", 80},
        {"HTTPS://127.0.0.1:/", "127.0.0.1", 443},
        {"http://127.1:08080/a b?%d=%zz", "127.0.0.1", 8080},
        {"http://2130706433?x", "127.0.0.1", 80},
        {"http://0x7F000001#x", "127.0.0.1", 80},
        {"http://0177.0.0.01/", "127.0.0.1", 80},
        {"http://0X7f.1/", "127.0.0.1", 80},
        {"http://%31%32%37.1/", "127.0.0.1", 80},
        {"http://0/", "0.0.0.0", 80},
        {"http://app.example:pass word@10.0.0.1:81/", "10.0.0.1", 81},
        {"http://[::1]:81/", "::1", 81},
        {"http://[0:0:0:0:0:FFFF:7F00:1]/", "127.0.0.1", 80},
        {"http://[fe80::1%25eth0]/", "fe80::1", 80},
    };
    struct ip_address address;
    uint16_t port;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert(callback_url_literal(bytes_of(cases[i].url), &address, &port), "%s",
                  cases[i].url);
        cr_expect_arr_eq(address.bytes, address_of(cases[i].address).bytes, 16, "%s", cases[i].url);
        cr_expect_eq(port, cases[i].port, "%s", cases[i].url);
    }
    const char *others[] = {"http://app.example/127.0.0.1",
                            "http://127.0.0.1.example/",
                            "http://127.0.0.1@app.example/",
                            "http://%p/",
                            "junk",
                            ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        cr_expect_not(callback_url_literal(bytes_of(others[i]), &address, &port), "%s", others[i]);
}
