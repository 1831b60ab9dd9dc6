"""A long message that must wait with some of its parts accepted."""

import pytest

from harness import smpp, wait_until
from harness.dispatch import (
    DELIVERED, FAILED, THREE_PARTS, send_tracked, statuses, wait_counted, wait_drained)
from harness.trouble import BAD_NUMBER, Troubled, batch, start_with_queue

LONG = {"short_message": b"", "tlvs": {smpp.TLV_MESSAGE_PAYLOAD: THREE_PARTS.encode()}}


def last_part_gets(status):
    return lambda part: status if part.text[0] == "c" else smpp.ESME_ROK


def begin(gateway, smsc, callbacks):
    """Leaves a message in the store with two of its three parts accepted."""
    gateway.set_instance("upstream", {"retry.first": "300ms", "retry.longest": "300ms"})
    provider = Troubled(smsc, last_part_gets(smpp.ESME_RX_T_APPN))
    message_id = send_tracked(gateway.start(), callbacks, text=THREE_PARTS)
    wait_until(lambda: len(provider.sent("c")) >= 2, "the last part to come back from the store")
    return provider, message_id


@pytest.mark.parametrize("status", [smpp.ESME_RX_T_APPN, smpp.ESME_RTHROTTLED])
@pytest.mark.parametrize("fields", [{}, {"destination": BAD_NUMBER}], ids=["many", "one recipient"])
def test_any_number_of_them_leave_the_link_to_the_others(gateway, smsc, status, fields):
    provider = Troubled(smsc, last_part_gets(status))
    start_with_queue(gateway, batch("long", 600, **LONG, **fields) + batch("good", 500, **fields))
    assert provider.wait_taken("good", 500) < 8
    provider.answer = lambda _: smpp.ESME_ROK
    wait_counted(gateway, 1100, "outcomes_total", outcome="submitted")
    assert [len(provider.taken(letter)) for letter in "abc"] == [600] * 3


@pytest.mark.parametrize("profile", ["file/file/file", "postgresql/postgresql/postgresql"])
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_with_other_settings_sends_only_the_missing_part_and_it_matches(
        durable, smsc, callbacks, profile, end):
    provider, message_id = begin(durable, smsc, callbacks)
    getattr(durable, end)()
    provider.answer = lambda _: smpp.ESME_ROK
    durable.set_instance("upstream", {"ccat.method": "SAR"})
    durable.start()
    assert statuses(callbacks, 1) == {message_id: DELIVERED}
    assert "".join(part.text for part in smsc.messages) == THREE_PARTS
    assert [part.udh for part in smsc.messages] == [
        smsc.messages[0].udh[:-1] + bytes([number]) for number in (1, 2, 3)]


def test_the_receipt_of_an_earlier_part_counts(gateway, smsc, callbacks):
    smsc.receipts = None
    provider, message_id = begin(gateway, smsc, callbacks)
    provider.answer = lambda _: smpp.ESME_ROK
    wait_drained(gateway)
    first, second, third = smsc.messages
    smsc.send_receipt(third)
    smsc.send_receipt(second)
    smsc.send_receipt(first, "UNDELIV")
    assert statuses(callbacks, 1) == {message_id: FAILED}


def test_a_pause_holds_it_and_a_purge_ends_it(gateway, smsc, callbacks):
    provider, message_id = begin(gateway, smsc, callbacks)
    assert gateway.command("provider", "pause", "upstream").returncode == 0
    wait_until(lambda: "purged 1 message" in gateway.command(
        "queue", "purge", "upstream", "--yes").stdout, "the purge to take it")
    wait_drained(gateway)
    assert statuses(callbacks, 1) == {message_id: FAILED} and len(provider.accepted) == 2
