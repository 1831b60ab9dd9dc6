"""What the JSON API tells of a message after it was accepted: callbacks, GET and DELETE."""

import base64
import contextlib
import json
import re
import signal
import sqlite3
import time
import uuid
from types import SimpleNamespace

import pytest

from harness import BIN, REPOSITORY, SMPP_LOGIN, Smsc, is_listening, request, smpp, wait_until
from harness.json_api import cancel, post_one, read
from harness.storage import FULLY_DURABLE

OLD, NEW = ("whsec_" + base64.b64encode(bytes([seed]) * 32).decode() for seed in (0xA1, 0xB2))
FILE = "file/file/file"
LATER = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(time.time() + 86400))


def wait_for_status(gateway, message_id, status):
    wait_until(lambda: read(gateway, message_id).json()["status"] == status, status)
    return read(gateway, message_id).json()


def events(message):
    return [event["event"] for event in message["timeline"]]


def documented_verifier(now=time.time):
    """The example of docs/webhooks.md, on this clock."""
    example = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs/webhooks.md").read_text(), re.S)
    names = {}
    exec(example[1], names)
    names["time"] = SimpleNamespace(time=now)
    return names["verify"]


def signers(call):
    return [secret for secret in (NEW, OLD)
            if documented_verifier()(secret, call.headers, call.body)]


def reload_secret(gateway, secret, outcome="configuration reloaded"):
    before = gateway.log("dispatcher").count(outcome)
    gateway.credentials[0]["callbackSecret"] = secret
    gateway.write()
    wait_until(lambda: gateway.log("dispatcher").count(outcome) > before, outcome)


def test_the_documented_example_refuses_only_a_changed_or_old_callback(gateway, callbacks):
    gateway.credentials[0]["callbackSecret"] = OLD
    reference = 'заказ "17"\n'
    message_id = post_one(gateway.start(), reference=reference, callback_url=callbacks.url("/e?%d"))

    call = callbacks.wait_for(1)[0]
    event = json.loads(call.body)
    assert (call.method, call.target) == ("POST", "/e?%d")
    assert event == {
        "event_id": call.headers["webhook-id"], "id": message_id, "status": "delivered",
        "reference": reference, "from": "Shop", "to": "+447700900123",
        "occurred_at": read(gateway, message_id).json()["timeline"][-1]["at"]}
    assert read(gateway, message_id).json()["reference"] == reference
    assert signers(call) == [OLD]

    verify, headers = documented_verifier(), dict(call.headers)
    assert verify(OLD, headers, call.body)
    assert not verify(OLD, headers, call.body.replace(b"delivered", b"failed"))
    for change in ({"webhook-id": message_id}, {"webhook-signature": "v1,é"},
                   {"webhook-timestamp": str(int(headers["webhook-timestamp"]) + 1)},
                   {"webhook-timestamp": "soon"}):
        assert not verify(OLD, headers | change, call.body)
    assert not verify(OLD, {}, call.body)
    assert not documented_verifier(lambda: time.time() + 301)(OLD, headers, call.body)


def test_a_reload_rotates_the_secret_and_a_bad_one_keeps_the_last(gateway, callbacks):
    def next_call():
        count = len(callbacks.requests)
        post_one(gateway, callback_url=callbacks.url("/"))
        return callbacks.wait_for(count + 1)[-1]

    gateway.start()
    assert "webhook-signature" not in next_call().headers
    reload_secret(gateway, [NEW, OLD])
    assert signers(next_call()) == [NEW, OLD]
    reload_secret(gateway, NEW)
    assert signers(next_call()) == [NEW]
    reload_secret(gateway, OLD[:-1], "reload failed")
    assert signers(next_call()) == [NEW]

    gateway.stop("dispatcher")
    assert gateway.spawn("dispatcher").wait() == 2
    assert "credentials.yml:2: callbackSecret" in gateway.log("dispatcher")
    assert not any(OLD[6:-1] in gateway.log(service) for service in gateway.processes)


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_an_event_is_the_same_in_a_retry_after_a_crash_and_in_a_replay(durable, callbacks):
    durable.credentials[0]["callbackSecret"] = OLD
    durable.settings |= {"sendium.callbacks.retry.first": "50ms",
                         "sendium.callbacks.retry.longest": "100ms"}
    callbacks.status = 500
    post_one(durable.start(), reference="r", callback_url=callbacks.url("/"))
    assert signers(callbacks.wait_for(2)[1]) == [OLD]

    durable.kill()
    durable.settings["sendium.callbacks.attempts"] = 1
    durable.credentials[0]["callbackSecret"] = NEW
    durable.start()
    wait_until(lambda: durable.metric("stage-store", "sendium_dlr_records", kind="exhausted"),
               "the event to be given up")
    callbacks.status = 200
    assert durable.command("outbox", "replay").returncode == 0
    wait_until(lambda: durable.webhook_calls("delivered"), "the replay")

    calls = callbacks.wait_for(4)
    assert len({(call.headers["webhook-id"], call.headers["X-Event-Id"], call.body)
                for call in calls}) == 1
    assert signers(calls[-1]) == [NEW]


def test_a_callback_and_a_get_agree_on_every_ending(gateway, smsc, callbacks):
    smsc.receipts = None
    smsc.on_submit = lambda sent: smpp.ESME_RINVDSTADR if sent.text == "refused" else smpp.ESME_ROK
    gateway.settings["sendium.dlr.timeout"] = "2s"
    gateway.start()
    endings = {"DELIVRD": "delivered", "UNDELIV": "failed", "EXPIRED": "expired",
               "DELETED": "failed", "UNKNOWN": "unknown", "refused": "failed",
               "silent": "unknown", "withdrawn": "cancelled"}
    for case in endings:
        message_id = post_one(gateway, text=case, reference=case, callback_url=callbacks.url("/"),
                              **({"send_at": LATER} if case == "withdrawn" else {}))
        if case == "withdrawn":
            assert cancel(gateway, message_id).status == 200
        elif case.isupper():
            smsc.wait_for_texts([case])
            smsc.send_receipt(smsc.messages[-1], case, err=7)

    told = {event["reference"]: event
            for event in (json.loads(call.body) for call in callbacks.wait_for(len(endings)))}
    assert {case: event["status"] for case, event in told.items()} == endings
    for event in told.values():
        message = read(gateway, event["id"]).json()
        assert (message["status"], message["final"]) == (event["status"], True)
    assert told["UNDELIV"]["error"] == "007" and "reason" not in told["UNDELIV"]
    assert "no receipt" in told["silent"]["reason"] and "error" not in told["DELIVRD"]


def test_a_callback_url_with_a_space_or_an_accent_is_called(gateway, callbacks):
    post_one(gateway.start(), callback_url=callbacks.url("/a b/é%20?order=Zoë 1%d"))
    assert callbacks.wait_for(1)[0].target == "/a%20b/%C3%A9%20?order=Zo%C3%AB%201%d"


def test_an_expiry_at_the_end_of_time_is_read_back_in_rfc_3339(gateway):
    message_id = post_one(gateway.start(), send_at=LATER, expires_at="9999-12-31T23:59:59-05:00")
    assert read(gateway, message_id).json()["expires_at"] == "9999-12-31T23:59:59.999Z"


def test_a_message_without_a_callback_url_goes_from_queued_to_delivered(gateway, smsc):
    smsc.receipts = None
    gateway.start("ingress", "router", "stage-store")
    message_id = post_one(gateway, **{"from": "+4930123"})
    assert events(wait_for_status(gateway, message_id, "queued")) == ["accepted"]
    gateway.start("dispatcher")
    assert not wait_for_status(gateway, message_id, "submitted")["final"]
    assert smsc.messages[0].registered_delivery & 1
    smsc.send_receipt(smsc.messages[0])

    message = wait_for_status(gateway, message_id, "delivered")
    times = [event.pop("at") for event in message["timeline"]]
    assert times == sorted(times)
    assert message == {
        "id": message_id, "status": "delivered", "final": True, "from": "+4930123",
        "to": "+447700900123",
        "timeline": [{"event": "accepted"}, {"event": "submitted", "provider": "upstream"},
                     {"event": "delivered", "provider": "upstream"}]}


def test_the_sender_is_not_told_of_a_copy(gateway, new_smsc):
    gateway.add_provider("archive", new_smsc(on_submit=lambda _: smpp.ESME_RINVDSTADR))
    gateway.routes.insert(0, "+archive::default:")
    message_id = post_one(gateway.start())
    wait_until(lambda: "rejected" in gateway.command("message", "show", message_id).stdout,
               "the copy to end")
    message = wait_for_status(gateway, message_id, "delivered")
    assert events(message) == ["accepted", "submitted", "delivered"]
    assert "archive" not in json.dumps(message)


def test_an_unroutable_message_is_just_queued_and_can_be_cancelled(gateway):
    gateway.routes[:] = ["upstream:to:startsWith:1"]
    message_id = post_one(gateway.start())
    wait_until(lambda: json.loads(gateway.command("message", "show", "--json", message_id).stdout)
               .get("unroutable"), "the router to give up")
    message = read(gateway, message_id).json()
    assert (message["status"], set(message)) == (
        "queued", {"id", "status", "final", "from", "to", "timeline"})
    assert cancel(gateway, message_id).status == 200


def test_any_ingress_reads_any_dialects_message_until_retention_ends(gateway, sandbox):
    gateway.use_profile(FILE).start()
    port = sandbox.port()
    sandbox.spawn("second", [BIN / "sendium-ingress", "-c", gateway.conf], {
        "SENDIUM_HTTP_PORT": port, "SENDIUM_INGRESS_ADMIN_PORT": sandbox.port(),
        "OUTSMS_INSTANCE_SMPP_SRV_PORT": sandbox.port()})
    wait_until(lambda: is_listening(port), "the second ingress")
    kannel = request(gateway.http_port, "/cgi-bin" + gateway.sendsms_target())
    ids = [post_one(gateway), gateway.send(), kannel.headers["X-Message-Id"]]

    def statuses():
        return [read(gateway, message_id, port=port).json()["status"] for message_id in ids]
    wait_until(lambda: statuses() == ["delivered", "submitted", "submitted"], statuses)
    assert all(read(gateway, message_id).json()["final"] for message_id in ids)
    gateway.restart("stage-store")
    assert statuses() == ["delivered", "submitted", "submitted"]

    gateway.settings["sendium.dlr.retention"] = "1s"
    gateway.restart("stage-store")
    wait_until(lambda: statuses() == [404] * 3, statuses)


def test_another_logins_id_is_answered_exactly_like_an_unknown_one(gateway):
    namesake = SMPP_LOGIN | {"type": "HTTP"}
    gateway.credentials.append(namesake)
    gateway.start()
    waiting, finished = post_one(gateway, send_at=LATER), post_one(gateway)
    wait_for_status(gateway, finished, "delivered")
    over_smpp = gateway.bind().submit("hello").message_id

    answers = [ask(gateway, message_id, login=namesake) for ask in (read, cancel)
               for message_id in (waiting, finished, over_smpp, uuid.uuid4(), "nonsense")]

    assert {answer.status for answer in answers} == {404}
    assert len({(answer.body, *(item for item in answer.headers.items() if item[0] != "Date"))
                for answer in answers}) == 1
    assert read(gateway, waiting).json()["status"] == "scheduled"


@pytest.mark.parametrize("profile", ["memory/memory/memory", *FULLY_DURABLE])
def test_delete_stops_a_waiting_message_and_refuses_one_that_is_under_way(durable, smsc):
    smsc.on_submit = lambda sent: Smsc.HOLD
    durable.start("ingress", "router", "stage-store")
    waiting = [post_one(durable, send_at=LATER), post_one(durable), durable.send()]
    assert read(durable, waiting[0]).json()["send_at"] == LATER
    for message_id in waiting * 2:
        answer = cancel(durable, message_id)
        assert (answer.status, answer.json()) == (200, {"id": message_id, "status": "cancelled"})
        assert events(read(durable, message_id).json()) == ["accepted", "cancelled"]

    under_way = post_one(durable.start("dispatcher"), text="under way")
    smsc.wait_for(1)
    assert cancel(durable, under_way).status == 409
    smsc.release()
    wait_for_status(durable, under_way, "delivered")
    assert cancel(durable, under_way).status == 409
    assert smsc.texts() == {"under way": 1}


def test_after_a_crash_delete_is_503_until_the_dispatcher_says_what_it_holds(gateway, smsc):
    smsc.on_submit = lambda sent: Smsc.HOLD
    gateway.use_profile(FILE).start()
    held, scheduled = post_one(gateway), post_one(gateway, send_at=LATER)
    smsc.wait_for(1)
    gateway["dispatcher"].signal(signal.SIGSTOP)
    try:
        gateway.kill("stage-store")
        gateway.start("stage-store").wait_ready("ingress")
        answer = cancel(gateway, held)
        assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
        assert read(gateway, held).json()["status"] == "queued"
    finally:
        gateway["dispatcher"].signal(signal.SIGCONT)

    wait_until(lambda: cancel(gateway, held).status == 409, "the dispatcher's report")
    assert cancel(gateway, scheduled).status == 200
    smsc.release()


def everything_in_the_tables(gateway, postgres):
    """As text, in which bytes are hex digits."""
    if postgres:
        return postgres.server.client("pg_dump", "--schema", postgres.name).lower()
    with contextlib.closing(
            sqlite3.connect(f"file:{gateway.data}/sendium.db?mode=ro", uri=True)) as database:
        database.execute("BEGIN")
        return "\n".join(database.iterdump()).lower()


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_the_store_keeps_no_text_of_a_finished_message_and_no_secret(request, durable, profile,
                                                                     smsc, callbacks):
    postgres = request.getfixturevalue("postgres") if profile != FILE else None
    text, reference, key = b"Code 493817 is yours", b"order-17", base64.b64decode(OLD[6:])

    def stored(*needles):
        tables = everything_in_the_tables(durable, postgres)
        return [needle for needle in needles if needle.hex() in tables]

    durable.credentials[0]["callbackSecret"] = OLD
    durable.settings["sendium.callbacks.attempts"] = 1
    smsc.receipts, callbacks.status = None, 500
    durable.start("ingress", "router", "stage-store")
    fields = {"text": text.decode(), "reference": reference.decode(),
              "callback_url": callbacks.url("/")}
    sent, cancelled = post_one(durable, **fields), post_one(durable, send_at=LATER, **fields)
    assert stored(text, key, OLD.encode()) == [text]

    assert cancel(durable, cancelled).status == 200
    wait_for_status(durable.start("dispatcher"), sent, "submitted")
    receipt = smsc.receipt_for(smsc.messages[0])
    receipt.short_message += text  # as providers do
    smsc.deliver(receipt)
    wait_until(lambda: durable.metric("stage-store", "sendium_dlr_records", kind="exhausted") == 2,
               "both events to be kept for a replay")

    wait_until(lambda: stored(text, key, OLD.encode(), reference) == [reference], "the text to go")
    assert read(durable, sent).json()["status"] == "delivered"
    durable.stop()
    assert not [path for path in durable.data.iterdir()
                if path.is_file() and text in path.read_bytes()]
