"""No change of settings strands work, and `sendium drain` and `store abandon` are ways out."""

import json
import shutil
import signal

import pytest

from harness import BIN, request, smpp, wait_until
from harness.storage import (
    FULLY_DURABLE, expect_each_once, leave_messages, leave_one_of_each, records, recovery_summary,
    refusal, store)

FILES, POSTGRESQL = FULLY_DURABLE
MEMORY = "memory/memory/memory"
URL, SCHEMA = "sendium.storage.postgresql.url", "sendium.storage.postgresql.schema"
both_engines = pytest.mark.parametrize("profile", FULLY_DURABLE)


@both_engines
def test_every_change_is_refused_while_work_is_outstanding(gateway, postgres, smsc, profile):
    texts = leave_messages(gateway.use_profile(profile, postgres))
    gateway.kill()
    engine = profile.split("/")[0]
    changes = [(MEMORY, None), (f"{engine}/memory/{engine}", None),
               (POSTGRESQL, None) if profile == FILES else (FILES, "postgresql"),
               (FILES, "postgresql") if profile == FILES else (FILES, None)]
    for changed, dlr in changes:
        said = refusal(gateway.use_profile(changed, postgres, dlr))
        for expected in ("3 unfinished messages", "sendium drain", "sendium store abandon",
                         f"sendium store migrate --from {profile}"):
            assert expected in said
    expect_each_once(gateway.use_profile(profile, postgres), smsc, texts)


@both_engines
def test_the_ledger_speaks_for_a_store_without_a_marker(durable, profile):
    leave_messages(durable)
    durable.stop()
    (durable.data / "storage.marker").unlink()
    durable.settings["sendium.sms.routed-work.backend"] = "memory"
    assert f"The old settings are {profile}" in refusal(durable)


def test_receipts_in_postgresql_hold_a_memory_profile(gateway, postgres, smsc, callbacks):
    leave_one_of_each(gateway.use_profile(MEMORY, postgres, "postgresql"), smsc, callbacks)
    gateway.stop()
    gateway.settings |= {"sendium.dlr.backend": None, URL: None}
    assert "0 unfinished messages, 1 awaited receipts and 1 unsettled" in refusal(gateway)


def test_another_schema_is_refused_but_another_address_of_the_same_is_not(gateway, postgres, smsc):
    gateway.use_profile(POSTGRESQL, postgres)
    gateway.settings[URL] = postgres.url.replace("@", f":{postgres.password}@")
    texts = leave_messages(gateway)
    gateway.kill()
    gateway.settings[SCHEMA] = f"{postgres.name}_other"
    said = refusal(gateway)
    assert "3 unfinished messages" in said and f"schema {postgres.name} at" in said
    assert postgres.password not in said + (gateway.data / "storage.marker").read_text()
    assert postgres.sql(f"SELECT to_regnamespace('{postgres.name}_other')") == ""

    gateway.use_profile(POSTGRESQL, postgres)
    gateway.settings[URL] = postgres.url.replace("127.0.0.1", "localhost")
    expect_each_once(gateway, smsc, texts)


@pytest.mark.parametrize("ending, count, expected", [
    ("stop", 2, "strand work: 2 unfinished messages"), ("kill", 0, "did not stop cleanly")])
def test_the_marker_speaks_for_a_database_that_is_no_longer_configured(
        gateway, postgres, ending, count, expected):
    leave_messages(gateway.use_profile(POSTGRESQL, postgres), count)
    getattr(gateway, ending)()
    gateway.use_profile(FILES).settings[URL] = None
    assert expected in refusal(gateway)

    report = store(gateway, "abandon", "--yes")
    assert (report["messages"], report["exact"]) == (count, ending == "stop")
    gateway.start("stage-store")


def test_the_guard_waits_for_a_database_that_is_down(gateway, own_postgres):
    leave_messages(gateway.use_profile(POSTGRESQL, own_postgres))
    gateway.stop()
    shutil.rmtree(gateway.data)
    own_postgres.server.stop()
    gateway.use_profile("postgresql/memory/memory", own_postgres)
    gateway.start("stage-store", ready=False)
    assert gateway.readiness("stage-store").status == 503

    own_postgres.server.start()
    assert gateway["stage-store"].wait() == 2
    assert "3 unfinished messages" in gateway.log("stage-store")


@both_engines
def test_a_database_that_has_vanished_is_not_created_anew(gateway, postgres, profile):
    def exists():
        return ((gateway.data / "sendium.db").exists()
                or postgres.sql(f"SELECT to_regnamespace('{postgres.name}')") != "")
    leave_messages(gateway.use_profile(profile, postgres))
    gateway.stop()
    (gateway.data / "sendium.db").unlink(missing_ok=True)
    postgres.sql(f"DROP SCHEMA IF EXISTS {postgres.name} CASCADE")

    gateway.start("stage-store", ready=False)
    readiness = gateway.readiness("stage-store")
    assert readiness.status == 503 and "has vanished" in readiness.text
    gateway.stop()
    assert not exists()

    assert store(gateway, "abandon", "--yes")["messages"] == 3
    assert recovery_summary(gateway.start("stage-store"))["pending"] == 0 and exists()


@both_engines
def test_abandon_says_what_it_gives_up_and_needs_yes(durable, smsc, callbacks, profile):
    leave_one_of_each(durable, smsc, callbacks)
    assert "ownership" in durable.command("store", "abandon", "--yes").stderr
    durable.stop()
    durable.use_profile(MEMORY).write()
    result = durable.command("store", "abandon")
    assert result.returncode == 2
    assert "1 unfinished messages, 1 awaited receipts and 1 unsettled" in result.stderr
    refusal(durable)

    assert store(durable, "abandon", "--yes") == {
        "messages": 1, "awaited_receipts": 1, "outbox": 1, "exact": True}
    durable.start("stage-store").stop()
    [left] = store(durable.use_profile(profile), "verify")["stores"]
    assert (left["messages"], left["statuses"], left["outbox"]) == (0, 1, 0)


def start_drain(gateway):
    drain = gateway.sandbox.spawn("drain", [BIN / "sendium", "drain", "-c", gateway.conf])
    drain.wait_for_log("waiting for")
    return drain


@both_engines
@pytest.mark.threads
def test_after_a_drain_the_profile_may_change(durable, smsc, callbacks):
    leave_one_of_each(durable, smsc, callbacks)
    drain = start_drain(durable)
    assert "1 messages, 1 receipts and 1 outbox items; upstream is paused" in drain.log()
    assert durable.sendsms().status == 503

    durable.command("provider", "resume", "upstream")
    callbacks.status = 200
    drain.wait_for_log("0 messages, 1 receipts and 0 outbox")
    smsc.send_receipt(smsc.messages[0])
    assert drain.wait() == 0
    assert records(durable, "outbox") == 0 and durable.sendsms().status == 503

    durable.stop()
    durable.use_profile(MEMORY).settings[URL] = None
    durable.start("stage-store")


def test_an_ingress_is_connected_during_a_drain_so_that_clients_can_end_it(gateway):
    def contact():
        return request(gateway.admin_ports["ingress"], "/q/health/connected")

    gateway.start("ingress", ready=False)
    assert contact().status == 503 and "the stage-store is unreachable" in contact().text
    gateway.start("stage-store", "router", "dispatcher").wait_ready("ingress")
    gateway.bind(smpp.BIND_TRANSMITTER).submit(registered_delivery=1)
    drain = start_drain(gateway)
    drain.wait_for_log("0 messages, 0 receipts and 1 outbox")
    wait_until(lambda: gateway.readiness("ingress").status == 503, "admission to close")

    assert contact().status == 200
    gateway.bind(smpp.BIND_RECEIVER).wait_for_delivered(1)
    assert drain.wait() == 0
    gateway.kill("stage-store")
    wait_until(lambda: contact().status == 503, "the loss of the store")


def test_a_drain_that_is_given_up_admits_again(gateway):
    leave_messages(gateway)
    drain = start_drain(gateway)
    drain.signal(signal.SIGINT)
    assert drain.wait() == 1 and "admission is open again" in drain.log()
    gateway.wait_ready("ingress")
    gateway.send()

    result = gateway.command("drain", "--timeout", "1", "--json")
    assert (result.returncode, json.loads(result.stdout)) == (1, {"drained": False})
    assert gateway.is_ready("stage-store")

    start_drain(gateway).kill()
    assert not gateway.is_ready("stage-store")
    assert gateway.command("drain", "--cancel").returncode == 0
    assert gateway.is_ready("stage-store")


def test_a_drain_closes_a_store_that_restarts(gateway):
    leave_messages(gateway.use_profile(FILES))
    drain = start_drain(gateway)
    gateway.restart("stage-store", ready=False)
    wait_until(lambda: "draining" in gateway.readiness("stage-store").text, "admission to close")
    gateway.start("router", "dispatcher", ready=False)
    assert drain.wait() == 0


def test_only_a_known_provider_can_be_paused(gateway):
    gateway.start("stage-store")
    result = gateway.command("provider", "pause", "upstrem")
    assert result.returncode == 1 and "no provider named upstrem" in result.stderr
    assert gateway.command("provider", "halt", "upstream").returncode == 2
    assert gateway.command("provider", "pause").returncode == 2
