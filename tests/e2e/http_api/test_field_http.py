"""What goes wrong between applications and other gateways, with the inputs that set it off."""

import collections
import json
import threading
from urllib.parse import parse_qsl, quote_plus

import pytest

from harness import Callbacks, request, smpp, wait_until

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
both_dialects = pytest.mark.parametrize("path", ["/sendsms", "/cgi-bin/sendsms"])


def send_raw(gateway, path, ending, method="GET"):
    """Sends `ending` exactly as written, last in a request that is otherwise valid."""
    form = gateway.sendsms_target({ending.partition("=")[0]: None}).partition("?")[2] + "&" + ending
    answer = (request(gateway.http_port, f"{path}?{form}") if method == "GET"
              else request(gateway.http_port, path, "POST", form, FORM))
    assert answer.status == 202, answer.text
    return answer


@both_dialects
def test_case_24_a_plus_is_international_escaped_or_not_and_else_parts_recipients(
        gateway, smsc, path):
    gateway.start()
    for to, expected in [
        ("to=%2B447700900123", [("447700900123", 1, 1)]),
        ("to=+447700900123", [("447700900123", 1, 1)]),
        ("to=447700900123+447700900124", [("447700900123", 2, 1), ("447700900124", 2, 1)]),
    ]:
        before = len(smsc.messages)
        answer = send_raw(gateway, path, to)
        ids = answer.headers.get("X-Message-Id", answer.text).replace(",", " ").split()
        assert len(ids) == len(expected)
        assert sorted((sent.destination, sent.destination_ton, sent.destination_npi)
                      for sent in smsc.wait_for(before + len(ids))[before:]) == expected


@both_dialects
def test_case_25_a_text_is_decoded_once_and_keeps_a_dangling_percent(gateway, smsc, path):
    gateway.start()
    for method in ("GET", "POST"):
        for written, meant in [("text=1%2B1+is+100%2541", "1+1 is 100%41"), ("text=50%25", "50%"),
                               ("text=50%", "50%"), ("text=a%26to%3D1", "a&to=1")]:
            before = len(smsc.messages)
            send_raw(gateway, path, written, method)
            assert smsc.wait_for(before + 1)[-1].text == meant


@both_dialects
def test_case_26_a_callback_keeps_its_own_parameters_and_encodes_the_receipt(
        gateway, smsc, callbacks, path):
    smsc.receipts = None
    send_raw(gateway.start(), path, f"dlr-mask=3&dlr-url=http%3A%2F%2F127.0.0.1%3A{callbacks.port}"
                                    "%2Fd%3Fk%3Da%2526b%26s%3D%25d%26r%3D%25A")
    receipt = smsc.receipt_for(smsc.wait_for(1)[0])
    receipt.short_message += b"fish & chips %d"
    smsc.deliver(receipt)

    assert callbacks.wait_for(1)[0].target == "/d?k=a%26b&s=1&r=" + quote_plus(receipt.text)


@pytest.mark.parametrize("form", ["JSON", "FORM"])
def test_case_27_ucs2_arrives_as_utf8_that_says_so_with_its_octets_on_offer(
        gateway, smsc, callbacks, form):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/?a=%a&b=%b&C=%C"),
                                      "forward.mo.format": form})
    gateway.start()
    smsc.deliver(smpp.Message(data_coding=8, short_message=bytes.fromhex("004F 006C 00E1")))
    half_a_pair = smpp.Message(data_coding=8, short_message=bytes.fromhex("004F D83D"))
    call = callbacks.wait_for(1)[0]
    smsc.deliver(half_a_pair)

    def fields(call):
        return json.loads(call.body) if form == "JSON" else dict(parse_qsl(call.body.decode()))

    assert call.target == "/?a=Ol%C3%A1&b=%00O%00l%00%E1&C=UTF-16BE"
    assert call.headers.get_content_charset() == "utf-8"
    assert fields(call)["text"] == "Olá" and "octets" not in fields(call)
    damaged = fields(callbacks.wait_for(2)[1])
    assert (damaged["text"], damaged["octets"]) == ("O\ufffd", "004FD83D")


def send_thousand(gateway, endpoint):
    recipients = " ".join(str(306900000000 + number) for number in range(1000))
    return set(gateway.send({"dlr-url": endpoint.url()}, to=recipients).split())


def test_case_28_a_failing_endpoint_loses_nothing_and_delays_no_other(gateway, sandbox, callbacks):
    """The outage lasts as long as it takes to try every event, and to kill the gateway."""
    failing, taken = sandbox.own(Callbacks(sandbox.port())), set()
    failing.status = 503
    gateway.use_profile("file/file/file").start()
    waiting, healthy = send_thousand(gateway, failing), send_thousand(gateway, callbacks)

    assert {call.query["id"] for call in callbacks.wait_for(1000, timeout=60)} == healthy
    wait_until(lambda: {call.query["id"] for call in list(failing.requests)} == waiting,
               "an attempt at each", timeout=60)
    gateway.kill()
    failing.status = lambda call: taken.add(call.query["id"]) or 204
    gateway.start()

    wait_until(lambda: taken == waiting, lambda: f"1000 receipts; got {len(taken)}", timeout=90)
    assert len({(call.query["id"], call.headers["X-Event-Id"])
                for call in list(failing.requests)}) == 1000


def test_case_28_any_status_from_200_to_299_settles_and_others_keep_their_event_id(
        gateway, callbacks):
    gateway.settings |= {"sendium.callbacks.retry.first": "10ms", "sendium.callbacks.attempts": 3}
    callbacks.status = lambda call: int(call.query["answer"])
    gateway.start()
    attempts = {200: 1, 204: 1, 299: 1, 302: 3, 399: 3, 400: 3, 404: 3, 503: 3}
    for status in attempts:
        gateway.send({"dlr-url": callbacks.url(f"/?answer={status}")})

    wait_until(lambda: (gateway.webhook_calls("delivered"), gateway.webhook_calls("exhausted"))
               == (3, 5), "every event to end")
    assert collections.Counter(int(call.query["answer"]) for call in callbacks.requests) == attempts
    assert len({call.headers["X-Event-Id"] for call in callbacks.requests}) == len(attempts)


def test_case_28_calls_to_one_endpoint_are_capped(gateway, callbacks):
    gateway.settings |= {"sendium.callbacks.concurrency": 6, "sendium.callbacks.timeout": "60s"}
    held, release = [], threading.Event()
    gateway.start().send({"dlr-url": callbacks.url()})
    wait_until(lambda: gateway.webhook_calls("delivered"), "the endpoint to prove itself")
    callbacks.status = lambda call: held.append(call) or release.wait(60) and 200

    gateway.send({"dlr-url": callbacks.url()}, to=" ".join(map(str, range(100, 120))))
    wait_until(lambda: len(held) >= 6 and gateway.metric(
        "dispatcher", "sendium_provider_receipts_total") == 21, "every receipt")
    assert len(held) == gateway.metric("dispatcher", "sendium_webhook_unsettled") == 6
    release.set()
    callbacks.wait_for(21)


def test_case_28_exhausted_events_are_replayed_once_under_their_ids(gateway, callbacks):
    gateway.settings["sendium.callbacks.attempts"] = 1
    callbacks.status = 503
    sent = send_thousand(gateway.start(), callbacks)
    wait_until(lambda: gateway.webhook_calls("exhausted") == 1000 and not gateway.metric(
        "dispatcher", "sendium_webhook_unsettled"), "all to be given up", timeout=60)

    callbacks.status = 204
    assert json.loads(gateway.command("outbox", "replay", "--json").stdout) == {"replayed": 1000}
    calls = callbacks.wait_for(2000, timeout=60)
    assert {call.query["id"] for call in calls[1000:]} == sent
    assert len({call.headers["X-Event-Id"] for call in calls}) == 1000
    assert gateway.command("outbox", "replay").stdout == "0 events are due again\n"
