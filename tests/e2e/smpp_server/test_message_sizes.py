"""Each limit that SMPP meets, from a client and from a provider: at it, just past it, far past."""

import json

import pytest

from harness import smpp, wait_until
from harness.dispatch import counted
from harness.smpp_peers import deliver_all, part, payload, submit_all
from harness.storage import records, wait_until_settled
from harness.usage import MIB, within

MOST_PARTS = 255
LONGEST_PDU = 72 * 1024
LONGEST_TLV = 65535
VENDOR_TAGS = (0x1400, 0x1401)
CODINGS = [(0, "latin-1", 153), (8, "utf-16-be", 67)]


@pytest.fixture
def gateway(gateway, callbacks):
    gateway.set_instance("smpp", {"ptrn.valid.receiver": "[0-9]+"})
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound")})
    with within(gateway.start(), mebibytes=16):
        yield gateway


def digits(count):
    """A text in which a piece that is lost or out of place shows."""
    return "".join(f"{number:07}" for number in range(count // 7 + 1))[:count]


def numbered_parts(length):
    text = digits(MOST_PARTS * length).encode()
    return text, [part(7, MOST_PARTS, at + 1, text[at * length:][:length])
                  for at in reversed(range(MOST_PARTS))]


def filled_to(size):
    """The fields of a message whose PDU has that size."""
    tlvs = {VENDOR_TAGS[0]: b"a" * LONGEST_TLV, VENDOR_TAGS[1]: b""}
    tlvs[VENDOR_TAGS[1]] = b"b" * (size - smpp.HEADER.size - len(smpp.Message(tlvs=tlvs).encode()))
    return {"tlvs": tlvs}


def only_sent(gateway, smsc):
    """The parts of the one message that was ever stored."""
    wait_until_settled(gateway)
    assert records(gateway, "finished") == 1
    return smsc.messages


def only_posted(gateway, callbacks, parts=1):
    """The one inbound message that was ever stored."""
    callbacks.wait_for(1)
    wait_until_settled(gateway)
    assert counted(gateway, "inbound_total", result="stored") == parts
    [request] = callbacks.requests
    return json.loads(request.body)


@pytest.mark.parametrize("coding, charset, per_part", CODINGS)
def test_a_clients_text_may_need_255_parts(gateway, smsc, coding, charset, per_part):
    longest = digits(MOST_PARTS * per_part).encode(charset)
    texts = [longest + "x".encode(charset), b"1" * (LONGEST_TLV - 1), longest]
    assert submit_all(gateway.bind(), [payload(text, data_coding=coding) for text in texts]) == [
        smpp.ESME_RINVMSGLEN, smpp.ESME_RINVMSGLEN, smpp.ESME_ROK]
    sent = only_sent(gateway, smsc)
    assert [tuple(each.udh[-2:]) for each in sent] == [(255, at + 1) for at in range(MOST_PARTS)]
    assert b"".join(each.payload for each in sent) == longest


@pytest.mark.parametrize("coding, charset, per_part", CODINGS)
def test_a_providers_text_may_need_255_parts(gateway, smsc, callbacks, coding, charset, per_part):
    longest = digits(MOST_PARTS * per_part)
    texts = [(longest + "x").encode(charset), b"1" * (LONGEST_TLV - 1), longest.encode(charset)]
    assert deliver_all(smsc, [payload(text, data_coding=coding) for text in texts]) == [
        smpp.ESME_RINVMSGLEN, smpp.ESME_RINVMSGLEN, smpp.ESME_ROK]
    assert only_posted(gateway, callbacks)["text"] == longest
    assert counted(gateway, "deliveries_refused_total", reason="unreadable") == 2


def test_a_clients_255_parts_make_one_message(gateway, smsc):
    text, parts = numbered_parts(152)
    assert set(submit_all(gateway.bind(), parts)) == {smpp.ESME_ROK}
    assert b"".join(each.payload for each in only_sent(gateway, smsc)) == text


def test_a_providers_255_parts_make_one_message(gateway, smsc, callbacks):
    text, parts = numbered_parts(152)
    assert set(deliver_all(smsc, parts)) == {smpp.ESME_ROK}
    assert only_posted(gateway, callbacks, MOST_PARTS)["text"] == text.decode()


def test_oversized_parts_that_need_over_255_together_fail_and_are_not_cut(gateway, smsc):
    client = gateway.bind()
    parts = [fields | {"registered_delivery": 1} for fields in numbered_parts(200)[1]]
    assert set(submit_all(client, parts)) == {smpp.ESME_ROK}
    assert {each.receipt["stat"] for each in client.wait_for_delivered(MOST_PARTS)} == {"UNDELIV"}
    assert smsc.messages == []


ADDRESSES = {"source": digits(20), "destination": digits(21)[1:]}
LONG_ADDRESSES = [{field: "1" * length} for length in (21, 70000) for field in ADDRESSES]
ADDRESS_REFUSALS = [smpp.ESME_RINVSRCADR, smpp.ESME_RINVDSTADR] * 2


def test_a_clients_addresses_may_have_20_characters(gateway, smsc):
    statuses = submit_all(gateway.bind(), [*LONG_ADDRESSES, ADDRESSES])
    assert statuses == [*ADDRESS_REFUSALS, smpp.ESME_ROK]
    [sent] = only_sent(gateway, smsc)
    assert {"source": sent.source, "destination": sent.destination} == ADDRESSES


def test_a_providers_addresses_may_have_20_characters(gateway, smsc, callbacks):
    assert deliver_all(smsc, [*LONG_ADDRESSES, ADDRESSES]) == [*ADDRESS_REFUSALS, smpp.ESME_ROK]
    posted = only_posted(gateway, callbacks)
    assert {"source": posted["from"], "destination": posted["to"]} == ADDRESSES


def assert_refuses_long_pdus(connect, command):
    """`connect` gives a bound link, and the list of what it receives."""
    just_over = smpp.encode(command, 9, smpp.Message(**filled_to(LONGEST_PDU + 1)).encode())
    far_over = smpp.HEADER.pack(64 * MIB, command, 0, 9) + bytes(64 * MIB - smpp.HEADER.size)
    for pdu in (just_over, far_over):
        link, received = connect()
        known = len(received)
        link.send_raw(pdu[:smpp.HEADER.size])
        answer = wait_until(lambda: received[known:], "an answer to the header alone")[0]
        assert answer == smpp.Pdu(smpp.GENERIC_NACK, smpp.ESME_RINVCMDLEN, 9, b"")
        link.send_raw(pdu[smpp.HEADER.size:])
        wait_until(lambda: link.closed, "the connection to close")


def test_a_clients_pdu_may_have_72_kib(gateway, smsc):
    def connect():
        client = gateway.bind()
        return client.link, client.pdus
    assert_refuses_long_pdus(connect, smpp.SUBMIT_SM)
    longest = filled_to(LONGEST_PDU)
    assert submit_all(gateway.bind(), [longest]) == [smpp.ESME_ROK]
    [sent] = only_sent(gateway, smsc)
    assert (sent.text, sent.tlvs) == ("hello", longest["tlvs"])


def test_a_providers_pdu_may_have_72_kib(gateway, smsc, callbacks):
    assert_refuses_long_pdus(lambda: (smsc.wait_bound()[0], smsc.pdus), smpp.DELIVER_SM)
    assert deliver_all(smsc, [filled_to(LONGEST_PDU)]) == [smpp.ESME_ROK]
    assert only_posted(gateway, callbacks)["text"] == "hello"
