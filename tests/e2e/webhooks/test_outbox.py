"""What waits for an application is kept, and one application's trouble is its own."""

import json
import threading

import pytest

from harness import smpp, wait_until
from harness.smpp_peers import deliver_all, part
from harness.storage import FULLY_DURABLE, records, store, wait_until_settled

OTHER = {"username": "other", "password": "other-secret"}


@pytest.fixture
def hanging(gateway, callbacks):
    """The calls to /hang, which `callbacks` does not answer. A second HTTP login is OTHER."""
    calls, release = [], threading.Event()

    def answer(call):
        if call.path.startswith("/hang"):
            calls.append(call)
            release.wait()
        return 200
    callbacks.status = answer
    gateway.settings["sendium.callbacks.timeout"] = "10m"
    gateway.credentials.append({"type": "HTTP", "systemId": "other", "password": "other-secret"})
    yield calls
    release.set()


def receive(smsc, text):
    return smsc.deliver(smpp.Message(short_message=text.encode())).status


def texts(calls):
    return sorted(json.loads(call.body)["text"] for call in calls)


def set_webhook(gateway, url):
    gateway.set_instance("upstream", {"forward.mo.url": url})


def problems(gateway):
    return {problem["kind"]: problem["text"]
            for problem in json.loads(gateway.command("status", "--json").stdout)["problems"]}


def recipients(count):
    return " ".join(map(str, range(100, 100 + count)))


@pytest.mark.parametrize("profile", ["memory/memory/memory", *FULLY_DURABLE])
def test_inbound_messages_wait_until_they_are_given_a_place(durable, smsc, callbacks, profile):
    gateway = durable.start()
    assert receive(smsc, "STOP") == smpp.ESME_ROK
    assert set(deliver_all(smsc, [part(7, 3, n, b"%d" % n) for n in (3, 1, 2)])) == {smpp.ESME_ROK}
    gateway["dispatcher"].wait_for_log("kept until forward.mo.url is set")
    if profile in FULLY_DURABLE:
        gateway.kill()
        gateway.start()
    assert "2 inbound messages of upstream" in problems(gateway)["no-webhook"]
    assert gateway.metric("stage-store", "sendium_inbound_depth", provider="upstream") == 2

    set_webhook(gateway, callbacks.url("/inbound"))
    gateway.reload()
    assert texts(callbacks.wait_for(2)) == ["123", "STOP"]
    wait_until_settled(gateway)
    assert "no-webhook" not in problems(gateway) and len(callbacks.requests) == 2


def test_a_corrected_url_gets_what_was_put_off_and_what_was_given_up(gateway, smsc, callbacks):
    callbacks.status = lambda call: 200 if call.path == "/right" else 404
    gateway.settings |= {"sendium.callbacks.attempts": 1, "sendium.callbacks.retry.first": "10m"}
    set_webhook(gateway, callbacks.url("/wrong"))
    gateway.start()
    receive(smsc, "given up")
    wait_until(lambda: records(gateway, "exhausted") == 1, "one to be given up")
    gateway.settings["sendium.callbacks.attempts"] = None
    gateway.restart("dispatcher")
    receive(smsc, "put off")
    wait_until(lambda: "fails" in problems(gateway).get("inbound-waiting", ""), "the problem")

    set_webhook(gateway, callbacks.url("/right"))
    gateway.set_instance("upstream", {"enable": False})
    gateway.routes = []
    gateway.reload()
    callbacks.wait_for(3)
    assert gateway.command("outbox", "replay").returncode == 0
    assert [(call.path, *texts([call])) for call in callbacks.wait_for(4)[2:]] == [
        ("/right", "put off"), ("/right", "given up")]


def test_held_parts_are_verified_and_migrated(gateway, smsc, callbacks, postgres):
    set_webhook(gateway, callbacks.url("/inbound"))
    gateway.use_profile("file/file/file").start()
    deliver_all(smsc, [part(7, 4, number, b"%d" % number) for number in (1, 2, 3)])
    assert records(gateway, "outbox") == 3
    gateway.stop()
    store(gateway, "verify")
    gateway.use_profile("postgresql/postgresql/postgresql", postgres)
    store(gateway, "migrate", "--from", "file/file/file")
    gateway.start()
    deliver_all(smsc, [part(7, 4, 4, b"4")])
    assert texts(callbacks.wait_for(1)) == ["1234"]


def test_a_hanging_path_holds_up_no_other_party_on_its_host(gateway, smsc, callbacks, hanging):
    set_webhook(gateway, callbacks.url("/inbound"))
    gateway.start().send({"dlr-url": callbacks.url("/hang/%s")}, to=recipients(40))
    wait_until(lambda: records(gateway, "outbox") == 40 and len(hanging) == 4, "calls to hang")

    receive(smsc, "STOP")
    gateway.send({"dlr-url": callbacks.url("/other"), **OTHER})
    assert {call.path for call in callbacks.wait_for(2, timeout=10)} == {"/inbound", "/other"}


def test_inbound_messages_on_which_the_webhook_hangs_do_not_hold_up_the_next(
        gateway, smsc, callbacks, hanging):
    set_webhook(gateway, callbacks.url("/%a"))
    gateway.start()
    deliver_all(smsc, [{"short_message": b"hang"}] * 10)
    receive(smsc, "STOP")
    assert callbacks.wait_for(1, timeout=10)[0].path == "/STOP"


@pytest.mark.parametrize("cause", ["restart", "reload"])
def test_a_call_that_outlives_its_session_is_not_repeated_and_stops_no_other(
        gateway, smsc, callbacks, hanging, cause):
    gateway.use_profile("file/file/file").start().send({"dlr-url": callbacks.url("/hang")})
    wait_until(lambda: hanging, "the call")
    if cause == "restart":
        gateway.kill("stage-store")
        gateway.start("stage-store").wait_ready()
    else:
        set_webhook(gateway, callbacks.url("/inbound"))
        gateway.reload()
        gateway["dispatcher"].wait_for_log("reloaded")

    gateway.send({"dlr-url": callbacks.url("/later")})
    assert callbacks.wait_for(1, timeout=15)[0].path == "/later"
    assert len(hanging) == 1


def test_the_login_whose_webhook_is_dead_is_the_one_refused(gateway, smsc, callbacks, hanging):
    gateway.settings["sendium.dlr.capacity"] = 100
    set_webhook(gateway, callbacks.url("/inbound"))
    gateway.start()
    answers = [gateway.sendsms({"dlr-url": callbacks.url("/hang")}).status for _ in range(100)]
    wait_until(lambda: records(gateway, "outbox") == answers.count(202), "the receipts")
    assert gateway.sendsms({"dlr-url": callbacks.url("/hang")}).status == 503

    gateway.send({"dlr-url": callbacks.url("/other"), **OTHER})
    assert receive(smsc, "STOP") == smpp.ESME_ROK
    assert {call.path for call in callbacks.wait_for(2)} == {"/inbound", "/other"}
    found = problems(gateway)["share-full"]
    assert "HTTP login web " in found and "sendium.dlr.capacity" in found
    wait_until(lambda: gateway.metric("stage-store", "sendium_sms_refused_parties") == 1, "one")


@pytest.mark.parametrize("bound, value, size", [
    ("sendium.dlr.capacity", 100, 10), ("sendium.sms.pending.memory-limit", "256KiB", 4000)])
def test_inbound_messages_without_a_place_leave_room_for_senders(
        gateway, smsc, callbacks, bound, value, size):
    gateway.settings[bound] = value
    gateway.start()
    message = {"short_message": b"", "tlvs": {smpp.TLV_MESSAGE_PAYLOAD: b"x" * size}}
    assert set(deliver_all(smsc, [message] * 120)) == {smpp.ESME_ROK, smpp.ESME_RX_T_APPN}

    gateway.send({"dlr-url": callbacks.url()})
    callbacks.wait_for(1)
    found = problems(gateway)["share-full"]
    assert "provider upstream" in found and bound in found
