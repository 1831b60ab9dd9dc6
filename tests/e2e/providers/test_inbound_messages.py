"""Messages from phones: their parts are joined, and none passes for a receipt."""

import json

import pytest

from harness import smpp
from harness.dispatch import answer_with_text_as_id, call, counted, report, send_with_ids


def deliver_part(link, total, number, data, **fields):
    part = smpp.Message(esm_class=smpp.ESM_UDHI, **fields,
                        short_message=bytes([5, 0, 3, 0x2B, total, number]) + data)
    assert call(link, smpp.DELIVER_SM, part.encode()).status == smpp.ESME_ROK


def posted(callbacks, count):
    bodies = [json.loads(request.body) for request in callbacks.wait_for(count)]
    return sorted((body["from"], body["text"], body.get("incomplete", False)) for body in bodies)


def test_an_inbound_emoji_is_joined_before_it_is_decoded(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound")})
    gateway.start()
    link, = smsc.wait_bound()
    deliver_part(link, 2, 1, b"\0x\xd8\x3d", data_coding=8, source="301")
    deliver_part(link, 2, 2, b"\xde\x80\0y", data_coding=8, source="301")
    assert posted(callbacks, 1) == [("301", "x\U0001F680y", False)]


@pytest.mark.parametrize("order, hold, expected", [
    ((3, 1, 1, 2), "60s", [("301", "a1a2a3", False), ("302", "b1b2b3", False)]),
    ((3, 1, 1), "2s", [("301", "a1a3", True), ("302", "b1b3", True)]),
], ids=["whole", "without part 2"])
def test_inbound_parts_are_joined_per_sender_across_binds(
        gateway, smsc, callbacks, order, hold, expected):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound"),
                                      "connections.transceivers": 2,
                                      "reassembling.timeoutMillis": hold})
    gateway.start()
    links = smsc.wait_bound(2)
    for turn, number in enumerate(order):
        deliver_part(links[turn % 2], 3, number, b"a%d" % number, source="301")
        deliver_part(links[turn % 2], 3, number, b"b%d" % number, source="302")
    assert posted(callbacks, 2) == expected


def test_a_phone_cannot_type_a_receipt(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound")})
    answer_with_text_as_id(smsc)
    send_with_ids(gateway.start(), callbacks, "7")
    report(smsc, "id:7 stat:DELIVRD", esm_class=0, source="301")
    assert posted(callbacks, 1) == [("301", "id:7 stat:DELIVRD", False)]
    assert counted(gateway, "receipts_total") == 0
