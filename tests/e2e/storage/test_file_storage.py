"""The file backend against a disk that is slow, failing or damaged."""

import contextlib
import sqlite3
import stat
import uuid
from pathlib import Path

import pytest

from harness import BIN, smpp, wait_until
from harness.storage import storage_check, wait_until_sent
from harness.waiting import timed

STORE = "stage-store"


@pytest.fixture
def gateway(gateway):
    gateway.use_profile("file/file/file")
    return gateway


def start_traced_store(gateway, injection):
    """Returns the trace of writes and syncs. The database is made first, so they are commits."""
    gateway.start(STORE).stop()
    trace = gateway.sandbox.directory / "trace"
    gateway.wrappers[STORE] = ["strace", "-D", "-f", "-y", "-s", "70000", "-o", trace,
                               "-e", "trace=pwrite64,fdatasync,fsync",
                               "-e", f"inject=fdatasync,fsync:{injection}"]
    gateway.start(STORE, env={"ASAN_OPTIONS": "detect_leaks=0"})  # which a tracer would break
    del gateway.wrappers[STORE]
    return trace


@contextlib.contextmanager
def database(gateway):
    with contextlib.closing(sqlite3.connect(gateway.data / "sendium.db")) as connection:
        with connection:
            yield connection


def test_every_acknowledgement_waits_for_the_sync_of_its_message(gateway):
    trace = start_traced_store(gateway, "delay_exit=300ms")
    client = gateway.start("ingress").bind()
    part = bytes.fromhex("050003070201") + b"one-part"
    senders = {
        "by-http": lambda: gateway.sendsms(text="by-http").status == 202,
        "by-smpp": lambda: client.submit(short_message=b"by-smpp").status == smpp.ESME_ROK,
        "one-part": lambda: client.submit(short_message=part, esm_class=0x40).status == 0,
    }
    for text, send in senders.items():
        accepted, seconds = timed(send)
        assert accepted and seconds >= 0.3
        calls = [line for line in trace.read_text().splitlines() if "sendium.db-wal" in line]
        written = next(i for i, call in enumerate(calls) if "pwrite64(" in call and text in call)
        assert any("sync(" in call and "= 0" in call for call in calls[written:])


def test_a_message_that_was_refused_during_its_slow_sync_is_not_sent(gateway, smsc):
    start_traced_store(gateway, "delay_exit=6s:when=10")
    gateway.start("ingress")
    accepted = []
    while gateway.sendsms(text=f"m{len(accepted)}").status == 202:
        accepted.append(f"m{len(accepted)}")
    gateway.start("router", "dispatcher")

    gateway["ingress"].wait_for_log("had been refused: 1 were cancelled")
    wait_until_sent(gateway)
    assert smsc.texts() == dict.fromkeys(accepted, 1)


def test_a_failing_sync_refuses_and_the_store_recovers_by_itself(gateway, smsc):
    start_traced_store(gateway, "error=EIO:when=8..34")
    gateway.start("ingress")
    accepted = []
    for number in range(20):
        response, seconds = timed(lambda: gateway.sendsms(text=f"m{number}"))
        if response.status != 202:
            break
        accepted.append(f"m{number}")
    assert response.status == 503 and seconds < 5 and 0 < len(accepted) < 8
    assert "failed to sync" in storage_check(gateway)["data"]["reason"]
    assert gateway.metric(STORE, "sendium_sms_storage_errors_total", backend="file") > 0

    gateway.wait_ready(STORE, "ingress")
    gateway.send(text="after")
    gateway.kill(STORE)
    gateway.start(STORE, "router", "dispatcher")
    assert set(smsc.wait_for_texts([*accepted, "after"]).values()) == {1}


@pytest.mark.parametrize("routed", [False, True])
def test_a_damaged_record_is_quarantined_and_the_others_flow(gateway, smsc, routed):
    gateway.start(STORE, "ingress", *["router"] * routed)
    ids = [gateway.send(text=text) for text in ("first", "victim", "last")]
    wait_until(lambda: gateway.metric(STORE, "sendium_sms_stage_depth", stage="routed-work")
               == 3 * routed)
    gateway.stop()
    path = gateway.data / "sendium.db"
    path.write_bytes(path.read_bytes().replace(b"victim", b"viktim"))

    gateway.start()
    assert smsc.wait_for_texts(["first", "last"]) == {"first": 1, "last": 1}
    wait_until(lambda: gateway.metric(STORE, "sendium_sms_stage_depth") == 0)
    assert gateway.metric(STORE, "sendium_sms_quarantined_total") == 1
    assert gateway.metric(STORE, "sendium_sms_ended_total", ending="failed") == 1
    assert f"message {ids[1]} is damaged" in gateway.log(STORE) and gateway.is_ready(STORE)
    with database(gateway) as connection:
        assert connection.execute("SELECT id FROM quarantine").fetchall() == [
            (uuid.UUID(ids[1]).bytes,)]


@pytest.mark.parametrize("damage", {
    "emptied": lambda content: b"",
    "header": lambda content: b"\xff" * 100 + content[100:],
    "pages": lambda content: content[:4096] + b"\xa5" * (len(content) - 4096),
    "cut": lambda content: content[:len(content) // 2],
}.items(), ids=lambda item: item[0])
def test_a_damaged_file_turns_readiness_down_and_is_left_as_it_is(gateway, damage):
    gateway.start(STORE, "ingress").send()
    gateway.stop()
    path = gateway.data / "sendium.db"
    damaged = damage[1](path.read_bytes())
    path.write_bytes(damaged)

    gateway.start(STORE, "ingress", ready=False)
    check = storage_check(gateway)
    assert check["status"] == "DOWN" and "damaged" in check["data"]["reason"]
    if damage[0] == "pages":  # once, as a refusal takes 4 s
        assert gateway.sendsms().status == 503
    gateway.stop()
    assert path.read_bytes() == damaged


def test_a_newer_schema_is_refused(gateway):
    gateway.start(STORE).stop()
    with database(gateway) as connection:
        connection.execute("PRAGMA user_version = 999")
    assert gateway.spawn(STORE).wait() != 0
    assert "schema version 999" in gateway.log(STORE)


def test_a_second_owner_exits_and_the_files_are_private(gateway, smsc):
    gateway.start()
    second = gateway.sandbox.run(BIN / "sendium-stage-store", "-c", gateway.conf,
                                 env={"SENDIUM_STAGE_STORE_ADMIN_PORT": 0})
    assert second.returncode == 1 and "ownership" in second.stderr
    gateway.send(text="still-served")
    smsc.wait_for_texts(["still-served"])
    assert stat.S_IMODE(gateway.data.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in gateway.data.iterdir()} == {0o600}


def test_the_text_of_a_sent_message_does_not_stay_in_the_files(gateway, smsc):
    gateway.start().send(text="your-code-is-493817")
    smsc.wait_for(1)
    gateway.stop()
    for path in filter(Path.is_file, gateway.data.iterdir()):
        assert b"493817" not in path.read_bytes()


def test_the_time_of_storage_operations_is_measured(gateway):
    gateway.start(STORE, "ingress").send()
    for operation in "admit", "commit":
        assert gateway.metric(STORE, "sendium_sms_storage_operation_seconds_count",
                              operation=operation) >= 1
    assert gateway.metric(STORE, "sendium_sms_storage_operation_seconds_sum") > 0
