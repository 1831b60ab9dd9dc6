"""What a durable store remembers when it is killed: order, times, open groups and outcomes."""

import time
from collections import Counter

import pytest

from harness import HttpLoad, smpp, wait_until
from harness.storage import FULLY_DURABLE, wait_for_depths, wait_until_sent, wait_until_settled

pytestmark = pytest.mark.parametrize("profile", FULLY_DURABLE)

DELAY = 2
AFTER_THE_DELAY = f"0000000000{DELAY:02}000R"


def crash_and_restart(gateway, *services):
    gateway.kill()
    gateway.start(*services)


def accepted(response):
    assert response.status == smpp.ESME_ROK
    return response.message_id


def record_arrivals(smsc):
    """Returns a dictionary that gains the time at which each text first arrives."""
    arrivals = {}

    def note(message):
        arrivals.setdefault(message.text, time.time())
        return smpp.ESME_ROK
    smsc.on_submit = note
    return arrivals


def receipts(client, count):
    return {message.receipt["id"]: message.receipt["stat"]
            for message in client.wait_for_delivered(count)}


@pytest.mark.threads
def test_killing_only_the_store_under_load_repeats_no_message_and_loses_no_receipt(
        durable, smsc, callbacks):
    durable.start()
    load = HttpLoad(durable, connections=16, parameters={"dlr-url": callbacks.url()})

    for _ in range(8):
        smsc.wait_for(len(smsc.messages) + 150)
        load.wait_for_more(50)
        durable.kill("stage-store")
        durable.start("stage-store")
    load.close()

    wait_until_settled(durable)
    arrived = smsc.texts()
    assert set(load.acknowledged) <= set(arrived) <= {*load.acknowledged, *load.refused}
    assert set(arrived.values()) == {1}
    delivered = {call.query["id"] for call in callbacks.requests if call.query["status"] == "1"}
    assert set(load.acknowledged.values()) <= delivered


def test_selection_takes_the_most_urgent_and_then_the_oldest(durable, smsc, new_smsc):
    first_three = new_smsc()
    durable.add_provider("first", first_three)
    durable.routes.insert(0, "first:queueSize:<:3")
    durable.settings["sendium.sms.router-queue.capacity"] = 1
    durable.start("ingress", "stage-store")
    for text in ("0-selected", "0", "2", "3-oldest", "1", "3-older", "3-newest"):
        durable.send(text=text, priority=text[0])

    crash_and_restart(durable, "router", "stage-store")
    wait_for_depths(durable, 7, 0, 7)
    wait_until_sent(durable.start("dispatcher"))

    assert set(first_three.texts()) == {"0-selected", "3-oldest", "3-older"}
    assert set(smsc.texts()) == {"3-newest", "2", "1", "0"}


def test_a_destination_sends_the_most_urgent_and_then_the_oldest(durable, smsc):
    texts = [f"{priority}-{number}" for number in range(5) for priority in (1, 3, 0, 2)]
    durable.set_instance("upstream", {"windowSize": 1})
    durable.start("ingress", "router", "stage-store")
    for text in texts:
        durable.send(text=text, priority=text[0])
    wait_for_depths(durable, 20, 0, 20)

    crash_and_restart(durable, "dispatcher", "stage-store")

    by_urgency = sorted(texts, key=lambda text: -int(text[0]))
    assert [message.text for message in smsc.wait_for(20)] == by_urgency


def test_a_deferred_message_waits_for_its_time_and_holds_up_no_other(durable, smsc):
    arrivals = record_arrivals(smsc)
    client = durable.start("ingress", "router", "stage-store").bind()
    began = time.time()
    durable.send(text="tomorrow", priority=3, deferred=24 * 60)
    accepted(client.submit("soon", priority=3, schedule=AFTER_THE_DELAY))
    durable.send(text="now", priority=0)

    crash_and_restart(durable)

    smsc.wait_for_texts(["now", "soon"])
    wait_for_depths(durable, 1, 0, 0)
    assert smsc.texts() == {"now": 1, "soon": 1}
    assert arrivals["soon"] - began > DELAY - 0.01


def test_what_expires_during_an_outage_is_reported_and_not_sent_from_any_stage(durable, smsc):
    durable.settings["sendium.sms.router-queue.capacity"] = 1
    client = durable.start("ingress", "router", "stage-store").bind()

    def submit(validity):
        return accepted(client.submit(validity, validity=validity, registered_delivery=1))
    routed = submit(AFTER_THE_DELAY)
    wait_for_depths(durable, 1, 0, 1)
    durable.kill("router")
    selected, waiting = submit(AFTER_THE_DELAY), submit(AFTER_THE_DELAY)
    valid = submit("000001000000000R")
    expired_at = time.time() + DELAY
    durable.kill()
    client.close()

    wait_until(lambda: time.time() > expired_at, "the validity to end")
    durable.start()

    assert receipts(durable.bind(), 4) == {
        routed: "EXPIRED", selected: "EXPIRED", waiting: "EXPIRED", valid: "DELIVRD"}
    assert smsc.texts() == {"000001000000000R": 1}


def header(number):
    return bytes([5, 0, 3, 42, 3, number])


def submit_part(client, number, text):
    return accepted(client.submit(esm_class=smpp.ESM_UDHI, registered_delivery=1,
                                  short_message=header(number) + text.encode()))


def test_an_open_group_knows_its_parts_again_and_goes_out_whole(durable, smsc):
    client = durable.start("ingress", "stage-store").bind()
    ids = [submit_part(client, 3, "three"), submit_part(client, 1, "one ")]

    crash_and_restart(durable, "ingress", "stage-store")
    client = durable.bind()
    assert submit_part(client, 1, "one ") == ids[1]
    ids.append(submit_part(client, 2, "two "))
    wait_for_depths(durable, 1, 1, 0)
    crash_and_restart(durable)

    assert receipts(durable.bind(), 3) == dict.fromkeys(ids, "DELIVRD")
    assert "".join(message.text for message in smsc.messages) == "one two three"


def test_a_part_with_other_bytes_releases_the_stored_group_and_starts_another(durable, smsc):
    durable.set_instance("smpp", {"reassembling.timeoutMillis": 3_600_000})
    old = submit_part(durable.start("ingress", "stage-store").bind(), 1, "old")

    crash_and_restart(durable)
    client = durable.bind()
    assert submit_part(client, 1, "new ") != old
    [released] = smsc.wait_for(1)
    submit_part(client, 2, "and ")
    submit_part(client, 3, "whole")

    wait_until_sent(durable)
    assert (released.udh, released.text) == (header(1), "old")
    assert "".join(message.text for message in smsc.messages[1:]) == "new and whole"


def test_a_restart_neither_loses_nor_extends_the_deadline_of_a_group(durable, smsc):
    arrivals = record_arrivals(smsc)
    durable.set_instance("smpp", {"reassembling.timeoutMillis": DELAY * 1000})
    client = durable.start("ingress", "stage-store").bind()
    began = time.time()
    ids = [submit_part(client, 1, "one"), submit_part(client, 3, "three")]

    durable.set_instance("smpp", {"reassembling.timeoutMillis": 3_600_000})
    crash_and_restart(durable)

    assert receipts(durable.bind(), 2) == dict.fromkeys(ids, "DELIVRD")
    assert Counter(message.user_data for message in smsc.messages) == {
        header(1) + b"one": 1, header(3) + b"three": 1}
    assert min(arrivals.values()) - began > DELAY - 0.01
