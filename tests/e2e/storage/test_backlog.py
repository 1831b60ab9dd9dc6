"""Many waiting messages: what they cost, whom they delay, and that they outlast a failure."""

import os
import re
import time
from pathlib import Path

import pytest

from harness import SERVICES, HttpLoad, smpp, wait_until
from harness.storage import depths, records, wait_for_depths, wait_until_sent

STORE = "stage-store"

# A sanitizer keeps freed memory, which would hide whether the product does.
LEAN = {"ASAN_OPTIONS":
        "quarantine_size_mb=1:malloc_context_size=0:detect_stack_use_after_return=0"}


@pytest.fixture
def gateway(gateway):
    return gateway.use_profile("file/file/file")


def queue(gateway, count, **options):
    load = HttpLoad(gateway, count, **options).wait()
    assert len(load.acknowledged) == count, str(load)
    return list(load.acknowledged)


def process_file(gateway, service, name):
    return Path(f"/proc/{gateway[service].pid}/{name}").read_text()


def memory(gateway):
    """What all the services have allocated, without the files that they map."""
    return sum(int(re.search(r"RssAnon:\s*(\d+)", process_file(gateway, service, "status"))[1])
               for service in SERVICES) * 1024


def cpu_seconds(gateway):
    stats = [process_file(gateway, service, "stat").rpartition(")")[2].split()
             for service in SERVICES]
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def cut_a_frame(log):
    with log.open("r+b") as file:
        file.truncate(log.stat().st_size - 1000)


def garble_a_frame(log):
    with log.open("r+b") as file:
        file.seek(-1000, os.SEEK_END)
        file.write(b"\xa5" * 1000)


@pytest.mark.parametrize("tear", [None, cut_a_frame, garble_a_frame])
def test_what_was_acknowledged_is_sent_after_a_kill_and_a_torn_last_record(gateway, smsc, tear):
    smsc.close()
    texts = queue(gateway.start(), 1000)
    wait_for_depths(gateway, 1000, 0, 1000)
    # The log starts afresh, so it ends with the last admission, which stands for an unsynced one.
    gateway.stop()
    gateway.start(STORE, "ingress")
    texts += queue(gateway, 20, prefix="late")
    gateway.send(text="torn")
    gateway.kill()
    if tear:
        tear(*gateway.data.glob("*-wal"))

    smsc.start()
    wait_until_sent(gateway.start())
    assert smsc.texts() == dict.fromkeys(texts if tear else [*texts, "torn"], 1)


def test_a_backlog_stays_on_disk_and_a_restart_does_not_read_it(gateway, smsc):
    count, text = 6000, "x" * 12000
    smsc.close()
    gateway.env |= LEAN
    gateway.start()
    empty = memory(gateway)
    queue(gateway, count, prefix=text, connections=8)
    wait_for_depths(gateway, count, 0, count)
    grown = memory(gateway) - empty
    queue(gateway, count, prefix=text, connections=8)
    wait_for_depths(gateway, 2 * count, 0, 2 * count)
    assert memory(gateway) - empty - grown < count * len(text) / 4

    gateway.stop()
    gateway.start()
    gateway.send(text="urgent", priority=3)
    read = int(re.search(r"rchar: (\d+)", process_file(gateway, STORE, "io"))[1])
    assert read < count * len(text) / 4
    smsc.on_submit = lambda _: smsc.HOLD
    smsc.start()
    assert "urgent" in smsc.wait_for_texts(["urgent"])


def test_receipts_that_never_come_and_those_of_nothing_expire(gateway, smsc):
    smsc.receipts = None
    gateway.settings |= {"sendium.dlr.timeout": "2s", "sendium.dlr.unmatched-timeout": "2s"}
    client = gateway.start().bind()
    for _ in range(50):
        client.send_submit(registered_delivery=1)
    stray = smsc.wait_for(50)[0]
    wait_until(lambda: records(gateway, "awaited"), "receipts to be awaited")
    for stray.id in range(50):
        assert smsc.send_receipt(stray).status == smpp.ESME_ROK
    assert records(gateway, "unmatched") > 0

    assert all("stat:UNKNOWN" in receipt.text for receipt in client.wait_for_delivered(50))
    wait_until(lambda: records(gateway, "awaited") == records(gateway, "unmatched") == 0,
               "the records to expire")


def test_at_the_limit_new_work_is_refused_and_the_old_drains(gateway, smsc):
    smsc.close()
    gateway.settings["sendium.sms.pending.capacity"] = 200
    load = HttpLoad(gateway.start(), 300).wait()
    assert len(load.acknowledged) == 180 and set(load.refused.values()) == {503}
    assert gateway.bind().submit("of another login").status == smpp.ESME_ROK
    smsc.start()
    texts = [*load.acknowledged, "of another login"]
    assert smsc.wait_for_texts(texts) == dict.fromkeys(texts, 1)
    wait_until(lambda: gateway.sendsms().status == 202, "admission to reopen")


def test_a_dead_link_and_scheduled_work_hold_up_nothing_and_cost_no_cpu(gateway, smsc, new_smsc):
    smsc.close()
    live = new_smsc()
    gateway.add_provider("live", live)
    gateway.set_instance("upstream", {"reconnect.interval.millis": 5000})
    gateway.set_instance("both", {"enable": True, "type": "pool", "members": "upstream:1000,live"})
    gateway.routes = ["live:from:equals:Live", "both:from:equals:Pool", "upstream::default:"]
    gateway.settings["sendium.sms.router-queue.capacity"] = 50
    queue(gateway.start(), 3000)
    queue(gateway, 100, parameters={"from": "Live", "deferred": 24 * 60}, prefix="tomorrow")
    wait_for_depths(gateway, 3100, 0, 3000)
    wait_until(lambda: gateway.metric("router", "sendium_router_provider_bound", provider="live"),
               "the router to see the live link")

    for sender in ("Live", "Pool"):
        gateway.send({"from": sender}, text=sender)

    assert live.wait_for_texts(["Live", "Pool"], timeout=5) == {"Live": 1, "Pool": 1}
    before = cpu_seconds(gateway)
    time.sleep(1)
    assert cpu_seconds(gateway) - before < 0.15
    assert gateway.metric("router", "sendium_router_decisions_total") == 3002


def test_what_expires_behind_a_dead_link_gets_a_final_receipt(gateway, smsc, callbacks):
    smsc.close()
    gateway.settings["sendium.sms.max-age"] = "1s"
    sent = gateway.start().send({"dlr-url": callbacks.url()})
    assert callbacks.wait_for(1)[0].query == {"id": sent, "status": "2"}
    wait_until_sent(gateway)


def test_a_login_code_overtakes_a_campaign(gateway, smsc):
    pace = 50
    gateway.set_instance("upstream", {"tps": pace})
    queue(gateway.start(), 3000)
    smsc.wait_for(10)

    gateway.send(text="code", priority=3)
    sent_before = len(smsc.messages)

    smsc.wait_for_texts(["code"])
    assert [message.text for message in smsc.messages].index("code") - sent_before <= pace


def test_a_stall_shows_as_age_and_sending_resumes_after_the_database_restarts(
        gateway, smsc, own_postgres):
    smsc.close()
    gateway.use_profile("postgresql/postgresql/postgresql", own_postgres).start()
    texts = queue(gateway, 100)
    own_postgres.server.stop()
    wait_until(lambda: not gateway.is_ready("ingress"), "readiness to fail")
    assert gateway.sendsms().status == 503
    own_postgres.server.start()
    gateway.wait_ready()

    def age():
        return gateway.metric(STORE, "sendium_sms_oldest_age_seconds", stage="pending")
    wait_until(lambda: age() >= 1 and depths(gateway)[0] == 100, "the stall to show")
    smsc.start()
    assert smsc.wait_for_texts(texts) == dict.fromkeys(texts, 1)
    wait_until(lambda: age() == 0, "the age to fall")
