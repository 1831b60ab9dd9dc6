"""A long message that an SMPP client sends in parts, by UDH or by the SAR TLVs."""

import time

import pytest

from harness import smpp, wait_until
from harness.smpp_peers import accepted, receipts, udh_part


def sar_part(number, text, **fields):
    return {"short_message": text, **fields, "tlvs": {
        smpp.TLV_SAR_MSG_REF_NUM: b"\x12\x34", smpp.TLV_SAR_TOTAL_SEGMENTS: b"\2",
        smpp.TLV_SAR_SEGMENT_SEQNUM: bytes([number])}}


def test_sar_parts_leave_with_a_udh_and_have_a_receipt_each(gateway, smsc):
    client = gateway.start().bind()
    ids = [accepted(client, **sar_part(number, b"part%d" % number, registered_delivery=1))
           for number in (1, 2)]
    assert [(message.esm_class & smpp.ESM_UDHI, message.short_message, message.tlvs)
            for message in smsc.wait_for(2)] == [
        (smpp.ESM_UDHI, bytes.fromhex(f"06 08 04 1234 02 0{number}") + b"part%d" % number, {})
        for number in (1, 2)]
    assert sorted(receipts(client, 2)) == [(given, "DELIVRD") for given in sorted(ids)]


def test_sar_parts_that_leave_no_room_for_a_udh_are_split_again(gateway, smsc):
    client = gateway.start().bind()
    accepted(client, **sar_part(1, b"a" * 160))
    accepted(client, **sar_part(2, b"b" * 160))
    parts = smsc.wait_for(3)
    assert [part.udh[-2:] for part in parts] == [b"\3\1", b"\3\2", b"\3\3"]
    assert max(len(part.payload) for part in parts) <= 153
    assert "".join(part.text for part in parts) == "a" * 160 + "b" * 160


def test_the_sar_tlvs_count_only_as_a_set(gateway, smsc):
    fields = sar_part(1, b"whole")
    del fields["tlvs"][smpp.TLV_SAR_TOTAL_SEGMENTS]
    accepted(gateway.start().bind(), **fields)
    [message] = smsc.wait_for(1, timeout=15)
    assert (message.udh, message.text) == (b"", "whole")


def submit_interleaved(gateway, numbers):
    """Parts from Alpha over two binds, around Beta's under the same reference. Returns the ids."""
    binds = [gateway.bind(), gateway.bind()]
    accepted(binds[0], **udh_part(0x2B, 3, 2, b"B2", source="Beta"))
    ids = [accepted(binds[turn % 2], **udh_part(0x2B, 3, number, b"A%d" % number, source="Alpha"))
           for turn, number in enumerate(numbers)]
    for number in (1, 3):
        accepted(binds[1], **udh_part(0x2B, 3, number, b"B%d" % number, source="Beta"))
    return ids


def parts_from(messages, source):
    return [(message.udh[-2:], message.text) for message in messages if message.source == source]


def test_parts_in_any_order_over_two_binds_make_one_message_a_sender(gateway, smsc):
    third, first, repeated, second = submit_interleaved(gateway.start(), (3, 1, 1, 2))
    assert first == repeated and len({first, second, third}) == 3
    messages = smsc.wait_for(6)
    for source in ("Alpha", "Beta"):
        assert parts_from(messages, source) == [
            (bytes([3, number]), f"{source[0]}{number}") for number in (1, 2, 3)]


def test_what_came_of_a_group_goes_out_at_the_deadline_with_its_numbers(gateway, smsc):
    gateway.set_instance("smpp", {"reassembling.timeoutMillis": 2000})
    gateway.start()
    began = time.monotonic()
    submit_interleaved(gateway, (3, 1, 1))
    wait_until(lambda: parts_from(smsc.messages, "Alpha"), "the first lone part")
    assert time.monotonic() - began > 1.9
    assert sorted(parts_from(smsc.wait_for(5), "Alpha")) == [(b"\3\1", "A1"), (b"\3\3", "A3")]


@pytest.mark.parametrize("throttled", [False, True])
def test_the_parts_of_a_message_use_one_provider(gateway, smsc, new_smsc, throttled):
    other, refused = new_smsc(), set()

    def refuse_each_second_part_once(message):
        if throttled and message.udh[-1] == 2 and message.destination not in refused:
            refused.add(message.destination)
            return smpp.ESME_RTHROTTLED
        return smpp.ESME_ROK

    smsc.on_submit = other.on_submit = refuse_each_second_part_once
    for name, provider in [("upstream", smsc), ("other", other)]:
        gateway.add_provider(name, provider, {"retry.first": 10, "retry.longest": 20})
    gateway.set_instance("pool", {"enable": True, "type": "pool", "members": "upstream,other"})
    gateway.routes = ["pool::default:"]
    client = gateway.start().bind()

    # The router may learn of the second bind a moment after the first.
    def recipients(provider):
        return {message.destination for message in list(provider.messages)}
    sent = 0
    while sent < 6 or not (smsc.messages and other.messages):
        assert sent < 200, "one provider got everything"
        sent += 1
        for number in (1, 2):
            accepted(client, **udh_part(0x11, 2, number, b"x", destination=f"3069000{sent:05}"))
        wait_until(lambda: len(smsc.messages + other.messages) == sent * (2 + throttled), "parts")
    assert not recipients(smsc) & recipients(other)
