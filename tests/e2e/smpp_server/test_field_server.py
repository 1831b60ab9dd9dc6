"""Faults that other gateways' SMPP servers are known for, each with the input that shows it."""

import time

import pytest

from harness import smpp, wait_until
from harness.smpp_peers import payload

DELIVER_SM_RESP = smpp.DELIVER_SM | smpp.RESPONSE


def udh_part(reference, total, number, text, **fields):
    return {"esm_class": smpp.ESM_UDHI,
            "short_message": bytes([5, 0, 3, reference, total, number]) + text, **fields}


def sar_part(number, text, **fields):
    return {"short_message": text, **fields, "tlvs": {
        smpp.TLV_SAR_MSG_REF_NUM: b"\x12\x34", smpp.TLV_SAR_TOTAL_SEGMENTS: b"\2",
        smpp.TLV_SAR_SEGMENT_SEQNUM: bytes([number])}}


def accepted(client, **fields):
    response = client.submit(**fields)
    assert response.status == smpp.ESME_ROK
    return response.message_id


def receipts(client, count):
    return [(message.receipt["id"], message.receipt["stat"])
            for message in client.wait_for_delivered(count)]


@pytest.mark.parametrize("asked, final, told", [
    (1, "DELIVRD", True), (1, "UNDELIV", True), (2, "DELIVRD", False), (2, "UNDELIV", True),
])
def test_case_08_a_client_gets_only_the_receipt_that_it_asked_for(gateway, smsc, asked, final,
                                                                  told):
    smsc.receipts = None
    client = gateway.start().bind()
    given = accepted(client, registered_delivery=asked)
    [submitted] = smsc.wait_for(1)
    for stat in ("ENROUTE", "ACCEPTD", final, final, "ENROUTE"):
        assert smsc.send_receipt(submitted, stat, err=34).status == smpp.ESME_ROK

    # A login's receipts come in order, so a later one shows that no other is on its way.
    smsc.receipts = "DELIVRD"
    expected = [(given, final)] * told + [(accepted(client, registered_delivery=1), "DELIVRD")]
    assert receipts(client, len(expected)) == expected
    assert not told or client.delivered[0].receipt["err"] == "034"


def test_case_08_a_client_that_asks_for_interim_states_gets_them(gateway, smsc):
    smsc.receipts = None
    client = gateway.start().bind()
    given = accepted(client, registered_delivery=0x11)
    [submitted] = smsc.wait_for(1)
    for stat in ("ENROUTE", "DELIVRD"):
        smsc.send_receipt(submitted, stat)
    assert receipts(client, 2) == [(given, "ENROUTE"), (given, "DELIVRD")]
    assert [message.esm_class for message in client.delivered] == [0x20, smpp.ESM_RECEIPT]


def test_case_09_receipts_outlive_a_restart_and_a_dropped_bind(gateway, smsc):
    smsc.receipts = None
    sender = gateway.use_profile("file/file/file").start().bind()
    ids = [accepted(sender, registered_delivery=1) for _ in range(5)]
    sender.close()
    for submitted in smsc.wait_for(5):
        assert smsc.send_receipt(submitted).status == smpp.ESME_ROK
    gateway.restart()

    silent = gateway.bind(smpp.BIND_RECEIVER, deliver_status=None)
    silent.wait_for_delivered(1)
    silent.close()
    assert sorted(receipts(gateway.bind(smpp.BIND_RECEIVER), 5)) == [
        (given, "DELIVRD") for given in sorted(ids)]


def test_case_12_coding_0_is_read_in_the_clients_alphabet_and_sent_in_the_providers(gateway, smsc):
    gateway.set_instance("smpp", {"charset.gsm": "ISO-8859-1"})
    client = gateway.start().bind()
    accepted(client, short_message=b"\xa3\xfc\x40")
    smsc.wait_for(1)
    accepted(client, short_message=b"\xa3\xfe")
    assert [(message.data_coding, message.payload) for message in smsc.wait_for(2)] == [
        (0, b"\x01\x7e\x00"), (8, "£þ".encode("utf-16-be"))]


def test_case_13_text_in_message_payload_is_sent(gateway, smsc):
    accepted(gateway.start().bind(), **payload(b"Hi"))
    assert smsc.wait_for(1)[0].short_message == b"Hi"


def test_case_13_a_udh_in_message_payload_makes_a_part(gateway, smsc):
    client = gateway.start().bind()
    accepted(client, **payload(bytes.fromhex("0500032A0201 4869"), esm_class=smpp.ESM_UDHI))
    accepted(client, **udh_part(0x2A, 2, 2, b" there"))
    assert [(message.udh[-2:], message.text) for message in smsc.wait_for(2)] == [
        (b"\2\1", "Hi"), (b"\2\2", " there")]


def test_case_13_a_long_payload_is_three_parts_for_the_provider_and_for_limits(gateway, smsc):
    gateway.credentials[1]["maxRate"] = 3
    client = gateway.start().bind()
    sent = [client.link.next_sequence() for _ in range(2)]
    body = smpp.Message(**payload(b"a" * 400)).encode()
    client.send_raw(b"".join(smpp.encode(smpp.SUBMIT_SM, sequence, body) for sequence in sent))
    assert [client.response(sequence).status for sequence in sent] == [0, smpp.ESME_RTHROTTLED]
    assert [len(message.payload) for message in smsc.wait_for(3)] == [153, 153, 94]


def test_case_14_sar_parts_leave_with_a_udh_and_have_a_receipt_each(gateway, smsc):
    client = gateway.start().bind()
    ids = [accepted(client, **sar_part(number, b"part%d" % number, registered_delivery=1))
           for number in (1, 2)]
    assert [(message.esm_class & smpp.ESM_UDHI, message.short_message, message.tlvs)
            for message in smsc.wait_for(2)] == [
        (smpp.ESM_UDHI, bytes.fromhex(f"06 08 04 1234 02 0{number}") + b"part%d" % number, {})
        for number in (1, 2)]
    assert sorted(receipts(client, 2)) == [(given, "DELIVRD") for given in sorted(ids)]


def test_case_14_sar_parts_that_leave_no_room_for_a_udh_are_split_again(gateway, smsc):
    client = gateway.start().bind()
    accepted(client, **sar_part(1, b"a" * 160))
    accepted(client, **sar_part(2, b"b" * 160))
    parts = smsc.wait_for(3)
    assert [part.udh[-2:] for part in parts] == [b"\3\1", b"\3\2", b"\3\3"]
    assert max(len(part.payload) for part in parts) <= 153
    assert "".join(part.text for part in parts) == "a" * 160 + "b" * 160


def test_case_14_the_sar_tlvs_count_only_as_a_set(gateway, smsc):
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


def test_case_15_parts_in_any_order_over_two_binds_make_one_message_a_sender(gateway, smsc):
    third, first, repeated, second = submit_interleaved(gateway.start(), (3, 1, 1, 2))
    assert first == repeated and len({first, second, third}) == 3
    messages = smsc.wait_for(6)
    for source in ("Alpha", "Beta"):
        assert parts_from(messages, source) == [
            (bytes([3, number]), f"{source[0]}{number}") for number in (1, 2, 3)]


def test_case_15_what_came_of_a_group_goes_out_at_the_deadline_with_its_numbers(gateway, smsc):
    gateway.set_instance("smpp", {"reassembling.timeoutMillis": 2000})
    gateway.start()
    began = time.monotonic()
    submit_interleaved(gateway, (3, 1, 1))
    wait_until(lambda: parts_from(smsc.messages, "Alpha"), "the first lone part")
    assert time.monotonic() - began > 1.9
    assert sorted(parts_from(smsc.wait_for(5), "Alpha")) == [(b"\3\1", "A1"), (b"\3\3", "A3")]


@pytest.mark.parametrize("throttled", [False, True])
def test_case_16_the_parts_of_a_message_use_one_provider(gateway, smsc, new_smsc, throttled):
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


def test_case_23_pdus_are_framed_however_they_are_cut(gateway, smsc):
    client = gateway.start().bind()
    texts = ["one", "two", "three", "four"]
    first, *rest = (
        smpp.encode(smpp.SUBMIT_SM, 100 + at, smpp.Message(short_message=text.encode()).encode())
        for at, text in enumerate(texts))
    for byte in first:
        client.send_raw(bytes([byte]))
        time.sleep(0.001)  # so that each is a read of its own
    client.send_raw(b"".join(rest))
    assert [client.response(100 + at).status for at in range(4)] == [smpp.ESME_ROK] * 4
    assert smsc.wait_for_texts(texts) == dict.fromkeys(texts, 1)


def test_case_23_a_providers_pdus_are_framed_however_they_are_cut(gateway, smsc):
    smsc.receipts = None
    client = gateway.start().bind()
    ids = [accepted(client, registered_delivery=1) for _ in range(4)]
    [link] = smsc.wait_bound()
    first, *rest = (
        smpp.encode(smpp.DELIVER_SM, link.next_sequence(), smsc.receipt_for(message).encode())
        for message in smsc.wait_for(4))
    for byte in first:
        link.send_raw(bytes([byte]))
        time.sleep(0.001)
    link.send_raw(b"".join(rest))
    assert sorted(receipts(client, 4)) == [(given, "DELIVRD") for given in sorted(ids)]
    wait_until(lambda: len(smsc.received(DELIVER_SM_RESP)) == 4, "the acknowledgements")


@pytest.mark.parametrize("length", [0x00000008, 0x7FFFFFFF])
def test_case_23_a_bad_length_gets_a_nack_and_closes_the_connection(gateway, smsc, length):
    client = gateway.start().bind()
    [provider] = smsc.wait_bound()
    for link, peer in [(client.link, client), (provider, smsc)]:
        link.send_raw(smpp.HEADER.pack(length, smpp.DELIVER_SM, 0, 7))
        wait_until(lambda: link.closed, "the connection to close")
        assert [pdu.status for pdu in peer.pdus if pdu.command == smpp.GENERIC_NACK] == [
            smpp.ESME_RINVCMDLEN]
    accepted(gateway.bind())
    smsc.wait_for(1)
