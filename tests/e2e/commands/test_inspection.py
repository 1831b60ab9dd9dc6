"""`sendium status` and `sendium message`: why nothing moves, and where one message is."""

import json
import os
import pty
import re
import subprocess

import pytest

from harness import BIN, smpp, wait_until
from harness.sandbox import child_environment
from harness.storage import DURABLE_PROFILES, STAGES, wait_for_depths, wait_until_settled

UNKNOWN_ID = "01890000-0000-7000-8000-000000000000"


def report(gateway, *arguments):
    result = gateway.command(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def wait_for_problems(gateway, *kinds):
    """Until status finds these and no others. Returns its report."""
    latest = {}

    def matches():
        latest.update(json.loads(gateway.command("status", "--json").stdout))
        return [problem["kind"] for problem in latest["problems"]] == list(kinds)
    wait_until(matches, lambda: f"{kinds}, not {latest['problems']}")
    return latest


def show(gateway, message_id):
    return report(gateway, "message", "show", message_id)


def wait_for_stage(gateway, message_id, stage):
    wait_until(lambda: show(gateway, message_id)["stage"] == stage, f"the message to be {stage}")
    return show(gateway, message_id)


def events(message):
    return [event["event"] for event in message["timeline"]]


@pytest.mark.parametrize("profile", ["memory/memory/memory", *DURABLE_PROFILES])
def test_an_operator_follows_messages_through_every_stage(durable, profile, smsc, callbacks):
    gateway, smsc.receipts = durable, None
    gateway.start("stage-store", "ingress")
    kept, cancelled = (gateway.send({"dlr-url": callbacks.url()}, text=text)
                       for text in ("kept secret", "cancelled secret"))

    status = wait_for_problems(gateway, "no-router", "no-dispatcher")
    assert (status["profile"], status["ready"]) == (profile, True)
    assert status["durable"] == (profile in DURABLE_PROFILES)
    assert status["guarantee"] in gateway.log("stage-store")
    assert [(stage["name"], stage["backend"], stage["depth"]) for stage in status["stages"]] == (
        list(zip(STAGES, profile.split("/"), (2, 2, 0))))
    message = show(gateway, kept)
    assert (message["status"], message["stage"]) == ("queued", "router-queue")
    assert message["waits"] == [status["problems"][0]["text"]]

    gateway.start("router")
    wait_for_depths(gateway, 2, 0, 2)
    status = wait_for_problems(gateway, "no-dispatcher")
    assert [(row["name"], row["depth"]) for row in status["providers"]] == [("upstream", 2)]
    assert show(gateway, kept)["waits"] == [status["problems"][0]["text"]]
    assert report(gateway, "message", "cancel", cancelled, "--yes")["status"] == "cancelled"

    gateway.start("dispatcher")
    assert callbacks.wait_for(1)[0].query == {"id": cancelled, "status": "2"}
    assert wait_for_stage(gateway, kept, "awaiting-receipt")["status"] == "submitted"
    assert wait_for_problems(gateway)["providers"][0]["state"] == "bound"
    smsc.send_receipt(smsc.messages[0])
    wait_until_settled(gateway)

    message = show(gateway, kept)
    assert events(message) == ["accepted", "submitted", "delivered"]
    assert message["destinations"][0]["provider_ids"] == [smsc.messages[0].id]
    assert events(show(gateway, cancelled)) == ["accepted", "cancelled"]
    assert smsc.texts() == {"kept secret": 1}
    exported = gateway.command("export").stdout
    assert re.findall(r"^([\w-]{36}),.*,(\w+),\w*$", exported, re.M) == [
        (cancelled, "cancelled"), (kept, "delivered")]
    assert "secret" not in exported + json.dumps(message)


def test_status_says_what_holds_a_providers_messages(gateway, smsc):
    gateway.start()
    wait_for_problems(gateway)
    assert "No problems were found" in gateway.command("status").stdout
    report(gateway, "provider", "pause", "upstream")
    message_id = gateway.send()
    smsc.close()
    wait_for_problems(gateway, "paused", "unbound")
    wait_until(lambda: report(gateway, "status")["providers"][0]["oldest_age_seconds"] >= 1,
               "the message to age")

    text = gateway.command("status").stdout
    assert "NON-DURABLE" in text and "`sendium provider resume upstream`" in text
    assert re.search(r"^upstream +paused +1 +\d+s$", text, re.M)
    assert re.search(r"^Waits +upstream is paused.*\nWaits +upstream has had no bind for",
                     gateway.command("message", "show", message_id).stdout, re.M)

    report(gateway, "provider", "resume", "upstream")
    smsc.start()
    gateway.set_instance("upstream", {"pause": True})
    gateway.restart("dispatcher", ready=False)
    assert "smsg.properties" in wait_for_problems(gateway, "paused")["problems"][0]["text"]
    gateway.stop("dispatcher")
    gateway.set_instance("upstream", {"enable": False, "pause": None})
    gateway.write()
    wait_for_problems(gateway, "not-configured")


def test_status_says_why_messages_are_refused_or_not_routed(gateway):
    gateway.settings |= {"sendium.sms.pending.capacity": 3, "sendium.sms.routed-work.capacity": 1}
    gateway.routes = ["upstream:to:startsWith:30"]
    gateway.start("stage-store", "ingress", "router")
    unroutable = gateway.send(to="447700900001")
    wait_for_problems(gateway, "unroutable", "no-dispatcher")
    wait_until(lambda: "No rule" in str(show(gateway, unroutable)["waits"]), "the reason")
    report(gateway, "message", "cancel", unroutable, "--yes")

    ids = [gateway.send() for _ in range(3)]
    assert gateway.sendsms().status == 503
    problems = wait_for_problems(gateway, "full", "routing-full", "no-dispatcher")["problems"]
    assert "sendium.sms.pending.capacity" in problems[0]["text"]
    assert show(gateway, ids[2])["waits"] == [problems[1]["text"]]

    gateway.start("dispatcher")
    report(gateway, "drain")
    status = wait_for_problems(gateway, "draining")
    assert not status["ready"] and "draining" in status["checks"][0]["reason"]


@pytest.mark.threads
def test_status_tells_what_it_can_without_storage_and_without_a_store(gateway, own_postgres):
    gateway.use_profile("postgresql/memory/memory", own_postgres).start("stage-store")
    own_postgres.server.stop(immediately=True)
    status = wait_for_problems(gateway, "not-ready")
    assert (status["profile"], status["ready"]) == ("postgresql/memory/memory", False)
    result = gateway.command("status")
    assert result.returncode == 1 and re.search(r"^Ready +no: \w", result.stdout, re.M)

    gateway.kill()
    wait_for_problems(gateway, "no-store")
    result = gateway.command("status")
    assert (result.returncode, result.stdout) == (1, "") and "not running" in result.stderr


def test_show_explains_a_schedule_a_missing_part_and_a_failure(gateway, smsc, callbacks):
    smsc.receipts = None
    gateway.start()
    scheduled = show(gateway, gateway.send(deferred=60))
    assert (scheduled["status"], scheduled["stage"]) == ("scheduled", "pending")
    assert scheduled["waits"] == [f"It is scheduled for {scheduled['send_at']}."]

    failed = gateway.send({"dlr-url": callbacks.url()})
    smsc.send_receipt(smsc.wait_for(1)[0], "UNDELIV", err=11)
    wait_for_stage(gateway, failed, "finished")
    assert re.search(r"Z  accepted\n.*Z  submitted, .*\n.*Z  failed, provider upstream, error 011",
                     gateway.command("message", "show", failed.upper()).stdout)

    client = gateway.bind()

    def part(number):
        return client.submit(f"\x05\x00\x03\x07\x02{number:c}text", esm_class=0x40).message_id
    first = part(1)
    assert "other parts" in show(gateway, first)["waits"][0]
    joined = wait_for_stage(gateway, part(2), "finished")
    assert (joined["part_of"], joined["status"], joined["final"]) == (first, "submitted", True)


def test_cancel_is_refused_once_a_dispatcher_has_the_message(gateway, smsc):
    smsc.on_submit = lambda message: smsc.HOLD
    gateway.start()
    message_id = gateway.send()
    smsc.wait_for(1)

    def assert_refused():
        result = gateway.command("message", "cancel", message_id, "--yes")
        assert (result.returncode, result.stdout) == (1, "")
        assert "it was not cancelled" in result.stderr
    assert show(gateway, message_id)["destinations"][0]["state"] == "sending"
    assert_refused()
    gateway.kill("dispatcher")
    wait_for_problems(gateway, "no-dispatcher")
    assert show(gateway, message_id)["destinations"][0]["attempts"] == 1
    assert_refused()
    smsc.on_submit = lambda message: smpp.ESME_RINVDSTADR
    gateway.start("dispatcher")
    # The repeat is rejected, which says nothing of the first, and that was never answered.
    assert events(wait_for_stage(gateway, message_id, "finished")) == ["accepted", "unknown"]
    assert_refused()


def cancel_on_a_terminal(gateway, message_id, answer, meanwhile=lambda: None):
    """Returns the exit status."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([BIN / "sendium", "message", "cancel", message_id, "-c", gateway.conf],
                          stdin=theirs, stdout=theirs, stderr=theirs,
                          env=child_environment(None)) as process:
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal:
            shown = b""
            while b"[y/N]" not in shown:
                shown += terminal.read(1000)
            assert b"of web to 306900000001" in shown
            meanwhile()
            terminal.write(answer)
            return process.wait(30)


def test_cancel_asks_first_and_believes_only_the_store(gateway, smsc):
    gateway.start("stage-store", "ingress", "router")
    first, second = gateway.send(text="first"), gateway.send(text="second")

    unasked = gateway.command("message", "cancel", first)
    assert unasked.returncode == 2 and "--yes" in unasked.stderr
    assert cancel_on_a_terminal(gateway, first, b"\n") == 1
    assert show(gateway, first)["status"] == "queued"
    assert cancel_on_a_terminal(gateway, first, b"y\n") == 0
    assert report(gateway, "message", "cancel", first)["status"] == "cancelled"

    def send_it():
        gateway.start("dispatcher")
        smsc.wait_for(1)
    assert cancel_on_a_terminal(gateway, second, b"y\n", meanwhile=send_it) == 1
    wait_until_settled(gateway)
    assert smsc.texts() == {"second": 1}


def test_a_mistake_in_a_provider_leaves_the_commands_working(gateway):
    message_id = gateway.start("ingress", "stage-store").send()
    gateway.set_instance("upstream", {"port": "27x5"})
    gateway.write()
    for command in (["status"], ["message", "show", message_id], ["queue", "list", "upstream"],
                    ["provider", "pause", "upstream"], ["outbox", "replay"], ["export"]):
        result = gateway.command(*command)
        assert result.returncode == 0, result.stderr
        assert re.match(r"warning: .*smsg.properties:\d+: .*upstream.port", result.stderr)
    wait_for_problems(gateway, "no-router", "paused", "no-dispatcher")

    # Now it is in doubt which store is meant.
    gateway.settings["sendium.rpc.ulr"] = f"ipc://{gateway.data}/other.sock"
    gateway.write()
    result = gateway.command("queue", "purge", "--unrouted", "--yes")
    assert (result.returncode, result.stdout) == (2, "") and "sendium.rpc.url" in result.stderr


def test_a_wrong_action_or_id_is_explained(gateway):
    gateway.start("stage-store")
    for arguments, status, said in [
            (["show", UNKNOWN_ID], 1, "no such message"),
            (["cancel", UNKNOWN_ID, "--yes"], 1, "no such message"),
            (["show", "1000"], 2, "36-character id"),
            (["delete", UNKNOWN_ID], 2, "show or cancel"),
            (["show"], 2, "needs show|cancel ID")]:
        result = gateway.command("message", *arguments)
        assert (result.returncode, result.stdout) == (status, "") and said in result.stderr
