"""Pluses and percents in a form's recipients, text and callback URL, in both dialects."""

from urllib.parse import quote_plus

import pytest

from harness import request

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
def test_a_plus_is_international_escaped_or_not_and_else_parts_recipients(gateway, smsc, path):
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
def test_a_text_is_decoded_once_and_keeps_a_dangling_percent(gateway, smsc, path):
    gateway.start()
    for method in ("GET", "POST"):
        for written, meant in [("text=1%2B1+is+100%2541", "1+1 is 100%41"), ("text=50%25", "50%"),
                               ("text=50%", "50%"), ("text=a%26to%3D1", "a&to=1")]:
            before = len(smsc.messages)
            send_raw(gateway, path, written, method)
            assert smsc.wait_for(before + 1)[-1].text == meant


@both_dialects
def test_a_callback_keeps_its_own_parameters_and_encodes_the_receipt(
        gateway, smsc, callbacks, path):
    smsc.receipts = None
    send_raw(gateway.start(), path, f"dlr-mask=3&dlr-url=http%3A%2F%2F127.0.0.1%3A{callbacks.port}"
                                    "%2Fd%3Fk%3Da%2526b%26s%3D%25d%26r%3D%25A")
    receipt = smsc.receipt_for(smsc.wait_for(1)[0])
    receipt.short_message += b"fish & chips %d"
    smsc.deliver(receipt)

    assert callbacks.wait_for(1)[0].target == "/d?k=a%26b&s=1&r=" + quote_plus(receipt.text)
