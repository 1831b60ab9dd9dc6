"""Submits that get no answer: who is repeated, who fails, and what the sender is told."""

import collections
import itertools
import re
import time

import pytest

from harness import smpp, wait_until
from harness.dispatch import THREE_PARTS, counted, report, wait_counted, wait_drained
from harness.json_api import post_one, read
from harness.smpp_peers import submit_all
from harness.trouble import (
    BAD_NUMBER, CLOSE, SILENCE, Troubled, bad_ones_get, batch, start_with_queue)


@pytest.fixture(autouse=True)
def short_waits(gateway):
    gateway.set_instance("upstream", {"retry.first": "100ms", "retry.longest": "400ms"})


def outcomes(gateway):
    return {labels["outcome"]: value for name, labels, value in gateway.metrics("dispatcher")
            if name == "sendium_provider_outcomes_total" and value}


def most_sent(messages):
    return max(collections.Counter(message.text for message in messages).values())


def final_status(gateway, message_id):
    def final():
        status = read(gateway, message_id).json()["status"]
        return status not in ("queued", "submitted") and status
    return wait_until(final, "a final status")


@pytest.mark.parametrize("binds", [1, 3])
@pytest.mark.parametrize("places", [[40], [10, 11], [0, 450], [499]], ids=str)
def test_only_the_messages_that_close_the_connection_fail(gateway, smsc, places, binds):
    gateway.set_instance("upstream", {"connections.transceivers": binds})
    provider = Troubled(smsc, bad_ones_get(CLOSE))
    messages = batch("good", 500)
    for place, culprit in zip(places, batch("bad", len(places))):
        messages.insert(place, culprit)
    start_with_queue(gateway, messages)
    wait_drained(gateway)
    assert outcomes(gateway) == {"submitted": 500, "failed": len(places)}
    assert most_sent(provider.sent("good")) <= 2
    assert most_sent(provider.sent("bad")) == 4


def test_bystanders_have_no_try_to_lose(gateway, smsc):
    gateway.set_instance("upstream", {"request.resends": 1})
    provider = Troubled(smsc, bad_ones_get(CLOSE))
    start_with_queue(gateway, batch("good", 50) + batch("bad", 2) + batch("good too", 50))
    wait_drained(gateway)
    assert outcomes(gateway)["submitted"] == 100 and most_sent(provider.sent("bad")) == 2


def test_a_long_message_whose_last_part_closes_the_connection_fails_alone(gateway, smsc):
    provider = Troubled(smsc, lambda part: CLOSE if part.text[0] == "c" else smpp.ESME_ROK)
    long_one = {"short_message": b"", "tlvs": {smpp.TLV_MESSAGE_PAYLOAD: THREE_PARTS.encode()}}
    start_with_queue(gateway, batch("good", 20) + [long_one] + batch("good too", 200))
    wait_drained(gateway)
    assert outcomes(gateway) == {"submitted": 220, "failed": 1}
    assert most_sent(message for message in provider.seen if message.text[0] != "c") <= 2


def test_a_recipient_whose_every_message_closes_the_connection_holds_up_nobody(gateway, smsc):
    gateway.set_instance("upstream", {"reconnect.interval.millis": 60000})
    provider = Troubled(smsc, bad_ones_get(CLOSE))
    start_with_queue(gateway, batch("bad", 1000, destination=BAD_NUMBER) + batch("good", 500))
    assert provider.wait_taken("good", 500) < 10
    connections = len(smsc.links)
    wait_until(lambda: len(smsc.links) >= connections + 5, "the idle link to be closed many times")
    asked = time.monotonic()
    submit_all(gateway.bind(), batch("good too", 500))
    provider.wait_taken("good", 1000)
    assert time.monotonic() - asked < 5
    waits = re.findall(r"trying again in (\d+) ms", gateway.log("dispatcher"))
    assert max(map(int, waits)) <= 1000
    assert most_sent(provider.sent("good")) <= 2


@pytest.mark.parametrize("every, count", [(2, 20), (7, 60), (150, 500)])
def test_a_provider_that_drops_connections_by_itself_fails_nobody(gateway, smsc, every, count):
    counter = itertools.count(1)
    Troubled(smsc, lambda _: smpp.ESME_ROK if next(counter) % every else CLOSE)
    start_with_queue(gateway, batch("good", count))
    wait_drained(gateway)
    assert outcomes(gateway) == {"submitted": count}


@pytest.mark.parametrize("fields", [{}, {"destination": BAD_NUMBER}], ids=["many", "one recipient"])
def test_a_provider_that_closes_on_everything_for_a_while_fails_nobody(gateway, smsc, fields):
    provider = Troubled(smsc, lambda _: CLOSE)
    start_with_queue(gateway, batch("good", 8, **fields))
    wait_until(lambda: len(smsc.links) > 20, "twenty connections to close")
    provider.answer = lambda _: smpp.ESME_ROK
    wait_drained(gateway)
    assert outcomes(gateway) == {"submitted": 8}


@pytest.mark.parametrize("trouble", [SILENCE, CLOSE])
def test_a_message_that_is_never_answered_ends_unknown(gateway, smsc, trouble):
    gateway.set_instance("upstream", {"request.tout": 400, "request.resends": 2})
    provider = Troubled(smsc, lambda _: trouble)
    assert final_status(gateway, post_one(gateway.start())) == "unknown"
    assert len(provider.seen) == 3 and outcomes(gateway) == {"unanswered": 1}


def test_a_refusal_of_the_repeat_does_not_say_that_the_first_failed(gateway, smsc):
    answers = iter([CLOSE, smpp.ESME_RSUBMITFAIL])
    Troubled(smsc, lambda _: next(answers))
    assert final_status(gateway, post_one(gateway.start())) == "unknown"


def test_a_message_that_expires_after_an_unanswered_submit_ends_unknown(gateway, smsc):
    answers = iter([CLOSE])
    Troubled(smsc, lambda _: next(answers, smpp.ESME_RSYSERR))
    until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 4))
    assert final_status(gateway, post_one(gateway.start(), expires_at=until)) == "unknown"


def test_a_word_that_is_not_known_ends_nothing(gateway, smsc, callbacks):
    smsc.receipts = None
    message_id = post_one(gateway.start(), callback_url=callbacks.url())
    sent, = smsc.wait_for(1)
    wait_drained(gateway)
    report(smsc, f"id:{sent.id} stat:WAITING")
    wait_counted(gateway, 1, "receipts_total", state="interim")
    assert smsc.send_receipt(sent).status == smpp.ESME_ROK
    assert final_status(gateway, message_id) == "delivered"
    assert counted(gateway, "receipts_total", state="failed") == 0
