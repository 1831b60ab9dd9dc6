"""`sendium queue` lists, purges and reroutes what waits, while the gateway runs."""

import json
import os
import pty
import select
import signal
import subprocess
from collections import Counter

import pytest

from harness import BIN, HttpLoad, smpp, wait_until
from harness.sandbox import child_environment, tied_to_us
from harness.storage import (DURABLE_PROFILES, FULLY_DURABLE, depths, wait_for_depths,
                             wait_until_sent, wait_until_settled)

MEMORY = "memory/memory/memory"
FAILED = "2"  # in a callback
NOTHING_LEFT = {"claimed": 0, "tried": 0, "duplicates": 0, "late": 0}


@pytest.fixture
def down(gateway, new_smsc):
    """A provider that takes every message from "Down", and does not listen."""
    down = new_smsc()
    down.close()
    gateway.add_provider("down", down)
    gateway.routes = ["down:from:equals:Down", "upstream:from:equals:Sendium"]
    return down


def queue(gateway, *arguments):
    result = gateway.command("queue", *arguments, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def listed(gateway, *arguments):
    return [message["id"] for message in queue(gateway, "list", *arguments)["messages"]]


def waiting(gateway):
    return {row["provider"]: row["messages"] for row in queue(gateway, "list")["queues"]}


def fill(gateway, count, parameters=None):
    """Queues that many for `down`, and returns the id of each text."""
    load = HttpLoad(gateway, count, parameters={"from": "Down", **(parameters or {})},
                    prefix="queued").wait()
    wait_until(lambda: waiting(gateway).get("down") == count, "the queue to fill")
    return load.acknowledged


def told(callbacks):
    return Counter((call.query["id"], call.query["status"]) for call in callbacks.requests)


@pytest.mark.parametrize("profile", [MEMORY, *DURABLE_PROFILES])
def test_every_queue_is_listed_and_can_be_emptied(down, durable, smsc, callbacks):
    gateway = durable.start()
    asking = {"dlr-url": callbacks.url()}
    stuck = gateway.send(asking | {"from": "Down"})
    lost = gateway.send(asking | {"from": "Nobody"})
    later = gateway.send(asking, deferred=60)
    wait_until(lambda: listed(gateway, "--unroutable") == [lost], "the router's verdict")
    gateway.stop("router")
    unrouted = gateway.send(asking)

    report = queue(gateway, "list")
    # The unroutable one is soon due again, and then waits for the router like a new one.
    assert (report["scheduled"], report["unrouted"] + report["unroutable"]) == (1, 2)
    assert [(row["provider"], row["messages"], row["link"]) for row in report["queues"]] == [
        ("down", 1, "unbound")]
    assert (listed(gateway, "down"), listed(gateway, "--scheduled")) == ([stuck], [later])
    assert unrouted in listed(gateway, "--unrouted")

    for which in ("down", "--scheduled", "--unroutable", "--unrouted"):
        assert queue(gateway, "purge", which, "--yes")["left"] == NOTHING_LEFT
    wait_until_settled(gateway)
    assert told(callbacks) == {(given, FAILED): 1 for given in (stuck, lost, later, unrouted)}

    gateway.start("router").send({"from": "Down"}, text="moved")
    wait_for_depths(gateway, 1, 0, 1)
    assert queue(gateway, "reroute", "down", "--to", "upstream", "--yes")["rerouted"] == 1
    wait_until_sent(gateway)
    assert smsc.texts() == {"moved": 1}


@pytest.mark.parametrize("profile", [MEMORY, *FULLY_DURABLE])
def test_a_long_queue_is_emptied_while_traffic_goes_on(down, durable, smsc):
    gateway = durable.start()
    kept = [gateway.bind().submit("kept", source="Down").message_id]
    HttpLoad(gateway, 4500, parameters={"from": "Down"}, prefix="queued").wait()
    wait_for_depths(gateway, 4501, 0, 4501)
    live = HttpLoad(gateway, connections=4, prefix="live")
    arriving = HttpLoad(gateway, connections=4, parameters={"from": "Down"}, prefix="arriving")
    arriving.wait_for_more(10)

    purged = queue(gateway, "purge", "down", "--login", "web", "--yes")["purged"]
    arriving.wait_for_more(10)
    arriving.close()
    live.close()
    left = 4501 + len(arriving.acknowledged) - purged
    wait_for_depths(gateway, left, 0, left)
    assert purged >= 4500 and left > 1 and listed(gateway, "down", "--limit", "1") == kept

    gateway.routes = ["upstream::default:"]
    gateway.write()
    gateway.restart("router")
    assert queue(gateway, "reroute", "down", "--yes")["rerouted"] == left
    wait_until_sent(gateway)
    texts = smsc.texts()
    assert set(texts.values()) == {1} and len(texts) == len(live.acknowledged) + left
    assert not (live.refused or arriving.refused or any("queued" in text for text in texts))


@pytest.mark.parametrize("profile", [*FULLY_DURABLE, "file/memory/memory"])
def test_a_purge_that_is_killed_halfway_is_finished_by_the_next(down, durable, callbacks):
    gateway = durable.start(env={"SENDIUM_FAILURE_POINT": "half-purged"})
    ids = fill(gateway, 600, {"dlr-url": callbacks.url()}).values()
    gateway.stop("dispatcher")

    result = gateway.command("queue", "purge", "down", "--yes", "--json")
    assert gateway["stage-store"].wait() == -signal.SIGKILL
    assert result.returncode == 1 and "safe to run again" in result.stderr
    first = json.loads(result.stdout)
    assert not first["finished"] and 0 < first["purged"] < 600

    gateway.start("stage-store", "dispatcher")
    rest = 600 - first["purged"]
    wait_for_depths(gateway, rest, 0, rest)
    assert queue(gateway, "purge", "down", "--yes")["purged"] == rest
    wait_until_settled(gateway)
    assert told(callbacks) == {(given, FAILED): 1 for given in ids}


def test_a_purge_waits_for_a_dispatcher_from_before_a_restart_and_can_be_interrupted(down, gateway):
    gateway.use_profile("file/file/file").start()
    fill(gateway, 3)
    gateway["dispatcher"].signal(signal.SIGSTOP)
    gateway.kill("stage-store")
    gateway.start("stage-store")

    def start_purge():
        purge = gateway.sandbox.spawn(
            "purge", [BIN / "sendium", "queue", "purge", "down", "--yes", "-c", gateway.conf])
        purge.wait_for_log("waiting for the dispatchers")
        return purge

    interrupted = start_purge()
    interrupted.signal(signal.SIGINT)
    assert interrupted.wait() == 1 and "purged 0 messages" in interrupted.log()
    patient = start_purge()
    gateway["dispatcher"].signal(signal.SIGCONT)
    assert patient.wait() == 0 and "purged 3 messages from down" in patient.log()


def test_a_message_that_is_partly_sent_is_left_and_goes_out_whole(gateway, smsc):
    smsc.on_submit = lambda message: smsc.HOLD if message.udh[-1] == 2 else smpp.ESME_ROK
    gateway.start().send(text="x" * 200)
    smsc.wait_for(2)
    assert gateway.command("provider", "pause", "upstream").returncode == 0
    gateway.send(text="waiting")
    wait_for_depths(gateway, 2, 0, 2)
    assert [message["state"] for message in queue(gateway, "list", "upstream")["messages"]] == [
        "claimed", "waiting"]

    result = gateway.command("queue", "purge", "upstream", "--yes")
    assert "purged 1 message from upstream\nleft 1 that a dispatcher holds" in result.stdout
    smsc.release()
    wait_until_sent(gateway)
    assert "".join(message.text for message in smsc.messages) == "x" * 200


def test_a_pool_names_its_members_work_and_copies_stay(down, gateway, smsc, new_smsc):
    archive = new_smsc()
    gateway.add_provider("archive", archive)
    gateway.set_instance("all", {"enable": True, "type": "pool", "members": "down"})
    gateway.routes = ["+archive::default:", "all::default:"]
    gateway.start().send(text="once")
    archive.wait_for(1)
    wait_for_depths(gateway, 1, 0, 1)
    assert [row["pool"] for row in queue(gateway, "list")["queues"]] == ["all"]

    refused = queue(gateway, "reroute", "all", "--to", "archive", "--yes")
    assert (refused["rerouted"], refused["left"]["duplicates"]) == (0, 1)
    assert queue(gateway, "reroute", "all", "--to", "upstream", "--yes")["rerouted"] == 1
    wait_until_sent(gateway)
    assert smsc.texts() == archive.texts() == {"once": 1}


def test_a_queue_is_paged_oldest_first_without_texts_or_numbers(down, gateway):
    ids = sorted(fill(gateway.start(), 7, {"priority": 3}).values())
    first = queue(gateway, "list", "down", "--limit", "4")
    rest = queue(gateway, "list", "down", "--limit", "3", "--after", first["next"])
    assert [message["id"] for message in first["messages"] + rest["messages"]] == ids
    assert rest["next"] is None
    assert listed(gateway, "down", "--older-than", "1h") == []

    result = gateway.command("queue", "list", "down", "--limit", "1")
    heading, row = (line.split() for line in result.stdout.splitlines())
    assert dict(zip(heading, row, strict=True)) == {
        "ID": ids[0], "LOGIN": "web", "PRIORITY": "3", "AGE": row[3], "PROVIDER": "down",
        "STATE": "waiting"}
    assert f"--after {ids[0]}" in result.stderr
    assert "queued-" not in json.dumps(first) and "306900000001" not in json.dumps(first)


def purge_on_a_terminal(gateway, answer, meanwhile=lambda: None):
    """Returns the question, the exit status and the result."""
    ours, theirs = pty.openpty()
    with (open(ours, "r+b", buffering=0) as terminal, open(theirs, "r+b", buffering=0) as other_end,
          subprocess.Popen(
              tied_to_us([BIN / "sendium", "queue", "purge", "down", "--json", "-c", gateway.conf]),
              env=child_environment({}), stdin=other_end, stderr=other_end,
              stdout=subprocess.PIPE) as child):
        question = b""
        while not question.endswith(b"[y/N] "):
            assert select.select([terminal], [], [], 30)[0], question
            question += os.read(ours, 1000)
        meanwhile()
        if answer == signal.SIGINT:
            child.send_signal(answer)
        else:
            terminal.write(answer)
        return question.decode(), child.wait(30), json.loads(child.stdout.read() or "null")


def test_a_purge_asks_and_takes_no_more_than_was_agreed(down, gateway):
    gateway.start()
    fill(gateway, 2)
    for action in (["purge"], ["reroute", "--to", "upstream"]):
        result = gateway.command("queue", *action, "down")
        assert result.returncode == 2 and "2 messages from down" in result.stderr
        assert "add --yes" in result.stderr
    for answer, status in ((b"n\n", 1), (b"\n", 1), (b"\4", 1), (signal.SIGINT, -signal.SIGINT)):
        question, *ended = purge_on_a_terminal(gateway, answer)
        assert "this purges 2 messages from down" in question and ended == [status, None]
    assert depths(gateway) == (2, 0, 2)

    gateway.stop("router")
    gateway.send({"from": "Down"})

    def let_two_more_in():
        gateway.start("router").send({"from": "Down"})
        wait_for_depths(gateway, 4, 0, 4)

    _, status, report = purge_on_a_terminal(gateway, b"y\n", let_two_more_in)
    assert (status, report["purged"], report["left"]["late"]) == (0, 2, 1)
    assert waiting(gateway) == {"down": 2}


def test_a_mistake_is_refused_and_changes_nothing(down, gateway, smsc):
    gateway.add_provider("off", smsc, {"enable": False})
    fill(gateway.start(), 1)
    for arguments, status, cause in [
        (["flush", "down"], 2, "list, purge or reroute"),
        (["purge", "--yes"], 2, "needs one queue"),
        (["purge", "down", "--unroutable", "--yes"], 2, "needs one queue"),
        (["purge", "dwon", "--yes"], 1, "no provider or pool named dwon"),
        (["purge", "", "--yes"], 1, "no provider or pool"),
        (["purge", "down", "--login", "", "--yes"], 2, "--login is empty"),
        (["purge", "down", "--older-than", "5", "--yes"], 2, "must be a duration"),
        (["purge", "down", "--to", "upstream", "--yes"], 2, "--to does not go with purge"),
        (["purge", "down", "--limit", "1", "--yes"], 2, "--limit does not go with purge"),
        (["reroute", "--unroutable", "--yes"], 2, "does not go with reroute"),
        (["reroute", "down", "--to", "nowhere", "--yes"], 1, "no provider named nowhere"),
        (["reroute", "down", "--to", "smpp", "--yes"], 1, "no provider named smpp"),
        (["reroute", "down", "--to", "off", "--yes"], 1, "off is disabled"),
        (["reroute", "down", "--to", "down", "--yes"], 2, "another provider"),
        (["list", "--login", "web"], 2, "unless a queue is named"),
        (["list", "down", "--after", "7"], 2, "the id of a message"),
        (["list", "down", "--limit", "0"], 2, "from 1 to 10000"),
    ]:
        result = gateway.command("queue", *arguments)
        assert (result.returncode, result.stdout) == (status, "") and cause in result.stderr, result
    assert waiting(gateway) == {"down": 1}
