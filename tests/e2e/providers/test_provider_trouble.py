"""One party's trouble with a provider stops nobody else, and the provider's own is respected."""

import collections
import itertools
import time

import pytest

from harness import smpp, wait_until
from harness.dispatch import counted, wait_counted, wait_drained
from harness.smpp_peers import submit_all
from harness.trouble import (
    BAD_NUMBER, NACK, SILENCE, Troubled, bad_ones_get, batch, start_with_queue)

THROTTLED, FULL, ERROR = smpp.ESME_RTHROTTLED, smpp.ESME_RMSGQFUL, smpp.ESME_RSYSERR
LOST_SESSION = smpp.ESME_RINVBNDSTS
TROUBLES = [THROTTLED, FULL, ERROR, LOST_SESSION, NACK, SILENCE]
SOON = 5  # seconds; a link that the trouble stopped would take minutes


def let_pass(seconds):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("count", [1, 2000])
def test_a_bad_recipient_at_the_head_of_the_queue_holds_up_nobody(gateway, smsc, trouble, count):
    provider = Troubled(smsc, bad_ones_get(trouble))
    start_with_queue(gateway, batch("bad", count, destination=BAD_NUMBER) + batch("good", 500))
    assert provider.wait_taken("good", 500) < SOON
    assert len(provider.sent("good")) == 500
    assert len(provider.sent("bad")) < 250
    assert counted(gateway, "outcomes_total", outcome="rejected") == 0


@pytest.mark.parametrize("trouble", [THROTTLED, ERROR])
@pytest.mark.parametrize("bad, most_sent", [
    ({"source": "Spammer"}, 400), ({}, 6000)], ids=["one sender", "nothing in common"])
def test_a_long_run_of_bad_messages_is_not_taken_for_an_outage(
        gateway, smsc, trouble, bad, most_sent):
    provider = Troubled(smsc, bad_ones_get(trouble))
    start_with_queue(gateway, batch("bad", 1500, **bad) + batch("good", 500))
    assert provider.wait_taken("good", 500) < 2 * SOON
    assert len(provider.sent("bad")) < most_sent


def test_a_sender_that_is_never_answered_gives_up_the_window(gateway, smsc):
    provider = Troubled(smsc, bad_ones_get(SILENCE))
    start_with_queue(gateway, batch("bad", 1500, source="Spammer") + batch("good", 500))
    assert provider.wait_taken("good", 500) < SOON
    assert len(provider.sent("bad")) < 110


def test_messages_that_the_provider_passes_over_give_up_the_window(gateway, smsc):
    provider = Troubled(smsc, bad_ones_get(SILENCE))
    good = batch("good", 1500)
    mixed = ([bad, *good[10 * at:10 * at + 10]] for at, bad in enumerate(batch("bad", 150)))
    start_with_queue(gateway, list(itertools.chain(*mixed)))
    assert provider.wait_taken("good", 1500) < SOON


def test_a_provider_that_is_only_slow_gets_one_more_than_its_window_at_most(gateway, smsc):
    gateway.set_instance("upstream", {"windowSize": 10})
    smsc.on_submit = lambda _: smsc.HOLD
    start_with_queue(gateway, batch("first", 20, source="One") + batch("then", 20, source="Two"))
    smsc.wait_for(10)
    let_pass(3)
    assert len(smsc.messages) <= 11
    smsc.on_submit = None
    smsc.release()
    wait_drained(gateway)
    assert len(smsc.texts()) == len(smsc.messages) == 40


@pytest.mark.parametrize("trouble", [THROTTLED, FULL, ERROR])
@pytest.mark.parametrize("both", [{}, {"destination": BAD_NUMBER}], ids=["many", "one recipient"])
def test_bad_messages_among_good_ones_do_not_slow_them(gateway, smsc, trouble, both):
    provider = Troubled(smsc, bad_ones_get(trouble))
    bad, good = batch("bad", 1000, **both), batch("good", 1000, **both)
    mixed = itertools.chain(*(bad[at:at + 5] + good[at:at + 5] for at in range(0, 1000, 5)))
    start_with_queue(gateway, list(mixed))
    assert provider.wait_taken("good", 1000) < SOON


def test_a_recipient_whose_trouble_ends_gets_everything_once(gateway, smsc):
    provider = Troubled(smsc, bad_ones_get(THROTTLED))
    start_with_queue(gateway, batch("bad", 600, destination=BAD_NUMBER) + batch("good", 1))
    provider.wait_taken("good", 1)
    let_pass(1.5)
    provider.answer = lambda _: smpp.ESME_ROK
    wait_drained(gateway)
    assert len(smsc.texts()) == len(smsc.messages) == 601


def rate_limit(count, seconds):
    taken = collections.deque(maxlen=count)

    def answer(message):
        if len(taken) == count and message.at - taken[0] < seconds:
            return THROTTLED
        taken.append(message.at)
        return smpp.ESME_ROK
    return answer


@pytest.mark.parametrize("fields", [{}, {"destination": BAD_NUMBER}], ids=["many", "one recipient"])
@pytest.mark.parametrize("count, seconds", [(20, 0.1), (200, 1)])
def test_a_provider_that_throttles_is_obeyed(gateway, smsc, fields, count, seconds):
    provider = Troubled(smsc, rate_limit(count, seconds))
    start_with_queue(gateway, batch("good", 600, **fields))
    assert provider.wait_taken("good", 600) < 3 + SOON
    assert len(provider.seen) - 600 < 700


def test_a_throttled_sender_is_obeyed_and_another_is_not_slowed(gateway, smsc):
    limited = rate_limit(5, 0.1)
    provider = Troubled(smsc, lambda sent: limited(sent) if sent.source == "Slow" else 0)
    pairs = zip(batch("slow", 1500, source="Slow"), batch("good", 1500))
    start_with_queue(gateway, list(itertools.chain(*pairs)))
    assert provider.wait_taken("good", 1500) < SOON
    provider.wait_taken("slow", 100)
    assert len(provider.sent("slow")) < 150 + 4 * len(provider.taken("slow"))


@pytest.mark.parametrize("trouble", [ERROR, THROTTLED])
@pytest.mark.parametrize("fields", [{}, {"destination": BAD_NUMBER}], ids=["many", "one recipient"])
def test_an_outage_gets_a_few_probes_and_costs_the_messages_nothing(gateway, smsc, trouble, fields):
    # A message that had used a try would wait for a minute.
    gateway.set_instance("upstream", {"retry.first": "60s"})
    provider = Troubled(smsc, lambda _: trouble)
    start_with_queue(gateway, batch("good", 1000, **fields))
    wait_until(lambda: provider.seen, "the first submit")
    let_pass(2)
    assert len(provider.seen) < 150
    provider.answer, ended = (lambda _: smpp.ESME_ROK), time.monotonic()
    provider.wait_taken("good", 997)  # the first three could have been at fault
    assert time.monotonic() - ended < SOON
    assert len(smsc.texts()) == len(smsc.messages)


def test_an_outage_that_outlasts_max_retries_sends_the_queue_to_the_router(gateway, smsc, new_smsc):
    second = new_smsc()
    gateway.add_provider("second", second)
    gateway.routes.insert(0, "second:rtxCnt:>:0")
    gateway.set_instance("upstream", {"maxRetries": 2})
    provider = Troubled(smsc, lambda _: ERROR)
    start_with_queue(gateway, batch("good", 500))
    wait_drained(gateway)
    assert len(second.messages) == 500 and len(provider.seen) < 200


@pytest.mark.parametrize("binds", [1, 3])
def test_a_session_that_the_provider_has_lost_is_bound_again(gateway, smsc, binds):
    gateway.set_instance("upstream", {"connections.transceivers": binds, "maxRetries": 1})
    gateway.start()
    lost, *sound = smsc.wait_bound(binds)
    Troubled(smsc, lambda message: LOST_SESSION if message.link is lost else smpp.ESME_ROK)
    submit_all(gateway.bind(), batch("good", 300))
    wait_counted(gateway, 300, "outcomes_total", outcome="submitted")
    wait_until(lambda: lost.closed and len(smsc.bound_links()) == binds, "a new bind")
    assert len(smsc.links) == binds + 1 and len(smsc.messages) == 300


def test_a_provider_that_knows_no_session_fails_nothing_and_is_not_hammered(gateway, smsc):
    gateway.set_instance("upstream", {"reconnect.interval.millis": 60000})
    provider = Troubled(smsc, lambda _: LOST_SESSION)
    start_with_queue(gateway, batch("good", 300))
    wait_until(lambda: len(smsc.links) >= 4, "three more binds")
    assert time.monotonic() - provider.seen[0].at > 1 and len(provider.seen) < 200
    provider.answer = lambda _: smpp.ESME_ROK
    wait_counted(gateway, 300, "outcomes_total", outcome="submitted")


def test_a_provider_that_was_only_slow_gets_its_whole_window_again(gateway, smsc):
    gateway.set_instance("upstream", {"windowSize": 20})
    smsc.on_submit = lambda _: smsc.HOLD
    start_with_queue(gateway, batch("good", 100))
    smsc.wait_for(21)  # the window has stalled, and a probe has gone beyond it
    smsc.release()
    smsc.wait_for(41, timeout=SOON)


@pytest.mark.parametrize("senders", [1, 60])
def test_good_messages_get_past_unanswered_ones_that_have_nothing_in_common(gateway, smsc, senders):
    provider = Troubled(smsc, bad_ones_get(SILENCE))
    bad = [{**one, "source": f"From{at % senders}"} for at, one in enumerate(batch("bad", 1500))]
    start_with_queue(gateway, bad + batch("good", 300, source="From0"))
    assert provider.wait_taken("good", 300) < 2 * SOON
    submit_all(gateway.bind(), batch("later", 1, source="From0"))
    assert provider.wait_taken("later", 1) < 4 * SOON
    assert len(provider.sent("bad")) <= 200


def test_messages_that_are_always_refused_get_a_small_share_of_the_rate(gateway, smsc):
    gateway.set_instance("upstream", {"tps": 100, "retry.first": "50ms", "retry.longest": "50ms"})
    provider = Troubled(smsc, bad_ones_get(ERROR))
    pairs = zip(batch("first", 30), batch("bad", 30))
    start_with_queue(gateway, list(itertools.chain(*pairs)))
    wait_until(lambda: len(provider.sent("bad")) >= 100, "the retries")
    submit_all(gateway.bind(), batch("good", 200))
    provider.wait_taken("good", 200)
    first, *_, last = provider.taken("good")
    assert 5 <= sum(first.at < bad.at < last.at for bad in provider.sent("bad")) <= 70
