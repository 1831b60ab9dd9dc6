"""No HTTP login can see, cancel or receive another's messages, whatever they have in common."""

import base64
import hmac
import json
import uuid

import pytest

from harness import HTTP_LOGIN, SMPP_LOGIN, Smsc, request, wait_until
from harness.http_peers import RawHttp, head
from harness.json_api import accepted, basic, message, post
from harness.storage import FULLY_DURABLE, wait_until_settled

# Names that a careless comparison would take for "web".
OTHERS = [{"type": "HTTP", "systemId": name, "password": "other"}
          for name in ("we", "web2", "WEB", "web ", "w%")]


def ask(gateway, method, message_id, authorization):
    """All that an answer shows."""
    answer = request(gateway.http_port, f"/v1/messages/{message_id}", method, None,
                     {"Authorization": authorization})
    return answer.status, answer.body, *(item for item in answer.headers.items()
                                         if item[0] != "Date")


@pytest.mark.parametrize("profile", ["memory/memory/memory", *FULLY_DURABLE])
def test_anothers_id_is_like_an_unknown_one_at_every_stage(durable, smsc):
    durable.credentials += [*OTHERS, {"type": "HTTP", "apiKey": "a-key"}]
    strangers = [*map(basic, OTHERS), "Bearer a-key"]
    smsc.on_submit, smsc.receipts = lambda sent: Smsc.HOLD, None

    def check(status):
        wait_until(lambda: all(
            json.loads(ask(durable, "GET", each, basic(HTTP_LOGIN))[1])["status"] == status
            for each in ids), status)
        answers = {ask(durable, method, each, stranger) for method in ("GET", "DELETE")
                   for each in (*ids, uuid.uuid4()) for stranger in strangers}
        assert [answer[0] for answer in answers] == [404]

    # A message is its sender's, even if it is sent for the account that is another's default.
    durable.start("ingress", "stage-store")
    kannel = request(durable.http_port, "/cgi-bin" + durable.sendsms_target(account="web2"))
    ids = [accepted(post(durable, message()))["id"], durable.send(account="we"),
           kannel.headers["X-Message-Id"]]
    check("queued")
    durable.start("router")
    check("queued")
    durable.start("dispatcher")
    smsc.wait_for(3)
    check("queued")
    if durable.settings["sendium.sms.pending.backend"] != "memory":
        # Its owner would now be told to wait.
        durable.kill("dispatcher", "stage-store")
        durable.start("stage-store").wait_ready("ingress")
        check("queued")
        smsc.held.clear()
        durable.start("dispatcher")
        smsc.wait_for(6)
    smsc.release()
    check("submitted")


def test_an_idempotency_key_tells_nothing_of_anothers_use_of_it(gateway, smsc):
    gateway.credentials += OTHERS
    gateway.start()
    first = accepted(post(gateway, message(), "2-order"))
    # The last would be the first, if a login and its key were just joined.
    answers = [post(gateway, body, key, login) for login, key, body in [
        (OTHERS[0], "2-order", message()), (OTHERS[2], "2-order", message(text="another")),
        (OTHERS[1], "-order", message())]]
    assert all("Idempotent-Replayed" not in answer.headers for answer in answers)
    assert len({first["id"], *(accepted(answer)["id"] for answer in answers)}) == 4
    assert accepted(post(gateway, message(), "2-order")) == first
    smsc.wait_for(4)


def test_twin_messages_are_each_reported_to_their_own_sender_alone(gateway, callbacks):
    """The logins are namesakes across protocols, and share a recipient and a reference."""
    keys = {"web": b"1" * 32, "esme": b"2" * 32}
    gateway.credentials.append(SMPP_LOGIN | {"type": "HTTP"})
    logins = {login["systemId"]: login for login in gateway.credentials if login["type"] == "HTTP"}
    for name, login in logins.items():
        login["callbackSecret"] = "whsec_" + base64.b64encode(keys[name]).decode()
    bound = gateway.start().bind()

    owners = {}
    for name, login in logins.items():
        twin = message(reference="order-17", callback_url=callbacks.url(f"/{name}"))
        owners[accepted(post(gateway, twin, login=login))["id"]] = name
        owners[gateway.send({"dlr-url": callbacks.url(f"/{name}?id=%s")}, to="447700900123",
                            username=name, password=login["password"], account="esme")] = name
    own = bound.submit(destination="447700900123", registered_delivery=1).message_id
    callbacks.wait_for(4)
    bound.wait_for_delivered(1)
    wait_until_settled(gateway)

    assert [receipt.receipt["id"] for receipt in bound.delivered] == [own]
    assert sorted((call.query.get("id") or json.loads(call.body)["id"], call.path[1:])
                  for call in callbacks.requests) == sorted(owners.items())
    for call in filter(lambda call: call.body, callbacks.requests):
        signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode()
        digest = hmac.digest(keys[call.path[1:]], signed + call.body, "sha256")
        assert call.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()


def test_each_request_on_a_shared_connection_proves_its_own_login(gateway, sandbox):
    """As they come from a reverse proxy."""
    gateway.credentials += OTHERS
    gateway.start("ingress", "stage-store")
    target = f"/v1/messages/{gateway.send()}"
    client = sandbox.own(RawHttp(gateway.http_port, b"".join([
        head(target, "GET", f"Authorization: {basic(HTTP_LOGIN)}"), head(target),
        head(target, "GET", f"Authorization: {basic(OTHERS[0])}"),
        head(gateway.sendsms_target()), head("/sendsms")])))
    assert [client.answer().status for _ in range(5)] == [200, 401, 404, 202, 401]


def test_a_refusal_does_not_tell_which_logins_exist(gateway):
    gateway.credentials.append(OTHERS[0] | {"allowedIps": ["192.0.2.1"]})
    gateway.start("ingress", ready=False)
    attempts = [HTTP_LOGIN | {"password": "wrong"}, HTTP_LOGIN | {"systemId": "nobody"}, OTHERS[0],
                SMPP_LOGIN]
    assert len({ask(gateway, "GET", uuid.uuid4(), basic(login)) for login in attempts}) == 1
    for prefix, status in (("", 401), ("/cgi-bin", 403)):
        answers = [request(gateway.http_port, prefix + gateway.sendsms_target(
            username=login["systemId"], password=login["password"])) for login in attempts]
        assert {(answer.status, answer.text) for answer in answers} == {(status, answers[0].text)}
