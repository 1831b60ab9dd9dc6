"""The dispatcher against providers that throttle, refuse, stall and vanish."""

import signal
import socket
import ssl
import time

import pytest

from harness import smpp, wait_until
from harness.dispatch import (
    THREE_PARTS, counted, send_tracked, statuses, wait_counted, wait_drained)


def test_a_receipt_is_asked_for_only_when_someone_listens(gateway, smsc, callbacks):
    gateway.start()
    gateway.send(text="plain")
    tracked = send_tracked(gateway, callbacks, text="tracked")
    asked = {message.text: message.registered_delivery for message in smsc.wait_for(2)}
    assert asked == {"plain": 0, "tracked": 1}
    assert statuses(callbacks, 1) == {tracked: "1"}
    wait_counted(gateway, 1, "receipt_latency_seconds_count", provider="upstream")
    assert counted(gateway, "outcomes_total", outcome="submitted") == 2


def test_submit_sm_follows_the_providers_settings(gateway, smsc):
    gateway.set_instance("upstream", {"dest.addr.ton": 1, "service": "CMT", "esm.class": 0,
                                      "ccat.method": "SAR"})
    gateway.start().send({"from": "Bank"}, text=THREE_PARTS, validity=10)
    parts = smsc.wait_for(3)
    assert [part.tlvs[smpp.TLV_SAR_SEGMENT_SEQNUM] for part in parts] == [b"\1", b"\2", b"\3"]
    for part in parts:
        assert (part.source_ton, part.source_npi, part.destination_ton) == (5, 0, 1)
        assert (part.service_type, part.esm_class) == ("CMT", 0)
        assert "000000000900000R" < part.validity <= "000000001000000R"


def test_an_urgent_message_overtakes_a_paced_campaign(gateway, smsc):
    gateway.set_instance("upstream", {"tps": 20})
    gateway.start()
    started = time.monotonic()
    for number in range(300):
        gateway.send(text=f"offer {number}")
    smsc.wait_for(5)
    gateway.send(text="code", priority=3)
    before = len(smsc.messages)
    smsc.wait_for_texts(["code"])
    assert [message.text for message in smsc.messages].index("code") < before + 20
    assert len(smsc.messages) <= 20 * (time.monotonic() - started) + 2


def test_a_permanent_error_fails_and_a_passing_one_is_retried(gateway, smsc, callbacks):
    answers = {"bad": [smpp.ESME_RINVDSTADR], "late": [smpp.ESME_RSYSERR] * 2 + [smpp.ESME_ROK]}
    smsc.on_submit = lambda message: answers[message.text].pop(0)
    gateway.set_instance("upstream", {"retry.first": "20ms"})
    gateway.start()
    bad, late = (send_tracked(gateway, callbacks, text=text) for text in answers)
    assert statuses(callbacks, 2) == {bad: "2", late: "1"}
    assert smsc.texts() == {"bad": 1, "late": 3}


def test_a_provider_that_is_down_leaves_the_dispatcher_ready(gateway, smsc):
    smsc.bind_status = smpp.ESME_RINVPASWD
    gateway.start().send(text="waiting")
    gateway["dispatcher"].wait_for_log("ESME_RINVPASWD")
    assert gateway.is_ready("dispatcher")
    assert counted(gateway, "binds", provider="upstream") == 0
    smsc.bind_status = smpp.ESME_ROK
    assert smsc.wait_for(1)[0].text == "waiting"
    assert counted(gateway, "binds", provider="upstream") == 1


def test_a_backup_host_is_used_only_while_no_other_is_bound(gateway, smsc, new_smsc):
    backup = new_smsc()
    gateway.set_instance("upstream", {"backup.hosts": f"127.0.0.1:{backup.port}"})
    wait_counted(gateway.start(), 2, "binds")
    for _ in range(4):
        gateway.send(text="usual")
    wait_drained(gateway)
    smsc.close()
    gateway.send(text="fallback")
    assert backup.wait_for_texts(["fallback"]) == {"fallback": 1}
    assert smsc.texts() == {"usual": 4}


def test_an_outcome_outlives_a_restart_of_the_store(gateway, smsc, callbacks):
    smsc.on_submit, smsc.receipts = lambda _: smsc.HOLD, None
    sent = send_tracked(gateway.start(), callbacks)
    submitted = smsc.wait_for(1)[0]
    gateway.kill("stage-store")
    smsc.release()
    gateway.start("stage-store")
    wait_until(lambda: smsc.send_receipt(submitted).status == smpp.ESME_ROK, "an acknowledgement")
    assert statuses(callbacks, 1) == {sent: "1"}
    assert len(smsc.messages) == len(smsc.links) == 1


def test_stopping_finishes_the_begun_message_and_returns_the_rest(gateway, smsc):
    gateway.set_instance("upstream", {"windowSize": 1})
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.start().send(text=THREE_PARTS)
    smsc.wait_for(1)
    gateway.send(text="later")
    gateway["dispatcher"].signal(signal.SIGTERM)
    wait_until(lambda: not gateway.is_ready("dispatcher"), "the dispatcher to begin stopping")
    smsc.on_submit = None
    smsc.release()
    assert gateway["dispatcher"].wait() == 0
    assert "".join(message.text for message in smsc.messages) == THREE_PARTS
    assert len(smsc.received(smpp.UNBIND)) == 1

    wait_drained(gateway.start("dispatcher"))
    assert [message.text for message in smsc.messages[3:]] == ["later"]


@pytest.mark.parametrize("point, submits", [("worker-processing", 1), ("provider-sent", 2)])
def test_work_of_a_crashed_dispatcher_is_sent_by_the_next(gateway, smsc, point, submits):
    gateway.start("ingress", "router", "stage-store")
    gateway.start("dispatcher", env={"SENDIUM_FAILURE_POINT": point})
    gateway.send(text="kept")
    assert gateway["dispatcher"].wait() == -signal.SIGKILL
    wait_drained(gateway.start("dispatcher"))
    assert smsc.texts() == {"kept": submits}


def test_a_reload_pauses_moves_and_removes_a_provider(gateway, smsc, new_smsc):
    gateway.set_instance("upstream", {"pause": True})
    gateway.start().send(text="held")
    smsc.wait_bound()

    moved = new_smsc()
    gateway.set_instance("upstream", {"pause": False, "port": moved.port})
    gateway.reload()
    assert moved.wait_for(1)[0].text == "held"
    assert smsc.received(smpp.UNBIND) and not smsc.messages

    gateway.set_instance("upstream", {"enable": False})
    gateway.reload()
    wait_counted(gateway, None, "binds")
    assert moved.received(smpp.UNBIND)


@pytest.mark.parametrize("trusted", [True, False])
def test_over_tls_the_password_goes_only_to_a_trusted_provider(gateway, smsc, sandbox, trusted):
    certificate, key = sandbox.directory / "cert.pem", sandbox.directory / "key.pem"
    sandbox.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=smsc",
                "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    smsc.close()
    listener = sandbox.own(socket.create_server(("127.0.0.1", smsc.port)))
    listener.settimeout(30)
    gateway.set_instance("upstream", {"ssl": True, "ssl.ca": certificate if trusted else None})
    gateway.start()

    connection = sandbox.own(listener.accept()[0])
    connection.settimeout(30)
    if trusted:
        assert b"smsc-pw" in sandbox.own(context.wrap_socket(connection, server_side=True)).recv()
    else:
        with pytest.raises(OSError):
            context.wrap_socket(connection, server_side=True)
        gateway["dispatcher"].wait_for_log("certificate")
