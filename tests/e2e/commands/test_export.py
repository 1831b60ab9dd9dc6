"""`sendium export`: every finished message once, in a form that is safe to open."""

import contextlib
import csv
import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BIN, HttpLoad, smpp, wait_until
from harness.sandbox import child_environment
from harness.storage import FULLY_DURABLE, records, wait_until_sent, wait_until_settled

MANY = 2000  # four pages, and more than a pipe holds


def export(gateway, *arguments):
    result = gateway.command("export", *arguments)
    assert result.returncode == 0, result.stderr
    if "--json" in arguments:
        return [json.loads(line) for line in result.stdout.splitlines()]
    return list(csv.DictReader(io.StringIO(result.stdout)))


def ids(rows):
    return [row["id"] for row in rows]


def finish_many(gateway, count=MANY):
    load = HttpLoad(gateway, count).wait()
    assert len(load.acknowledged) == count
    wait_until_sent(gateway)
    return sorted(load.acknowledged.values())


@contextlib.contextmanager
def held_export(gateway):
    """An export that has begun, and stands still until its output is read."""
    with subprocess.Popen([BIN / "sendium", "export", "-c", gateway.conf], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          env=child_environment(None)) as process:
        try:
            assert process.stdout.readline().startswith("id,login,")
            yield process
        finally:
            process.kill()


def complaints(process):
    return (line for line in process.stderr if not line.startswith("exported "))


def test_rows_tell_each_end_and_filters_choose_among_them(gateway, smsc, callbacks):
    smsc.on_submit = lambda message: smpp.ESME_RINVDSTADR if message.text == "bad" else 0
    gateway.start()
    assert gateway.command("export").stdout == ("id,login,recipient,provider,provider_id,parts,"
                                                "accepted_at,submitted_at,finished_at,status,"
                                                "error\n")
    sent = []
    for send in (lambda: gateway.send({"dlr-url": callbacks.url()}, text="long " * 40),
                 lambda: gateway.send(text="bad", to="+306900000002"),
                 lambda: gateway.bind().submit(destination="306900000002").message_id):
        sent.append(send())
        wait_until_settled(gateway)
    gateway.send(deferred=60)

    rows = export(gateway, "--json")
    assert ids(rows) == sent
    assert [(row["login"], row["provider"], row["provider_id"], row["parts"], row["status"])
            for row in rows] == [("web", "upstream", "1000", 2, "delivered"),
                                 ("web", "upstream", None, 0, "failed"),
                                 ("esme", "upstream", "1003", 1, "submitted")]
    assert rows[1]["error"] == "011"
    assert rows[0]["accepted_at"] <= rows[0]["submitted_at"] <= rows[0]["finished_at"]
    assert export(gateway) == [{name: "" if value is None else str(value)
                                for name, value in row.items()} for row in rows]

    middle = rows[1]["finished_at"]
    for arguments, expected in [
            (["--since", middle], sent[1:]), (["--until", middle], sent[:1]),
            (["--since", "1h"], sent), (["--until", "1h"], []),
            (["--since", "1960-01-01", "--until", "9999-01-01"], sent),
            (["--until", "1960-01-01"], []),
            (["--login", "web"], sent[:2]), (["--login", "we"], []),
            (["--recipient", "+306900000002"], sent[1:]),
            (["--recipient", "306900000002", "--login", "esme"], sent[2:])]:
        assert ids(export(gateway, *arguments)) == expected, arguments


def test_what_providers_and_clients_chose_cannot_run_in_a_spreadsheet(gateway, smsc):
    cells = {"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1,A2)": "'@SUM(A1,A2)",
             "\t=1": "?=1", "\r=1": "?=1", 'a",=1\nb': 'a",=1?b', "a;=1": "a;'=1"}

    def choose_id(message):
        message.id = bytes.fromhex(message.text).decode()
        return smpp.ESME_ROK
    smsc.on_submit = choose_id
    login = {"type": "HTTP", "systemId": "=web", "password": "other-secret"}
    gateway.credentials.append(login)
    gateway.start()
    chosen = {gateway.send(text=text.encode().hex(), username="=web",
                           password=login["password"]): text for text in cells}
    wait_until_sent(gateway)

    assert {row["id"]: (row["login"], row["provider_id"]) for row in export(gateway)} == {
        message_id: ("'=web", cells[text]) for message_id, text in chosen.items()}
    assert {row["id"]: row["provider_id"] for row in export(gateway, "--json")} == chosen


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_a_slow_export_lets_traffic_pass_and_outlasts_a_crash(durable, profile):
    finished = finish_many(durable.start())
    with held_export(durable) as process:
        finish_many(durable, 100)
        durable.kill("stage-store")
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(list, csv.reader(process.stdout))
            assert next(complaints(process)) == "waiting for the stage-store\n"
            durable.start("stage-store")
        rows = reading.result()
        assert process.wait(30) == 0
        assert process.stderr.read().endswith(f"exported {MANY} messages\n")
    assert sorted(row[0] for row in rows) == finished
    assert [row[8] for row in rows] == sorted(row[8] for row in rows)


def test_an_export_that_ends_early_says_whether_anything_went_wrong(gateway):
    gateway.settings["sendium.dlr.capacity"] = MANY + 100
    finish_many(gateway.start())
    assert export(gateway, "--login", "nobody") == []
    with held_export(gateway) as process:
        process.stdout.close()
        assert (process.wait(30), list(complaints(process))) == (0, [])

    full = gateway.sandbox.run("sh", "-c", '"$0" export -c "$1" >/dev/full', BIN / "sendium",
                               gateway.conf)
    assert full.returncode == 1 and "No space left" in full.stderr

    with held_export(gateway) as process:
        finish_many(gateway)
        wait_until(lambda: records(gateway, "finished") <= MANY + 100, "the evictions")
        assert len(process.stdout.readlines()) < MANY
        assert process.wait(30) == 1 and "some are missing" in process.stderr.read()


@pytest.mark.parametrize("arguments, status, said", [
    (["--since", "01/02/2025"], 2, "--since must be a date"),
    (["--until", "2025-01-31T09:30:00"], 2, "with its zone"),
    (["--since", "1h", "--until", "2h"], 2, "earlier than --until"),
    (["--login", ""], 2, "--login is empty"),
    ([], 1, "not running")])
def test_a_refused_export_writes_nothing(gateway, arguments, status, said):
    gateway.write()
    result = gateway.command("export", *arguments)
    assert (result.returncode, result.stdout) == (status, "") and said in result.stderr
