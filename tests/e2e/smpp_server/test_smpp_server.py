"""The SMPP server, as an application that binds to it sees it."""

import signal
import socket
import uuid

import pytest

from harness import SMPP_LOGIN, is_listening, smpp, wait_until
from harness.web import HOST

TOO_MANY_FOR_ADDRESS = 0x40D
TOO_MANY_FOR_ACCOUNT = 0x40E
CANCEL_SM = 0x08
ENROUTE, DELIVERED, DELETED, UNDELIVERABLE = 1, 2, 4, 5
ESME_RINVMSGID = 0x0C
ESME_RCANCELFAIL = 0x11
ESME_RINVSCHED = 0x61
ESME_RINVEXPIRY = 0x62
OTHER_LOGIN = {"type": "SMPP", "systemId": "other", "password": "other-pw"}


def start_front(gateway, **settings):
    """Enough to bind and to submit."""
    gateway.set_instance("smpp", settings)
    gateway.start("ingress", "stage-store")


def bind_status(gateway, login=SMPP_LOGIN):
    return gateway.connect().bind(login["systemId"], login["password"]).status


def count(gateway, name):
    return gateway.metric("ingress", f"sendium_smpp_server_{name}")


def receipt_ids(client, how_many):
    return [message.receipt["id"] for message in client.wait_for_delivered(how_many)]


def query_body(message_id):
    return smpp.c_string(message_id) + b"\5\0Sendium\0"


def query(client, message_id):
    """The id, state, final date and error code."""
    response = client.call(smpp.QUERY_SM, query_body(message_id))
    assert response.status == smpp.ESME_ROK
    echoed, final_date, (state, error) = response.body.split(b"\0", 2)
    return echoed.decode(), state, final_date.decode(), error


def cancel(client, message_id):
    return client.call(CANCEL_SM, b"\0" + query_body(message_id) + b"\0\0\0").status


def test_a_bind_is_told_the_system_id_and_the_version(gateway):
    start_front(gateway, **{"srv.systemId": "Front"})
    response = gateway.connect().bind(SMPP_LOGIN["systemId"], SMPP_LOGIN["password"])
    assert (response.status, response.body) == (smpp.ESME_ROK, b"Front\0\x02\x10\x00\x01\x34")


def test_a_refused_bind_has_the_status_of_its_cause_and_is_closed(gateway):
    gateway.credentials.append(OTHER_LOGIN | {"allowedIps": ["192.0.2.0/24"]})
    start_front(gateway)
    for system_id, password, status in [
        ("nobody", "esme-pw", smpp.ESME_RINVSYSID),
        ("web", "web-secret", smpp.ESME_RINVSYSID),
        ("esme", "guess", smpp.ESME_RINVPASWD),
        ("other", "other-pw", smpp.ESME_RBINDFAIL),
    ]:
        client = gateway.connect()
        assert client.bind(system_id, password).status == status
        client.wait_closed()
    assert "guess" not in gateway.log("ingress")


@pytest.mark.parametrize("key, status", [
    ("srv.maxConnections", smpp.ESME_RBINDFAIL),
    ("srv.maxConnectionsPerIP", TOO_MANY_FOR_ADDRESS),
    ("conf.maxConnectionsPerUser.default", TOO_MANY_FOR_ACCOUNT),
])
def test_a_bind_over_a_limit_is_refused_until_another_leaves(gateway, key, status):
    start_front(gateway, **{key: 1})
    first = gateway.bind()
    assert bind_status(gateway) == status
    first.close()
    wait_until(lambda: bind_status(gateway) == smpp.ESME_ROK, "a free place")


def test_a_connection_that_does_not_bind_is_closed(gateway):
    start_front(gateway, **{"srv.bindTimeout": 500})
    bound = gateway.bind()
    gateway.connect().wait_closed()
    assert bound.call(smpp.ENQUIRE_LINK).status == smpp.ESME_ROK


def test_commands_out_of_place_are_refused(gateway):
    start_front(gateway)
    assert gateway.connect().submit().status == smpp.ESME_RINVBNDSTS
    client = gateway.bind(smpp.BIND_RECEIVER)
    assert client.submit().status == smpp.ESME_RINVBNDSTS
    assert client.bind("esme", "esme-pw").status == smpp.ESME_RALYBND
    for command, body in [(0x99, b""), (smpp.DELIVER_SM, smpp.Message().encode())]:
        response = client.call(command, body)
        assert (response.command, response.status) == (smpp.GENERIC_NACK, smpp.ESME_RINVCMDID)
    assert client.call(smpp.UNBIND).status == smpp.ESME_ROK
    client.wait_closed()


def test_a_bad_submit_has_the_status_of_its_cause_and_the_bind_goes_on(gateway):
    start_front(gateway)
    client = gateway.bind()
    for fields, status in [
        ({"short_message": b""}, smpp.ESME_RINVMSGLEN),
        ({"short_message": b"\x09\x00", "esm_class": smpp.ESM_UDHI}, smpp.ESME_RINVMSGLEN),
        ({"destination": "12ab"}, smpp.ESME_RINVDSTADR),
        ({"source": "1" * 21}, smpp.ESME_RINVSRCADR),
        ({"schedule": "tomorrow"}, ESME_RINVSCHED),
        ({"validity": "never"}, ESME_RINVEXPIRY),
    ]:
        assert client.submit(**fields).status == status, fields
    assert client.call(smpp.SUBMIT_SM, b"\0\1").status != smpp.ESME_ROK
    assert client.submit().status == smpp.ESME_ROK


def test_a_bind_over_its_rate_is_throttled(gateway):
    start_front(gateway, **{"conf.maxRate.default": 2})
    client = gateway.bind()
    responses = [client.response(sent) for sent in [client.send_submit() for _ in range(50)]]
    assert [response.status for response in responses[:2]] == [smpp.ESME_ROK] * 2
    assert {(response.command, response.status) for response in responses if response.status} == {
        (smpp.GENERIC_NACK, smpp.ESME_RTHROTTLED)}


def test_a_full_store_refuses(gateway):
    gateway.settings["sendium.sms.pending.capacity"] = 2
    start_front(gateway)
    client = gateway.bind()
    assert [client.submit().status for _ in range(3)] == [0, 0, smpp.ESME_RMSGQFUL]


def test_without_the_store_a_submit_is_refused_and_probes_are_answered(gateway):
    start_front(gateway)
    client = gateway.bind()
    gateway.kill("stage-store")
    sent = client.send_submit()
    assert client.call(smpp.ENQUIRE_LINK).status == smpp.ESME_ROK
    assert client.response(sent).status == smpp.ESME_RSYSERR


def test_a_window_of_submits_gets_ids_and_arrives_once(gateway, smsc):
    client = gateway.start().bind(smpp.BIND_TRANSMITTER)
    texts = [f"code {number}" for number in range(2000)]
    ids = {client.response(sent).message_id for sent in [client.send_submit(t) for t in texts]}
    assert len(ids) == len(texts)
    assert all(str(uuid.UUID(given)) == given for given in ids)
    assert set(smsc.wait_for_texts(texts).values()) == {1}


def test_data_sm_is_accepted(gateway, smsc):
    client = gateway.start().bind()
    body = b"\0\5\0Bank\0\1\1" + b"306900000001\0" + b"\0\0\0" + b"\x04\x24\x00\x02Hi"
    response = client.call(smpp.DATA_SM, body)
    assert (response.command, response.status) == (smpp.DATA_SM | smpp.RESPONSE, smpp.ESME_ROK)
    assert smsc.wait_for(1)[0].text == "Hi"


def udh_part(number):
    return {"esm_class": smpp.ESM_UDHI, "short_message": b"\5\0\3\x2b\2%cpart%d" % (number, number)}


def test_each_part_has_its_own_id_and_receipt(gateway, smsc):
    client = gateway.start().bind()
    ids = [client.submit(registered_delivery=1, **udh_part(number)).message_id for number in (2, 1)]
    assert sorted(receipt_ids(client, 2)) == sorted(ids)
    assert "".join(message.text for message in smsc.messages) == "part1part2"
    assert [query(client, given)[:2] for given in ids] == [(given, DELIVERED) for given in ids]


def test_query_sm_follows_a_message_to_its_end(gateway, smsc):
    smsc.receipts = None
    client = gateway.start().bind()
    given = client.submit(registered_delivery=1).message_id
    assert query(client, given) == (given, ENROUTE, "", 0)
    smsc.send_receipt(smsc.wait_for(1)[0], "UNDELIV", err=34)
    client.wait_for_delivered(1)
    _, state, final_date, error = query(client, given)
    assert (state, len(final_date), error) == (UNDELIVERABLE, 16, 34)
    assert cancel(client, given) == ESME_RCANCELFAIL


def test_cancel_sm_with_any_parts_id_stops_a_waiting_message(gateway, smsc):
    client = gateway.start("ingress", "stage-store").bind()
    first, second = (client.submit(registered_delivery=1, **udh_part(number)).message_id
                     for number in (1, 2))
    assert cancel(client, second) == smpp.ESME_ROK
    assert query(client, first)[1] == DELETED
    assert [message.receipt["stat"] for message in client.wait_for_delivered(2)] == ["DELETED"] * 2
    gateway.start("router", "dispatcher")
    client.submit("later")
    assert [message.text for message in smsc.wait_for(1)] == ["later"]


def test_a_login_can_neither_query_nor_cancel_what_is_not_its_own(gateway):
    gateway.credentials += [OTHER_LOGIN, {"type": "HTTP", "systemId": "other", "password": "pw"}]
    start_front(gateway)
    stranger = gateway.bind(login=OTHER_LOGIN)
    for given in (gateway.bind().submit().message_id, gateway.send(username="other", password="pw"),
                  str(uuid.uuid4()), "17", ""):
        assert stranger.call(smpp.QUERY_SM, query_body(given)).status == ESME_RINVMSGID
        assert cancel(stranger, given) == ESME_RINVMSGID
    assert cancel(gateway.connect(), "17") == smpp.ESME_RINVBNDSTS


def test_an_account_may_have_limits_of_its_own(gateway):
    gateway.credentials.append(OTHER_LOGIN | {"accountId": "big.shop"})
    start_front(gateway, **{"conf.maxConnectionsPerUser.default": 1, "conf.maxRate.default": 0.01,
                            "conf.maxConnectionsPerUser.big.shop": 2, "conf.maxRate.big.shop": 0})
    for login, binds, second_submit in [(SMPP_LOGIN, 1, smpp.ESME_RTHROTTLED), (OTHER_LOGIN, 2, 0)]:
        client, *_ = (gateway.bind(login=login) for _ in range(binds))
        assert bind_status(gateway, login) == TOO_MANY_FOR_ACCOUNT
        assert [client.submit().status for _ in range(2)] == [smpp.ESME_ROK, second_submit]
    assert "no effect" not in gateway.log("ingress")


def test_each_coding_is_read_in_the_charset_that_is_set_for_it(gateway, smsc):
    gateway.set_instance("smpp", {"charset.gsm": "UTF-8", "charset.latin1": "ISO-8859-15",
                                  "charset.ucs2": "UTF-16LE"})
    client = gateway.start().bind()
    for coding, charset in [(0, "utf-8"), (3, "iso-8859-15"), (8, "utf-16-le")]:
        client.submit(data_coding=coding, short_message="œ€".encode(charset))
    assert [message.text for message in smsc.wait_for(3)] == ["œ€"] * 3
    assert client.submit(short_message=b"\xff").status == smpp.ESME_RINVMSGLEN


def test_a_silent_client_is_probed_and_kept_only_if_it_answers(gateway, sandbox):
    gateway.credentials.append(OTHER_LOGIN)
    start_front(gateway, **{"srv.maxInactivityTime": "200ms", "conf.responseTout.esme": 500})
    answering = gateway.bind(login=OTHER_LOGIN)
    mute = sandbox.own(socket.create_connection((HOST, gateway.smpp_port)))
    mute.sendall(smpp.encode(smpp.BIND_TRANSMITTER, 1, smpp.bind_body("esme", "esme-pw")))
    gateway["ingress"].wait_for_log("the bind of esme ended: the peer has answered nothing")
    wait_until(lambda: answering.pdus[-1].command == smpp.ENQUIRE_LINK, "a probe")
    assert answering.submit().status == smpp.ESME_ROK


@pytest.mark.parametrize("key, shows_text", [("log.pdus", False), ("log.bytes", True)])
def test_pdus_are_logged_on_request_but_never_a_password(gateway, key, shows_text):
    start_front(gateway, **{key: True})
    client = gateway.bind()
    client.call(smpp.ENQUIRE_LINK)
    client.submit("secret")
    log = gateway.log("ingress")
    assert "submit_sm_resp, sequence 3, ESME_ROK" in log and "enquire_link" not in log
    assert (b"secret".hex().upper() in log) == shows_text
    assert "esme-pw" not in log and b"esme-pw".hex().upper() not in log


@pytest.mark.parametrize("reverse, addresses", [
    (None, ("306900000001", "Sendium")),
    (True, ("Sendium", "306900000001")),
])
def test_a_receipt_has_the_id_as_text_and_as_a_tlv(gateway, reverse, addresses):
    gateway.set_instance("smpp", {"flag.reverseDlrSrcDst": reverse})
    client = gateway.start().bind()
    given = client.submit(registered_delivery=1).message_id
    [message] = client.wait_for_delivered(1)
    assert message.esm_class == smpp.ESM_RECEIPT
    assert (message.source, message.destination) == addresses
    assert (message.receipt["id"], message.receipt["stat"]) == (given, "DELIVRD")
    assert message.tlvs[smpp.TLV_RECEIPTED_MESSAGE_ID] == smpp.c_string(given)
    assert message.tlvs[smpp.TLV_MESSAGE_STATE] == b"\2"


def test_receipts_wait_for_a_receiver_of_their_own_login(gateway, smsc):
    gateway.credentials.append(OTHER_LOGIN)
    gateway.set_instance("smpp", {"conf.maxPending.default": 3})
    stranger = gateway.start().bind(login=OTHER_LOGIN)
    sender = gateway.bind(smpp.BIND_TRANSMITTER)
    ids = [sender.submit(registered_delivery=1).message_id for _ in range(20)]
    wait_until(lambda: len(smsc.received(smpp.DELIVER_SM | smpp.RESPONSE)) == 20, "the receipts")
    assert sorted(receipt_ids(gateway.bind(smpp.BIND_RECEIVER), 20)) == sorted(ids)
    assert stranger.delivered == sender.delivered == []


def test_a_receipt_comes_again_until_it_is_acknowledged(gateway):
    silent = gateway.start().bind(deliver_status=None)
    given = silent.submit(registered_delivery=1).message_id
    silent.wait_for_delivered(1)
    silent.close()
    client = gateway.bind(deliver_status=smpp.ESME_RX_T_APPN)
    client.wait_for_delivered(1)
    client.deliver_status = smpp.ESME_ROK
    wait_until(lambda: count(gateway, "delivered_receipts_total") == 1, "the acknowledgement")
    assert set(receipt_ids(client, 2)) == {given}

    gateway.restart("ingress")
    client = gateway.bind()
    later = client.submit(registered_delivery=1).message_id
    assert receipt_ids(client, 1) == [later]


def test_a_receipt_outlives_a_killed_ingress(gateway):
    silent = gateway.start().bind(deliver_status=None)
    given = silent.submit(registered_delivery=1).message_id
    silent.wait_for_delivered(1)
    gateway.kill("ingress")
    assert receipt_ids(gateway.start("ingress").bind(), 1) == [given]


def test_a_bind_gets_receipts_after_the_store_restarts(gateway):
    client = gateway.start().bind()
    gateway.kill("stage-store")
    gateway.start("stage-store").wait_ready()
    given = client.submit(registered_delivery=1).message_id
    assert receipt_ids(client, 1) == [given]


def test_a_stop_answers_what_was_submitted_and_then_unbinds(gateway):
    start_front(gateway)
    client = gateway.bind()
    gateway["stage-store"].signal(signal.SIGSTOP)
    try:
        sent = client.send_submit()
        client.call(smpp.ENQUIRE_LINK)
        gateway["ingress"].signal(signal.SIGTERM)
        wait_until(lambda: not is_listening(gateway.smpp_port), "the port to close")
    finally:
        gateway["stage-store"].signal(signal.SIGCONT)
    client.wait_closed()
    assert client.responses[sent].status == smpp.ESME_ROK
    assert client.pdus[-1].command == smpp.UNBIND
    assert gateway["ingress"].wait() == 0


def test_a_reload_keeps_binds_and_applies_to_new_ones(gateway):
    start_front(gateway)
    client = gateway.bind()
    gateway.credentials.append(OTHER_LOGIN)
    gateway.reload()
    wait_until(lambda: bind_status(gateway, OTHER_LOGIN) == smpp.ESME_ROK, "the new login")
    assert client.submit().status == smpp.ESME_ROK


def test_a_reload_moves_the_listener(gateway, sandbox):
    start_front(gateway)
    client, old_port = gateway.bind(), gateway.smpp_port
    gateway.smpp_port = sandbox.port()
    gateway.set_instance("smpp", {"srv.port": gateway.smpp_port})
    gateway.reload()
    client.wait_closed()
    assert client.pdus[-1].command == smpp.UNBIND
    assert not is_listening(old_port)
    assert gateway.bind().submit().status == smpp.ESME_ROK


def test_a_renamed_server_keeps_its_binds_and_a_taken_port_changes_nothing(gateway, smsc):
    start_front(gateway)
    client = gateway.bind()
    gateway.settings = {key.replace(".smpp.", ".front."): value
                        for key, value in gateway.settings.items()}
    gateway.reload()
    wait_until(lambda: gateway.metric("ingress", "sendium_smpp_server_binds",
                                      instance_name="front") == 1, "the new name")
    gateway.set_instance("front", {"srv.port": gateway.sandbox.port(), "srv.proxy.enabled": True,
                                   "srv.proxy.port": smsc.port})
    gateway.reload()
    gateway["ingress"].wait_for_log("reload failed.*cannot listen")
    assert client.submit().status == gateway.bind().submit().status == smpp.ESME_ROK
