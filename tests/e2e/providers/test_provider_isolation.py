"""Providers that are deaf or that flood. Another provider is served all the while."""

import json
import signal
import socket
import threading
import time

import pytest

from harness import smpp, wait_until
from harness.dispatch import DELIVERED, send_tracked, statuses
from harness.smpp_peers import deliver_all, part, payload, submit_all
from harness.storage import records, wait_until_settled
from harness.usage import MIB, descriptor_limit, within
from harness.web import HOST

CAPACITY = 2000
OTHERS_NUMBER = "447000000001"
LONG_TEXT = 39000


@pytest.fixture
def other(gateway, new_smsc, callbacks):
    """A second provider, for OTHERS_NUMBER."""
    other = new_smsc()
    gateway.add_provider("other", other)
    gateway.routes.insert(0, "other:to:startsWith:44")
    for name in ("upstream", "other"):
        gateway.set_instance(name, {"forward.mo.url": callbacks.url("/inbound"),
                                    "reassembling.timeoutMillis": 600_000})
    return other


def posted_texts(callbacks, count):
    return sorted(json.loads(request.body)["text"] for request in callbacks.wait_for(count))


@pytest.mark.parametrize("talks", [False, True])
def test_a_provider_that_never_reads_is_dialled_again(gateway, smsc, other, callbacks, talks):
    gateway.set_instance("upstream", {
        "ccat.method": "PAYLOAD", "request.tout": 500, "request.resends": 100, "windowSize": 200})
    texts = [f"{number:03}".ljust(LONG_TEXT, "x") for number in range(200)]
    with within(gateway.start(), mebibytes=48):
        [deaf] = smsc.wait_bound()
        wake = threading.Event()
        smsc.on_pdu = lambda link, _: b"" if link is deaf and wake.wait() else None

        def dialled_again():
            if talks:
                deaf.send(smpp.ENQUIRE_LINK)
            return len(smsc.links) > 1
        try:
            submit_all(gateway.bind(), [payload(text.encode()) for text in texts])
            message_id = send_tracked(gateway, callbacks, to=OTHERS_NUMBER)
            wait_until(dialled_again, "another bind")
        finally:
            wake.set()
        assert statuses(callbacks, 1) == {message_id: DELIVERED}
        smsc.wait_for_texts(texts)
        wait_until_settled(gateway)


def test_a_provider_that_stalls_its_tls_handshake_is_dialled_again(gateway, sandbox, other):
    silent = sandbox.own(socket.create_server((HOST, sandbox.port())))
    silent.settimeout(30)
    gateway.set_instance("upstream", {
        "port": silent.getsockname()[1], "ssl": True, "ssl.trustAll": True, "con.tout": 200})
    with within(gateway.start(), mebibytes=4):
        for _ in range(2):
            sandbox.own(silent.accept()[0])
        gateway.send(to=OTHERS_NUMBER)
        other.wait_for(1)
    assert "cannot connect: no answer in time" in gateway.log("dispatcher")


def test_without_descriptors_a_dispatcher_uses_its_binds_and_loses_nothing(
        gateway, smsc, other, callbacks):
    gateway.settings["sendium.callbacks.retry.first"] = "100ms"
    gateway.start()
    smsc.wait_bound()
    other.wait_bound()
    with descriptor_limit(gateway["dispatcher"], 3), within(gateway, mebibytes=4, seconds=0.15):
        smsc.drop_links()
        gateway["dispatcher"].wait_for_log("upstream: cannot bind .* too many open files")
        ids = [send_tracked(gateway, callbacks, to=to) for to in ("306900000001", OTHERS_NUMBER)]
        other.wait_for(1)
        time.sleep(0.5)  # a busy loop would show
    assert statuses(callbacks, 2) == dict.fromkeys(ids, DELIVERED)
    assert len(smsc.messages) == len(other.messages) == 1


def send_early_receipt(gateway, smsc, callbacks, **parameters):
    """Leaves a message's receipt in the store, and its submit_sm unanswered."""
    smsc.on_submit = lambda _: smsc.HOLD
    message_id = send_tracked(gateway, callbacks, **parameters)
    wait_until(lambda: smsc.held, "the message")
    assert smsc.send_receipt(smsc.held[0]).status == smpp.ESME_ROK
    return message_id


@pytest.mark.parametrize("profile", ["memory/memory/memory", "file/file/file"])
def test_a_flood_of_unknown_receipts_evicts_only_its_own(durable, smsc, other, callbacks, profile):
    gateway = durable
    gateway.settings["sendium.dlr.capacity"] = CAPACITY
    smsc.receipts = other.receipts = None
    flood = [{"esm_class": smpp.ESM_RECEIPT, "short_message": f"id:x{at} stat:DELIVRD".encode()}
             for at in range(2 * CAPACITY)]
    with within(gateway.start(), mebibytes=16):
        ids = [send_tracked(gateway, callbacks)]
        [awaited] = smsc.wait_for(1)
        ids.append(send_early_receipt(gateway, other, callbacks, to=OTHERS_NUMBER))
        assert set(deliver_all(smsc, flood)) == {smpp.ESME_ROK}
        ids.append(send_early_receipt(gateway, smsc, callbacks))
        assert records(gateway, "unmatched") == CAPACITY / 10

        smsc.send_receipt(awaited)
        smsc.release()
        other.release()
        assert statuses(callbacks, 3) == dict.fromkeys(ids, DELIVERED)
        deliver_all(smsc, flood)
    assert records(gateway, "finished") == 3


@pytest.mark.parametrize("groups, each, total", [(2 * CAPACITY, 1, 2), (12, 254, 255)])
def test_a_flood_of_unfinished_inbound_parts_is_refused_past_its_share(
        gateway, smsc, other, callbacks, groups, each, total):
    gateway.settings["sendium.dlr.capacity"] = CAPACITY
    with within(gateway.start(), mebibytes=40):
        deliver_all(other, [part(0, 2, 1, b"a")])
        deliver_all(smsc, [part(9999, 2, 1, b"e")])
        answers = deliver_all(smsc, [
            part(group, total, at + 1) for group in range(groups) for at in range(each)])
        assert set(answers) == {smpp.ESME_ROK, smpp.ESME_RX_T_APPN}
        assert records(gateway, "outbox") <= CAPACITY / 20 + 2

        assert set(deliver_all(other, [part(0, 2, 2, b"b"), part(1, 2, 1, b"c"),
                                       part(1, 2, 2, b"d")])) == {smpp.ESME_ROK}
        assert set(deliver_all(smsc, [part(9999, 2, 2, b"f"), {}])) == {smpp.ESME_ROK}
        assert posted_texts(callbacks, 4) == ["ab", "cd", "ef", "hello"]
        gateway.send()
        smsc.wait_for(1)


def test_a_providers_share_comes_back_as_its_messages_end(gateway, smsc, other, callbacks):
    gateway.settings["sendium.dlr.capacity"] = 200
    gateway.start()
    deliver_all(other, [part(0, 2, 1)])  # so that the share is never quite empty
    for taken in (10, 20):
        answers = deliver_all(smsc, [part(group, 2, 1) for group in range(12)])
        assert answers == [smpp.ESME_ROK] * 10 + [smpp.ESME_RX_T_APPN] * 2
        deliver_all(smsc, [part(group, 2, 2) for group in range(10)])
        assert posted_texts(callbacks, taken) == ["xx"] * taken


def test_inbound_parts_too_long_to_join_are_posted_singly(gateway, smsc, other, callbacks):
    texts = [f"{number:03}".ljust(LONG_TEXT // 2, "x") for number in range(1, 101)]
    with within(gateway.start(), mebibytes=32):
        assert set(deliver_all(smsc, [
            payload(part(1, 100, int(text[:3]), text.encode())["short_message"],
                    esm_class=smpp.ESM_UDHI) for text in texts])) == {smpp.ESME_ROK}
        wait_until(lambda: len(callbacks.requests) > 90, "all but the last few")
    posted = posted_texts(callbacks, 90)
    assert set(posted) <= set(texts) and len(set(posted)) == len(posted)


def test_long_inbound_messages_are_refused_while_the_store_stalls(gateway, smsc, other, callbacks):
    gateway.start()
    [link] = smsc.wait_bound()
    gateway["stage-store"].signal(signal.SIGSTOP)
    with within(gateway, mebibytes=32):
        body = smpp.Message(**payload(b"x" * LONG_TEXT)).encode()
        last = [link.send(smpp.DELIVER_SM, body) for _ in range(2500)][-1]
        assert wait_until(lambda: link.responses.get(last), "a refusal").status == (
            smpp.ESME_RX_T_APPN)


def test_inbound_messages_that_nobody_takes_stop_at_the_memory_limit(
        gateway, smsc, other, callbacks):
    gateway.settings["sendium.sms.pending.memory-limit"] = "1MiB"
    callbacks.status = 503
    with within(gateway.start(), mebibytes=24):
        answers = deliver_all(smsc, [payload(b"x" * LONG_TEXT)] * 100)
    assert set(answers) == {smpp.ESME_ROK, smpp.ESME_RX_T_APPN}
    assert records(gateway, "outbox") == answers.count(smpp.ESME_ROK) <= MIB / LONG_TEXT
