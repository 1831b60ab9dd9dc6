"""An SMPP client's text: its alphabet, and message_payload."""

from harness import smpp
from harness.smpp_peers import accepted, payload, udh_part


def test_coding_0_is_read_in_the_clients_alphabet_and_sent_in_the_providers(gateway, smsc):
    gateway.set_instance("smpp", {"charset.gsm": "ISO-8859-1"})
    client = gateway.start().bind()
    accepted(client, short_message=b"\xa3\xfc\x40")
    smsc.wait_for(1)
    accepted(client, short_message=b"\xa3\xfe")
    assert [(message.data_coding, message.payload) for message in smsc.wait_for(2)] == [
        (0, b"\x01\x7e\x00"), (8, "£þ".encode("utf-16-be"))]


def test_text_in_message_payload_is_sent(gateway, smsc):
    accepted(gateway.start().bind(), **payload(b"Hi"))
    assert smsc.wait_for(1)[0].short_message == b"Hi"


def test_a_udh_in_message_payload_makes_a_part(gateway, smsc):
    client = gateway.start().bind()
    accepted(client, **payload(bytes.fromhex("0500032A0201 4869"), esm_class=smpp.ESM_UDHI))
    accepted(client, **udh_part(0x2A, 2, 2, b" there"))
    assert [(message.udh[-2:], message.text) for message in smsc.wait_for(2)] == [
        (b"\2\1", "Hi"), (b"\2\2", " there")]


def test_a_long_payload_is_three_parts_for_the_provider_and_for_limits(gateway, smsc):
    gateway.credentials[1]["maxRate"] = 3
    client = gateway.start().bind()
    sent = [client.link.next_sequence() for _ in range(2)]
    body = smpp.Message(**payload(b"a" * 400)).encode()
    client.send_raw(b"".join(smpp.encode(smpp.SUBMIT_SM, sequence, body) for sequence in sent))
    assert [client.response(sequence).status for sequence in sent] == [0, smpp.ESME_RTHROTTLED]
    assert [len(message.payload) for message in smsc.wait_for(3)] == [153, 153, 94]
