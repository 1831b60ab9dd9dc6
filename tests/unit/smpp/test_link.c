#include "support.h"

#include "base/clock.h"
#include "smpp/link.h"

#define QUERY "00000014 00000003 00000000 80000001 00000000 "

static struct smpp_link session;
static struct buffer events, scratch;

static void on_request(void *context, const struct smpp_pdu *request)
{
    buffer_format(context, "%s;", smpp_command_name(request->command));
}

static void on_response(void *context, void *tag, const struct smpp_pdu *response)
{
    buffer_format(context, "%s=%u;", (char *)tag, response->status);
}

static void on_lost(void *context, void *tag)
{
    buffer_format(context, "%s lost;", (char *)tag);
}

static void set_up(void)
{
    static const struct smpp_link_handlers handlers = {
        .request = on_request, .response = on_response, .lost = on_lost};
    struct smpp_link_settings settings = {
        .window = 2, .response_timeout = 30, .late_timeout = 10, .enquire_interval = 100};
    smpp_link_init(&session, &settings, &handlers, &events, 0);
}

TestSuite(link, .init = set_up);

static void receive(const char *hex, int64_t now)
{
    buffer_clear(&scratch);
    smpp_link_receive(&session, append_hex(&scratch, hex), now);
}

static void submit(char *tag)
{
    smpp_link_request(&session, &(struct smpp_pdu){.command = SMPP_SUBMIT_SM}, tag, 0);
    buffer_clear(&session.output);
}

static void assert_sent(const char *hex)
{
    buffer_clear(&scratch);
    cr_assert(bytes_equal(buffer_bytes(&session.output), append_hex(&scratch, hex)), "%s", hex);
    buffer_clear(&session.output);
}

Test(link, pdus_are_framed_however_the_stream_is_cut)
{
    struct bytes query = append_hex(&scratch, QUERY);
    for (size_t i = 0; i < query.size; i++)
        smpp_link_receive(&session, bytes_at(query.data + i, 1), 0);
    receive(QUERY QUERY "000000", 0);
    receive("14 00000003 00000000 00000002 00000000", 0);
    assert_text(buffer_bytes(&events), "query_sm;query_sm;query_sm;query_sm;");
}

Test(link, an_impossible_length_is_refused_and_ends_the_link)
{
    receive("7FFFFFFF 00000004 00000000 00000005 " QUERY, 0);
    assert_sent("00000010 80000000 00000002 00000005");
    cr_assert(session.reason.kind == ERROR_INVALID && events.size == 0);
}

Test(link, enquire_link_is_answered_while_the_window_is_full)
{
    submit("a");
    submit("b");
    cr_assert_eq(smpp_link_room(&session), 0);
    receive("00000010 00000015 00000000 80000007", 0);
    assert_sent("00000010 80000015 00000000 80000007");
}

Test(link, a_nack_resolves_its_request_and_is_never_answered)
{
    submit("a");
    submit("b");
    receive("00000010 80000000 00000003 00000000 00000010 80000000 00000003 00000002", 0);
    assert_text(buffer_bytes(&events), "b=3;");
    assert_sent("");
    cr_assert_eq(smpp_link_room(&session), 1);
}

Test(link, unknown_and_malformed_requests_are_refused_without_ending_it)
{
    receive("00000010 00000099 00000000 00000001 00000010 00000004 00000000 00000002", 0);
    assert_sent("00000010 80000000 00000003 00000001 00000010 80000004 00000002 00000002");
    cr_assert_eq(session.phase, SMPP_LINK_OPEN);
}

Test(link, sequence_numbers_wrap_and_skip_those_in_use)
{
    struct smpp_window *window = &session.window;
    for (uint32_t sequence = 1; sequence <= 100; sequence++)
        cr_assert_eq(smpp_window_add(window, NULL, 0), sequence);
    smpp_window_remove(window, smpp_window_find(window, 1));
    window->last_sequence = 0x7FFFFFFD;
    const uint32_t expected[] = {0x7FFFFFFE, 0x7FFFFFFF, 1, 101};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        cr_assert_eq(smpp_window_add(window, NULL, 0), expected[i]);
}

Test(link, a_silent_peer_is_probed_and_then_given_up)
{
    submit("a");
    cr_assert_eq(smpp_link_deadline(&session), 15);
    smpp_link_tick(&session, 15);
    assert_sent("00000010 00000015 00000000 00000002");
    smpp_link_tick(&session, 30);
    cr_assert_eq(session.reason.kind, ERROR_TIMEOUT);
    smpp_link_free(&session);
    assert_text(buffer_bytes(&events), "a lost;");
}

Test(link, an_idle_link_is_probed_at_its_interval)
{
    smpp_link_tick(&session, 100);
    assert_sent("00000010 00000015 00000000 00000001");
    receive("00000010 80000015 00000000 00000001", 105);
    cr_assert_eq(smpp_link_deadline(&session), 205);
}

Test(link, a_late_response_from_a_live_peer_is_honoured_for_a_while)
{
    submit("a");
    submit("b");
    receive("00000010 00000015 00000000 00000007", 20);
    smpp_link_tick(&session, 30);
    cr_assert_eq(smpp_link_room(&session), 2);
    receive("00000010 80000004 00000000 00000001", 35);
    smpp_link_tick(&session, 40);
    receive("00000010 80000004 00000000 00000002", 41);
    assert_text(buffer_bytes(&events), "a=0;b lost;");
}

Test(link, our_unbind_waits_for_responses)
{
    submit("a");
    smpp_link_unbind(&session, 20);
    assert_sent("");
    cr_assert_eq(smpp_link_room(&session), 0);
    receive("00000010 80000004 00000000 00000001", 1);
    assert_sent("00000010 00000006 00000000 00000002");
    receive("00000010 80000006 00000000 00000002", 2);
    cr_assert(session.phase == SMPP_LINK_ENDED && session.reason.kind == ERROR_NONE);
}

Test(link, the_peers_unbind_is_answered_after_what_we_owe)
{
    receive(QUERY "00000010 00000006 00000000 00000004", 0);
    assert_sent("");
    struct smpp_pdu query = {.command = SMPP_QUERY_SM, .sequence = 0x80000001};
    struct smpp_pdu response = smpp_response_to(&query, SMPP_RQUERYFAIL);
    smpp_link_respond(&session, &response);
    assert_sent("00000010 80000003 00000067 80000001 00000010 80000006 00000000 00000004");
    cr_assert_eq(session.phase, SMPP_LINK_ENDED);
}
