"""SMPP clients that are slow, silent, deaf or too many. Another login is served all the while."""

import contextlib
import resource
import signal
import ssl
import time

import pytest

from harness import SMPP_LOGIN, smpp, wait_until
from harness.dispatch import counted
from harness.smpp_peers import (
    bind_request, dial, enable_tls, is_closed, part, status_after, submit_all)
from harness.storage import depths, records, wait_until_settled
from harness.usage import descriptor_limit, descriptors, within

OTHER_LOGIN = {"type": "SMPP", "systemId": "other", "password": "other-pw"}
ELSEWHERE = "127.0.0.2"
MOST_UNBOUND = 1024
BIND = bind_request(SMPP_LOGIN)
SUBMIT = smpp.encode(smpp.SUBMIT_SM, 2, smpp.Message().encode())
PROBE = smpp.encode(smpp.ENQUIRE_LINK, 3)


@pytest.fixture
def gateway(gateway):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gateway.credentials.append(dict(OTHER_LOGIN))
    gateway.set_instance("smpp", {"srv.bindTimeout": 600_000})
    return gateway


def assert_served(gateway):
    """Another login binds, sends and gets its receipt."""
    client = gateway.bind(login=OTHER_LOGIN)
    sent = client.submit(registered_delivery=1)
    assert sent.status == smpp.ESME_ROK
    assert client.wait_for_delivered(1)[0].receipt["id"] == sent.message_id
    assert client.call(smpp.UNBIND).status == smpp.ESME_ROK


def bound_socket(gateway, request=BIND):
    connection = dial(gateway.sandbox, gateway.smpp_port)
    assert status_after(connection, request) == smpp.ESME_ROK
    return connection


def pump(connection, pdu, patience):
    """Sends the PDU over and over until the gateway takes nothing for that long, or closes."""
    block = rest = memoryview(pdu * 1000)
    connection.settimeout(patience)
    with contextlib.suppress(TimeoutError, ConnectionError):
        while True:
            rest = rest[connection.send(rest):] or block


def wait_all_closed(connections):
    wait_until(lambda: all(map(is_closed, connections)), "the gateway to close the connections")


def test_a_bind_that_trickles_is_closed_in_time_and_a_submit_that_does_is_taken(gateway, smsc):
    gateway.set_instance("smpp", {"srv.bindTimeout": 1000})
    with within(gateway.start(), mebibytes=4):
        slow, bound = dial(gateway.sandbox, gateway.smpp_port), bound_socket(gateway)
        slow.sendall(smpp.HEADER.pack(10000, smpp.BIND_TRANSCEIVER, 0, 1))
        bound.sendall(SUBMIT[:-1])
        assert_served(gateway)

        def trickle():
            with contextlib.suppress(ConnectionError):
                slow.send(b"x")
            return is_closed(slow)
        wait_until(trickle, "the slow bind to be closed")
        assert status_after(bound, SUBMIT[-1:]) == smpp.ESME_ROK
        smsc.wait_for(2)


@pytest.mark.parametrize("source", [ELSEWHERE, "127.0.0.1"])
def test_thousands_of_connections_that_never_bind_keep_nobody_out(gateway, source):
    with within(gateway.start(), mebibytes=16):
        usual = descriptors(gateway["ingress"])
        early = dial(gateway.sandbox, gateway.smpp_port, "127.0.0.3")
        idle = [dial(gateway.sandbox, gateway.smpp_port, source) for _ in range(3000)]
        assert_served(gateway)
        assert status_after(early, BIND) == smpp.ESME_ROK
        wait_all_closed(idle[:-MOST_UNBOUND])
        assert descriptors(gateway["ingress"]) <= usual + MOST_UNBOUND + 2


def test_thousands_of_idle_binds_cost_little(gateway):
    gateway.set_instance("smpp", {"srv.maxConnections": 3000})
    with within(gateway.start(), mebibytes=32):
        idle = [bound_socket(gateway) for _ in range(2500)]
        assert_served(gateway)
        with within(gateway, mebibytes=1, seconds=0.05):
            time.sleep(0.3)
        assert status_after(idle[0], SUBMIT) == smpp.ESME_ROK


def test_connections_that_send_without_binding_or_reading_are_closed(gateway):
    with within(gateway.start(), mebibytes=8):
        talkers = [dial(gateway.sandbox, gateway.smpp_port, ELSEWHERE) for _ in range(8)]
        for talker in talkers:
            pump(talker, PROBE, patience=1)
        assert_served(gateway)
        wait_all_closed(talkers)
    gateway["ingress"].wait_for_log("before its bind: the peer sent more than 16384 bytes")


def client_hello():
    outgoing = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(
            ssl.MemoryBIO(), outgoing, server_hostname="smpp").do_handshake()
    return outgoing.read()


def test_tls_handshakes_that_stall_delay_no_other_and_are_closed_in_time(gateway, sandbox):
    port = sandbox.port()
    trust = enable_tls(gateway, port, **{"srv.bindTimeout": 2000})
    hello = client_hello()
    with within(gateway.start(), mebibytes=32):
        stalled = [dial(sandbox, port, ELSEWHERE) for _ in range(300)]
        for at, connection in enumerate(stalled):
            connection.sendall([b"", hello[:50], hello][at % 3])
        client = sandbox.own(trust.wrap_socket(dial(sandbox, port), server_hostname="smpp"))
        assert status_after(client, bind_request(OTHER_LOGIN)) == smpp.ESME_ROK
        wait_all_closed(stalled)
        assert status_after(client, SUBMIT) == smpp.ESME_ROK


def test_a_client_that_outruns_the_store_waits_and_crowds_nobody_out(gateway):
    with within(gateway.start("ingress", "stage-store"), mebibytes=16):
        hasty, other = bound_socket(gateway), gateway.bind(login=OTHER_LOGIN)
        gateway["stage-store"].signal(signal.SIGSTOP)
        pump(hasty, SUBMIT, patience=0.3)
        assert gateway.metric("ingress", "sendium_ingress_admissions_waiting") < 10000
        sequence = other.send_submit()
        hasty.close()
        gateway["stage-store"].signal(signal.SIGCONT)
        assert other.response(sequence).status == smpp.ESME_ROK


def test_a_client_that_submits_and_never_reads_is_closed(gateway):
    gateway.credentials[1]["maxQueued"] = 1000
    gateway.set_instance("smpp", {"conf.writeTimeout.esme": 500})
    with within(gateway.start("ingress", "stage-store"), mebibytes=24, seconds=4):
        deaf, other = bound_socket(gateway), gateway.bind(login=OTHER_LOGIN)
        block = rest = memoryview(SUBMIT * 2000)
        with pytest.raises(ConnectionError):
            while True:
                rest = rest[deaf.send(rest):] or block
                assert other.submit().status == smpp.ESME_ROK
    gateway["ingress"].wait_for_log("does not read what we send")


@pytest.mark.parametrize("reads", [False, True])
def test_a_receiver_that_never_acknowledges_holds_up_only_its_own_receipts(gateway, reads):
    gateway.set_instance("smpp", {"conf.maxPending.esme": 200})
    with within(gateway.start(), mebibytes=12):
        if reads:
            mute = gateway.bind(smpp.BIND_RECEIVER, deliver_status=None)
        else:
            mute = bound_socket(gateway, bind_request(SMPP_LOGIN, smpp.BIND_RECEIVER))
        sender = gateway.bind(smpp.BIND_TRANSMITTER)
        assert set(submit_all(sender, [{"registered_delivery": 1}] * 1000)) == {smpp.ESME_ROK}
        wait_until(lambda: records(gateway, "outbox") == 1000, "the receipts")
        assert_served(gateway)
        assert not reads or len(mute.wait_for_delivered(200)) == 200

        receiver = gateway.bind(smpp.BIND_RECEIVER)
        receiver.wait_for_delivered(800)
        mute.close()
        wait_until_settled(gateway)
    assert sorted(each.receipt["id"] for each in receiver.delivered) == sorted(
        pdu.message_id for pdu in sender.pdus[1:])


def test_connections_that_never_bind_leave_descriptors_for_the_rest(gateway):
    with within(gateway.start(), mebibytes=4), descriptor_limit(gateway["ingress"], 128):
        for _ in range(400):
            dial(gateway.sandbox, gateway.smpp_port, ELSEWHERE)
        assert_served(gateway)
        gateway.send()


def test_without_descriptors_binds_are_served_and_new_clients_wait(gateway, smsc):
    client = gateway.start().bind()
    with descriptor_limit(gateway["ingress"], 3), within(gateway, mebibytes=4, seconds=0.15):
        waiting = dial(gateway.sandbox, gateway.smpp_port)
        waiting.sendall(bind_request(OTHER_LOGIN, smpp.BIND_TRANSMITTER))
        gateway["ingress"].wait_for_log("cannot accept SMPP connections: too many open files")
        assert client.submit(registered_delivery=1).status == smpp.ESME_ROK
        client.wait_for_delivered(1)
        time.sleep(0.5)  # a busy loop would show
    assert status_after(waiting, b"") == smpp.ESME_ROK
    assert gateway.log("ingress").count("cannot accept SMPP connections") == 1
    assert_served(gateway)


@pytest.mark.parametrize("groups, each, total", [(6000, 1, 2), (24, 254, 255)])
def test_a_flood_of_unfinished_groups_keeps_no_other_from_joining(
        gateway, smsc, groups, each, total):
    gateway.settings["sendium.sms.pending.capacity"] = 5010
    gateway.credentials[1]["maxQueued"] = 5000
    gateway.set_instance("smpp", {"reassembling.timeoutMillis": 600_000})
    with within(gateway.start(), mebibytes=32):
        other = gateway.bind(login=OTHER_LOGIN)
        submit_all(other, [part(0, 2, 1, b"a")])
        statuses = submit_all(gateway.bind(), [
            part(group, total, at + 1) for group in range(groups) for at in range(each)])
        assert statuses == [smpp.ESME_ROK] * 5000 + [smpp.ESME_RMSGQFUL] * (len(statuses) - 5000)

        submit_all(other, [part(0, 2, 2, b"b"), part(1, 2, 2, b"d"), part(1, 2, 1, b"c")])
        wait_until(lambda: counted(gateway, "outcomes_total") == 2, "two whole messages")
    assert [message.text for message in smsc.messages] == list("abcd")
    wait_until(lambda: depths(gateway)[0] == 5000, "the flood alone to be left")
