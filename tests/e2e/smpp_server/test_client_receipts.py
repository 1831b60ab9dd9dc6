"""Which receipts an SMPP client gets, and that they wait for it."""

import pytest

from harness import smpp
from harness.smpp_peers import accepted, receipts


@pytest.mark.parametrize("asked, final, told", [
    (1, "DELIVRD", True), (1, "UNDELIV", True), (2, "DELIVRD", False), (2, "UNDELIV", True),
])
def test_a_client_gets_only_the_receipt_that_it_asked_for(gateway, smsc, asked, final, told):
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


def test_a_client_that_asks_for_interim_states_gets_them(gateway, smsc):
    smsc.receipts = None
    client = gateway.start().bind()
    given = accepted(client, registered_delivery=0x11)
    [submitted] = smsc.wait_for(1)
    for stat in ("ENROUTE", "DELIVRD"):
        smsc.send_receipt(submitted, stat)
    assert receipts(client, 2) == [(given, "ENROUTE"), (given, "DELIVRD")]
    assert [message.esm_class for message in client.delivered] == [0x20, smpp.ESM_RECEIPT]


def test_receipts_outlive_a_restart_and_a_dropped_bind(gateway, smsc):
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


def test_a_client_gets_a_receipt_for_each_of_its_parts(gateway):
    client = gateway.start().bind()
    ids = [client.submit(f"\5\0\3\7\3{number:c}part", esm_class=smpp.ESM_UDHI,
                         registered_delivery=1).message_id for number in (1, 2, 3)]
    assert sorted(told.receipt["id"] for told in client.wait_for_delivered(3)) == sorted(ids)
