"""The file backend on a small disk, which messages or another program fill."""

import time

import pytest

from harness import HttpLoad, json_api, smpp, wait_until
from harness.small_disk import SmallDisk
from harness.storage import records, storage_check, wait_until_sent
from harness.waiting import timed
from harness.wall_clock import HOUR, WallClock

STORE = "stage-store"
OTHER_LOGIN = {"type": "HTTP", "systemId": "other", "password": "other-secret"}


@pytest.fixture
def gateway(gateway):
    gateway.use_profile("file/file/file")
    gateway.settings["sendium.storage.file.reserve"] = "8MiB"
    return gateway


def storage_errors(gateway):
    return gateway.metric(STORE, "sendium_sms_storage_errors_total")


def send_until_refused(gateway, **fields):
    """Returns how many were accepted."""
    accepted = 0
    while (answer := json_api.post(gateway, [json_api.message(**fields)] * 200)).status == 202:
        accepted += sum("id" in result for result in answer.json()["messages"])
    assert answer.status == 503
    return accepted


@pytest.mark.parametrize("reserve", ["0", "4MiB"])
@pytest.mark.threads
def test_a_full_disk_refuses_loses_nothing_and_recovers_with_room(gateway, smsc, reserve):
    gateway.settings["sendium.storage.file.reserve"] = reserve
    disk = SmallDisk(gateway, "32m")
    client = gateway.start().bind()
    load = HttpLoad(gateway, connections=8)
    load.wait_for_more(50)
    disk.fill()
    wait_until(lambda: load.refused, "a refusal")
    load.close()
    assert set(load.refused.values()) == {503}

    answer, seconds = timed(client.submit)
    assert answer.status in (smpp.ESME_RMSGQFUL, smpp.ESME_RSYSERR) and seconds < 5
    response, seconds = timed(gateway.sendsms)
    assert response.status == 503 and seconds < 5
    for service in STORE, "ingress":
        wait_until(lambda: "disk" in storage_check(gateway, service)["data"].get("reason", ""))
        assert not gateway.is_ready(service)
    assert storage_check(gateway)["data"]["pending"] == "file"

    disk.clear()
    gateway.wait_ready()
    gateway.send(text="after")
    assert set(smsc.wait_for_texts([*load.acknowledged, "after"]).values()) == {1}


def test_the_reserve_leaves_room_to_drain_and_admission_reopens(gateway, smsc):
    gateway.settings["sendium.storage.file.reserve"] = "24MiB"
    SmallDisk(gateway, "48m")
    gateway.start(STORE, "ingress", "router")
    load = HttpLoad(gateway, connections=64, parameters={"account": "x" * 60, "smsc": "y" * 60},
                    prefix="p" * 140)
    wait_until(lambda: load.refused, "the reserve", timeout=90)
    load.close()
    gateway.start("dispatcher")
    assert set(smsc.wait_for_texts(load.acknowledged, timeout=90).values()) == {1}
    gateway.wait_ready()
    gateway.send()
    assert gateway.metric(STORE, "sendium_sms_storage_errors_total") == 0


@pytest.mark.parametrize("url_size", [200, 1000, 2000])
def test_messages_that_fill_the_disk_have_room_to_expire(gateway, smsc, sandbox, url_size):
    smsc.close()
    gateway.credentials.append(OTHER_LOGIN)
    clock = WallClock(gateway)
    disk = SmallDisk(gateway, "40m")
    gateway.start(STORE, "ingress", "router")
    url = f"http://127.0.0.1:{sandbox.port()}/".ljust(url_size, "x")
    accepted = send_until_refused(gateway, callback_url=url, expires_at=clock.shows(HOUR))
    assert accepted > 1500
    assert gateway.sendsms(username="other", password="other-secret").status == 202

    clock.set(2 * HOUR)

    wait_until(lambda: records(gateway, "outbox") == accepted, "every message to expire", 60)
    assert records(gateway, "finished") == accepted
    assert storage_errors(gateway) == 0 and disk.free() > 2 << 20


def test_finished_statuses_give_way_to_new_messages(gateway, smsc):
    gateway.routes = ["refuse::default:"]
    gateway.set_instance("refuse", {"enable": True, "type": "reject"})
    SmallDisk(gateway, "28m")
    gateway.start()
    batch = [json_api.message(reference="r" * 250)] * 500
    for _ in range(100):
        results = json_api.accepted(json_api.post(gateway, batch))["messages"]
        assert all("id" in result for result in results)
        wait_until_sent(gateway)

    assert 5000 < records(gateway, "finished") < 40000
    assert gateway.is_ready(STORE) and storage_errors(gateway) == 0


def test_expiry_waits_while_another_program_has_the_last_of_the_disk(gateway, smsc, sandbox):
    smsc.close()
    clock = WallClock(gateway)
    disk = SmallDisk(gateway, "40m")
    gateway.start(STORE, "ingress", "router")
    accepted = send_until_refused(gateway, expires_at=clock.shows(HOUR),
                                  callback_url=f"http://127.0.0.1:{sandbox.port()}/{'x' * 200}")
    disk.fill(leaving=5 << 20)

    clock.set(2 * HOUR)
    wait_until(lambda: records(gateway, "outbox"), "messages to begin to expire")
    time.sleep(3)  # in which the rest would have filled the disk

    assert records(gateway, "outbox") < accepted and storage_errors(gateway) == 0
    disk.clear()
    wait_until(lambda: records(gateway, "outbox") == accepted, "every message to expire", 60)
