"""What a reload takes from a login ends at once, on connections that are open too."""

import signal

import pytest

from harness import HTTP_LOGIN, SMPP_LOGIN, smpp, wait_until
from harness.http_peers import RawHttp, head
from harness.smpp_peers import bind_request, dial, status_after

OTHER_LOGIN = {"type": "SMPP", "systemId": "other", "password": "other-pw"}
SUBMIT = smpp.encode(smpp.SUBMIT_SM, 2, smpp.Message(short_message=b"x").encode())


def reload(gateway):
    reloads = gateway.log("ingress").count("reloaded")
    gateway.reload()
    wait_until(lambda: gateway.log("ingress").count("reloaded") > reloads, "the reload")


def hashed(gateway, login, password=None):
    made = gateway.sandbox.run("openssl", "passwd", "-6", password or login["password"]).stdout
    return {"type": login["type"], "systemId": login["systemId"], "passwordHash": made.strip()}


def assert_unbound(client):
    client.wait_closed()
    assert client.pdus[-1].command == smpp.UNBIND


CHANGES = {
    "removed": lambda gateway, login: login | {"systemId": "renamed"},
    "left without a password": lambda gateway, login: login | {"password": None},
    "password": lambda gateway, login: login | {"password": "new-pw"},
    "hash": lambda gateway, login: hashed(gateway, login, "new-pw"),
    "addresses": lambda gateway, login: login | {"allowedIps": ["192.0.2.0/24"]},
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_login_that_would_now_be_refused_is_unbound_and_another_stays(gateway, change):
    gateway.credentials.append(OTHER_LOGIN)
    gateway.start("ingress", "stage-store")
    revoked = [gateway.bind(), gateway.bind(smpp.BIND_RECEIVER)]
    other = gateway.bind(login=OTHER_LOGIN)
    gateway.credentials[1] = CHANGES[change](gateway, SMPP_LOGIN)
    reload(gateway)
    for client in revoked:
        assert_unbound(client)
    assert other.submit().status == smpp.ESME_ROK


@pytest.mark.threads
def test_a_bind_that_would_still_be_accepted_stays(gateway):
    gateway.credentials[1] = hashed(gateway, SMPP_LOGIN)
    client = gateway.start("ingress", "stage-store").bind()
    gateway.credentials[1] |= {"allowedIps": ["127.0.0.0/8"], "maxRate": 100}
    reload(gateway)
    assert client.submit().status == smpp.ESME_ROK
    assert client.pdus[-1].command != smpp.UNBIND


def test_a_client_that_ignores_the_unbind_can_send_nothing_more(gateway, sandbox):
    gateway.start("ingress", "stage-store")
    stubborn = dial(sandbox, gateway.smpp_port)
    assert status_after(stubborn, bind_request(SMPP_LOGIN)) == smpp.ESME_ROK
    del gateway.credentials[1]
    reload(gateway)
    assert smpp.HEADER.unpack_from(stubborn.recv(4096))[1] == smpp.UNBIND
    assert status_after(stubborn, SUBMIT) == smpp.ESME_RINVBNDSTS
    assert gateway.metric("ingress", "sendium_ingress_admitted_total") == 0


def test_what_it_had_submitted_is_answered_and_its_receipt_is_kept(gateway):
    client = gateway.start().bind()
    gateway["stage-store"].signal(signal.SIGSTOP)
    sequence = client.send_submit(registered_delivery=1)
    client.call(smpp.ENQUIRE_LINK)
    gateway.credentials[1]["password"] = "new-pw"
    reload(gateway)
    gateway["stage-store"].signal(signal.SIGCONT)
    assert_unbound(client)
    answer = client.responses[sequence]
    assert (answer.status, client.delivered) == (smpp.ESME_ROK, [])

    [receipt] = gateway.bind(login=gateway.credentials[1]).wait_for_delivered(1)
    assert receipt.receipt["id"] == answer.message_id


@pytest.mark.threads
def test_a_bind_whose_password_is_being_hashed_is_judged_by_the_new_file(gateway):
    slow = gateway.sandbox.run("openssl", "passwd", "-6", "-salt", "rounds=3000000$salt",
                               SMPP_LOGIN["password"]).stdout.strip()
    gateway.credentials[1] = {"type": "SMPP", "systemId": "esme", "passwordHash": slow}
    gateway.set_instance("smpp", {"srv.bindTimeout": 60_000})  # a busy machine hashes slowly
    client = gateway.start("ingress", "stage-store").connect()
    sequence = client.send(smpp.BIND_TRANSCEIVER, smpp.bind_body("esme", SMPP_LOGIN["password"]))
    client.call(smpp.ENQUIRE_LINK)
    del gateway.credentials[1]
    reload(gateway)
    client.wait_closed()
    assert client.responses[sequence].status == smpp.ESME_RINVSYSID or \
        client.pdus[-1].command == smpp.UNBIND


@pytest.mark.parametrize("limit, stay", [("conf.maxConnectionsPerUser.esme", [0, 1, 3]),
                                         ("srv.maxConnectionsPerIP", [0, 1]),
                                         ("srv.maxConnections", [0, 1])])
def test_a_lowered_limit_unbinds_the_newest(gateway, limit, stay):
    gateway.credentials.append(OTHER_LOGIN)
    gateway.start("ingress", "stage-store")
    clients = [gateway.bind(login=login) for login in [SMPP_LOGIN] * 3 + [OTHER_LOGIN]]
    gateway.set_instance("smpp", {limit: 2})
    reload(gateway)
    for at, client in enumerate(clients):
        if at in stay:
            assert client.submit().status == smpp.ESME_ROK
        else:
            assert_unbound(client)


@pytest.mark.threads
@pytest.mark.parametrize("change", CHANGES)
def test_an_open_http_connection_and_a_begun_request_gain_nothing(gateway, sandbox, change):
    gateway.credentials[0] = hashed(gateway, HTTP_LOGIN)
    gateway.start("ingress", "stage-store")
    asking = head(gateway.sendsms_target())
    client = sandbox.own(RawHttp(gateway.http_port, asking + asking[:-2]))
    assert client.answer().status == 202
    gateway.credentials[0] = CHANGES[change](gateway, HTTP_LOGIN)
    reload(gateway)
    client.send(asking[-2:] + asking)
    assert [client.answer().status, client.answer().status] == [401, 401]
