"""A status changes only on evidence: shared ids, long validities, late receipts and crashes."""

import json
import time

import pytest

from harness import json_api, smpp, wait_until
from harness.storage import FULLY_DURABLE

ALICE, BOB = "447700900123", "447700900456"
STORE = "stage-store"


def send(gateway, **fields):
    return json_api.accepted(json_api.post(gateway, json_api.message(**fields)))["id"]


def status_of(gateway, message_id):
    return json.loads(gateway.command("message", "show", message_id, "--json").stdout)["status"]


def wait_for_status(gateway, message_id, status):
    wait_until(lambda: status_of(gateway, message_id) == status, status)


def told(callbacks, count):
    return [(event["id"], event["status"])
            for event in (json.loads(call.body) for call in callbacks.wait_for(count))]


def from_now(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + seconds))


def give_id_900(message):
    message.id = "900"
    return smpp.ESME_ROK


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_two_recipients_with_one_id_each_get_their_own_outcome(durable, smsc, callbacks, profile):
    smsc.receipts, smsc.on_submit = None, give_id_900
    durable.start()
    alice, bob = (send(durable, to=to, callback_url=callbacks.url("/")) for to in (ALICE, BOB))
    wait_for_status(durable, bob, "submitted")
    submitted = {message.destination: message for message in smsc.wait_for(2)}

    smsc.send_receipt(submitted[ALICE], "DELIVRD")
    smsc.send_receipt(submitted[BOB], "UNDELIV")

    assert dict(told(callbacks, 2)) == {alice: "delivered", bob: "failed"}


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_thousands_with_one_id_each_get_their_own_outcome(durable, smsc, callbacks, profile):
    smsc.receipts, smsc.on_submit = None, give_id_900
    durable.start()
    for first in (0, 1000):
        json_api.accepted(json_api.post(durable, [
            json_api.message(to=f"447700{number:06}", reference=f"{number}",
                             callback_url=callbacks.url("/"))
            for number in range(first, first + 1000)]))
    chosen = smsc.wait_for(2000)[::-40]

    expected = {}
    for index, message in enumerate(chosen):
        stat, status = [("DELIVRD", "delivered"), ("UNDELIV", "failed")][index % 2]
        smsc.send_receipt(message, stat)
        expected[str(int(message.destination[-6:]))] = status

    events = [json.loads(call.body) for call in callbacks.wait_for(len(chosen))]
    assert {event["reference"]: event["status"] for event in events} == expected


def test_a_receipt_before_its_response_is_not_given_to_another_recipient(gateway, smsc, callbacks):
    def answer_only_alice(message):
        give_id_900(message)
        return smpp.ESME_ROK if message.destination == ALICE else smsc.HOLD
    smsc.receipts, smsc.on_submit = None, answer_only_alice
    gateway.start()
    alice = send(gateway, to=ALICE, callback_url=callbacks.url("/"))
    wait_for_status(gateway, alice, "submitted")
    bob = send(gateway, to=BOB, callback_url=callbacks.url("/"))

    smsc.send_receipt(smsc.wait_for(2)[1], "UNDELIV")
    smsc.release()

    assert told(callbacks, 1) == [(bob, "failed")]
    assert status_of(gateway, alice) == "submitted"


def test_a_receipt_is_awaited_for_the_validity_and_a_late_one_still_counts(gateway, smsc,
                                                                           callbacks):
    smsc.receipts = None
    gateway.settings["sendium.dlr.timeout"] = "1s"
    gateway.start()
    lasting = send(gateway, to=ALICE, expires_at=from_now(3600), callback_url=callbacks.url("/"))
    wait_for_status(gateway, lasting, "submitted")
    plain = send(gateway, to=BOB, callback_url=callbacks.url("/"))
    assert told(callbacks, 1) == [(plain, "unknown")]

    for message in smsc.wait_for(2):
        smsc.send_receipt(message)

    assert sorted(told(callbacks, 3)[1:]) == [(lasting, "delivered"), (plain, "delivered")]


@pytest.mark.parametrize("profile", FULLY_DURABLE + ["file/memory/memory"])
def test_cancel_is_refused_for_what_a_dispatcher_held_when_it_died_with_the_store(durable, smsc,
                                                                                  profile):
    smsc.on_submit = lambda message: smsc.HOLD
    durable.start()
    scheduled, sent = send(durable, send_at=from_now(3600)), send(durable)
    smsc.wait_for(1)

    # The store must not see the dispatcher go, and the next one must not take the message again.
    durable.kill(STORE)
    durable.kill("dispatcher")
    smsc.close()
    durable.start(STORE)
    durable.start("dispatcher", ready=False)

    def cancel(message_id):
        return durable.command("message", "cancel", message_id, "--yes")
    wait_until(lambda: cancel(scheduled).returncode == 0, "the dispatcher's report")
    assert cancel(sent).returncode == 1
    assert status_of(durable, sent) == "queued"
