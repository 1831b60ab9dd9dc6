"""The wall clock steps under the real services, while they run and between their runs."""

import json
from datetime import datetime

import pytest

from harness import json_api, request, wait_until
from harness.storage import FULLY_DURABLE, wait_for_depths
from harness.wall_clock import HOUR, MINUTE, WallClock


def status_of(gateway, message_id):
    return json.loads(gateway.command("message", "show", message_id, "--json").stdout)["status"]


def send(gateway, **fields):
    return json_api.accepted(json_api.post(gateway, json_api.message(**fields)))["id"]


def kannel_send(gateway, text, **times):
    target = "/cgi-bin" + gateway.sendsms_target(text=text, **times)
    response = request(gateway.http_port, target)
    assert response.status == 202, response.text
    return response.headers["X-Message-Id"]


@pytest.mark.parametrize("first, then", [(HOUR, 0), (0, HOUR)], ids=["back", "forward"])
def test_intervals_keep_their_length_across_a_step(gateway, smsc, first, then):
    clock = WallClock(gateway, first)
    gateway.start("stage-store", "ingress", "router")
    kannel_send(gateway, "code before", validity=5)
    deferred = [kannel_send(gateway, "deferred before", deferred=30)]

    clock.set(then)
    deferred.append(kannel_send(gateway, "deferred after", deferred=30))
    kannel_send(gateway, "code after", validity=5)
    gateway["stage-store"].wait_for_log("the wall clock has stepped")
    gateway.start("dispatcher")

    assert smsc.wait_for_texts(["code before", "code after"]).total() == 2
    wait_for_depths(gateway, 2, 0, 0)
    assert [status_of(gateway, message_id) for message_id in deferred] == ["scheduled"] * 2


@pytest.mark.parametrize("profile", FULLY_DURABLE)
@pytest.mark.parametrize("first, then", [(HOUR, 0), (0, HOUR)], ids=["back", "forward"])
def test_queued_messages_leave_after_a_restart_with_another_clock(durable, smsc, first, then):
    clock = WallClock(durable, first)
    durable.start("stage-store", "ingress", "router")
    kannel_send(durable, "routed", validity=5)
    wait_for_depths(durable, 1, 0, 1)
    durable.stop("router")
    kannel_send(durable, "selected", validity=5)
    kannel_send(durable, "deferred", deferred=30)
    durable.kill()

    clock.set(then)
    durable.start()

    assert smsc.wait_for_texts(["routed", "selected"]).total() == 2
    wait_for_depths(durable, 1, 0, 0)


def test_a_time_that_a_client_named_follows_the_clock(gateway, smsc):
    clock = WallClock(gateway)
    gateway.start()
    send(gateway, text="at its time", send_at=clock.shows(30 * MINUTE))
    later = send(gateway, text="later", send_at=clock.shows(2 * HOUR))

    clock.set(HOUR)

    assert smsc.wait_for_texts(["at its time"]).total() == 1
    assert status_of(gateway, later) == "scheduled"


def test_a_receipt_counts_although_the_clock_went_back_after_the_submit(gateway, smsc, callbacks):
    smsc.receipts = None
    clock = WallClock(gateway, HOUR)
    gateway.start()
    message_id = send(gateway, callback_url=callbacks.url("/"))
    wait_until(lambda: status_of(gateway, message_id) == "submitted", "the outcome")

    clock.set(0)
    smsc.send_receipt(smsc.messages[0])

    event = json.loads(callbacks.wait_for(1)[0].body)
    assert event["status"] == "delivered"
    late_by = datetime.fromisoformat(clock.shows()) - datetime.fromisoformat(event["occurred_at"])
    assert abs(late_by.total_seconds()) < MINUTE
