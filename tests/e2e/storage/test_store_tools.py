"""sendium store migrate, backup, restore and verify."""

import contextlib
import json
import signal
import sqlite3
import stat

import pytest

from harness import HttpLoad, smpp, wait_until
from harness.storage import (
    FULLY_DURABLE, expect_each_once, leave_messages, leave_one_of_each, records, recovery_summary,
    refusal, store, wait_for_depths, wait_until_settled)

FILES, POSTGRESQL = FULLY_DURABLE
SCHEMA = "sendium.storage.postgresql.schema"
KINDS = ("messages", "statuses", "unmatched_receipts", "outbox")


def part(number):
    return {"esm_class": smpp.ESM_UDHI, "short_message": bytes([5, 0, 3, 7, 2, number]) + b"half"}


def census(gateway):
    """What the configured stores hold, which must be sound."""
    stores = store(gateway, "verify")["stores"]
    return [sum(each[kind] for each in stores) for kind in KINDS]


def file_sql(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize("old, old_dlr, new, new_dlr, schema", [
    (FILES, None, POSTGRESQL, None, ""),
    (POSTGRESQL, None, "file/memory/file", None, ""),
    (FILES, None, "file/memory/memory", None, ""),
    ("postgresql/memory/memory", None, POSTGRESQL, None, ""),
    (POSTGRESQL, None, "postgresql/postgresql/memory", None, "_new"),
    (FILES, None, FILES, "postgresql", ""),
    ("file/file/memory", "postgresql", FILES, None, ""),
])
def test_a_migration_carries_everything(
        gateway, postgres, smsc, callbacks, old, old_dlr, new, new_dlr, schema):
    ids = leave_one_of_each(gateway.use_profile(old, postgres, old_dlr), smsc, callbacks)
    gateway.stop("router")
    gateway.send(text="selected")
    first_part = gateway.bind().submit(**part(1)).message_id
    gateway.stop()
    assert census(gateway) == [3, 2, 1, 1]
    old_settings = dict(gateway.settings)

    gateway.use_profile(new, postgres, new_dlr).settings[SCHEMA] += schema
    store(gateway, "migrate", "--from", old)
    assert census(gateway) == [3, 2, 1, 1]
    new_settings, gateway.settings = gateway.settings, old_settings
    refusal(gateway)
    gateway.settings = new_settings

    callbacks.requests.clear()
    callbacks.status = 200
    gateway.start()
    kept = old.endswith(("/file", "/postgresql")) and not new.endswith("/memory")
    assert recovery_summary(gateway)["routed-work"] == kept
    client = gateway.bind()
    assert client.submit(**part(1)).message_id == first_part
    client.submit(**part(2))
    smsc.send_receipt(smsc.messages[0])
    wait_for_depths(gateway, 3, 0, 3)
    assert len(smsc.messages) == 2, "the pause was lost"

    gateway.command("provider", "resume", "upstream")
    wait_until_settled(gateway)
    assert "".join(sorted(message.text for message in smsc.messages)) == (
        "awaitedhalfhalfroutedselectedtold")
    assert {request.query["id"] for request in callbacks.requests} == {ids["awaited"], ids["told"]}


@pytest.mark.parametrize("old, new", [(FILES, POSTGRESQL), (POSTGRESQL, FILES)])
def test_a_killed_migration_blocks_both_stores_and_resumes(
        gateway, postgres, smsc, callbacks, old, new):
    leave_one_of_each(gateway.use_profile(old, postgres), smsc, callbacks)
    gateway.sandbox.own(HttpLoad(gateway, count=1200)).wait()
    gateway.stop()

    for point in ("moving messages", "moving awaited statuses", "moving unmatched receipts",
                  "moving the outbox", "finishing the migration"):
        gateway.use_profile(new, postgres).write()
        result = gateway.command("store", "migrate", "--from", old,
                                 env={"SENDIUM_FAILURE_POINT": point})
        assert result.returncode == -signal.SIGKILL, result.stderr
        for profile in (old, new):
            assert "migration was interrupted" in refusal(gateway.use_profile(profile, postgres))
        if point == "moving awaited statuses":
            assert "moving messages: 1201" in result.stderr

    gateway.use_profile(old, postgres).write()
    assert "first finish" in gateway.command("store", "migrate", "--from", old).stderr
    store(gateway.use_profile(new, postgres), "migrate", "--from", old)
    assert census(gateway) == [1201, 2, 1, 1]
    assert census(gateway.use_profile(old, postgres)) == [0, 0, 0, 0]
    gateway.use_profile(new, postgres).start()
    gateway.command("provider", "resume", "upstream")
    wait_for_depths(gateway, 0, 0, 0)
    assert len(smsc.texts()) == len(smsc.messages) == 1203


def test_a_migration_from_another_database_needs_its_url(gateway, postgres, own_postgres, smsc):
    texts = leave_messages(gateway.use_profile(POSTGRESQL, own_postgres))
    gateway.stop()
    assert "3 unfinished messages" in refusal(gateway.use_profile(POSTGRESQL, postgres))
    result = gateway.command("store", "migrate", "--from", POSTGRESQL)
    assert result.returncode == 2 and "--from-url" in result.stderr

    gateway.env["PGPASSWORD"] = own_postgres.password
    report = store(gateway, "migrate", "--from", POSTGRESQL, "--from-url", own_postgres.url)
    assert report["messages"] == 3
    expect_each_once(gateway, smsc, texts)


def test_a_migration_does_not_forget_the_database_of_the_last_run(gateway, postgres):
    gateway.use_profile(FILES).start("stage-store").stop()
    leave_messages(gateway.use_profile(POSTGRESQL, postgres))
    gateway.stop()
    gateway.use_profile("file/file/memory").write()
    result = gateway.command("store", "migrate", "--from", FILES)
    assert result.returncode == 2 and f"the last run used {POSTGRESQL}" in result.stderr
    assert "3 unfinished messages" in refusal(gateway)


def test_a_migration_that_makes_no_sense_changes_nothing(gateway, smsc):
    texts = leave_messages(gateway.use_profile(FILES))
    result = gateway.command("store", "migrate", "--from", FILES)
    assert result.returncode == 1 and "ownership" in result.stderr
    gateway.stop()
    for old, new, cause in [
        ("file/file/memory", "file/memory/file", "was written under file/file/file"),
        ("file", FILES, "pending/router-queue/routed-work"),
        ("memory/memory/memory", FILES, "keeps nothing"),
        (FILES, "memory/memory/memory", "not durable"),
    ]:
        gateway.use_profile(new).write()
        result = gateway.command("store", "migrate", "--from", old)
        assert result.returncode == 2 and cause in result.stderr
    expect_each_once(gateway.use_profile(FILES), smsc, texts)


def test_a_backup_under_load_is_restored_with_providers_paused(gateway, smsc):
    backup = gateway.sandbox.directory / "backup.db"
    texts = leave_messages(gateway.use_profile(FILES))
    load = gateway.sandbox.own(HttpLoad(gateway, connections=2))
    load.wait_for_more(20)
    store(gateway, "backup", backup)
    assert store(gateway, "verify")["sound"]
    load.close()
    gateway.send(text="too late")
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "is not overwritten" in gateway.command("store", "backup", backup).stderr
    assert "ownership" in gateway.command("store", "restore", backup).stderr
    [saved] = store(gateway, "verify", backup)["stores"]

    gateway.kill()
    report = store(gateway, "restore", backup)
    assert report["paused"] == ["upstream"] and report["messages"] == saved["messages"] >= 23
    assert store(gateway, "verify", report["replaced"])["stores"][0]["messages"] > saved["messages"]
    gateway.start()
    smsc.wait_bound()
    wait_for_depths(gateway, saved["messages"], 0, saved["messages"])
    assert not smsc.messages

    assert gateway.command("provider", "resume", "upstream").returncode == 0
    wait_until_settled(gateway)
    assert len(smsc.messages) == saved["messages"]
    assert set(texts) <= set(smsc.texts()) and "too late" not in smsc.texts()


def test_a_restored_file_brings_its_profile(gateway):
    backup = gateway.sandbox.directory / "backup.db"
    leave_messages(gateway.use_profile(FILES))
    store(gateway, "backup", backup)
    gateway.stop()
    gateway.use_profile("file/memory/memory")
    gateway.settings["sendium.storage.file.path"] = gateway.sandbox.directory / "new"
    store(gateway, "restore", backup)
    assert "3 unfinished messages" in refusal(gateway)


def test_a_bad_backup_replaces_nothing(gateway, smsc):
    backup = gateway.sandbox.directory / "backup.db"
    texts = leave_messages(gateway.use_profile(FILES))
    gateway.stop()
    store(gateway, "backup", backup)
    whole = backup.read_bytes()
    for content in (b"", b"not a database" * 100, whole[:len(whole) // 2],
                    whole[:4096] + bytes(4096) + whole[8192:]):
        backup.write_bytes(content)
        result = gateway.command("store", "restore", backup)
        assert result.returncode == 1 and "nothing was restored" in result.stderr
        assert gateway.command("store", "verify", backup).returncode == 1
    assert not list(gateway.data.glob("scratch*"))
    expect_each_once(gateway, smsc, texts)


def test_backup_is_for_the_file_engine(gateway, postgres):
    gateway.use_profile(POSTGRESQL, postgres).write()
    result = gateway.command("store", "backup", "backup.db")
    assert result.returncode == 2 and "PostgreSQL's own tools" in result.stderr


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_verify_finds_damaged_records_and_wrong_counts(gateway, postgres, smsc, callbacks, profile):
    ids = leave_one_of_each(gateway.use_profile(profile, postgres), smsc, callbacks)
    wait_until(lambda: records(gateway, "unmatched") == 1, "the unmatched receipt")
    gateway.stop()
    for statement in ("UPDATE pending SET envelope = substr(envelope, 1, 40)",
                      "UPDATE statuses SET content = substr(content, 2)",
                      "UPDATE outbox SET content = substr(content, 2)",
                      "DELETE FROM unmatched"):
        if profile == FILES:
            file_sql(gateway.data / "sendium.db", statement)
        else:
            postgres.sql(statement)

    result = gateway.command("store", "verify", "--json")
    assert result.returncode == 1
    [report] = json.loads(result.stdout)["stores"]
    assert report["fault_count"] == 5
    assert {f"message {ids['routed']} is damaged",
            f"the status of message {ids['told']} is damaged",
            "the ledger's count of \"unmatched\" is 1, but there are 0"} <= set(report["faults"])

    store(gateway, "migrate", "--from", profile)
    assert "ledger" not in gateway.command("store", "verify").stdout
