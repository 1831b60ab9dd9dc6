"""Finding PDUs in the stream of a client or a provider."""

import time

import pytest

from harness import smpp, wait_until
from harness.smpp_peers import accepted, receipts

DELIVER_SM_RESP = smpp.DELIVER_SM | smpp.RESPONSE


def test_pdus_are_framed_however_they_are_cut(gateway, smsc):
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


def test_a_providers_pdus_are_framed_however_they_are_cut(gateway, smsc):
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
def test_a_bad_length_gets_a_nack_and_closes_the_connection(gateway, smsc, length):
    client = gateway.start().bind()
    [provider] = smsc.wait_bound()
    for link, peer in [(client.link, client), (provider, smsc)]:
        link.send_raw(smpp.HEADER.pack(length, smpp.DELIVER_SM, 0, 7))
        wait_until(lambda: link.closed, "the connection to close")
        assert [pdu.status for pdu in peer.pdus if pdu.command == smpp.GENERIC_NACK] == [
            smpp.ESME_RINVCMDLEN]
    accepted(gateway.bind())
    smsc.wait_for(1)
