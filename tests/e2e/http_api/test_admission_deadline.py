"""A message that was refused is not sent, however late the store comes to it."""

import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import smpp, wait_until
from harness.json_api import accepted, message, post, problem
from harness.storage import wait_until_sent, wait_until_settled
from harness.web import request


def senders(gateway):
    """Each tries a text once, and tells whether it was accepted."""
    def over_http(response):
        assert response.status in (202, 503), response.text
        return response.status == 202

    def over_smpp(text):
        status = client.submit(text).status
        assert status in (smpp.ESME_ROK, smpp.ESME_RSYSERR)
        return status == smpp.ESME_ROK

    client = gateway.bind()
    return {
        "sendsms": lambda text: over_http(gateway.sendsms(text=text)),
        "kannel": lambda text: over_http(
            request(gateway.http_port, "/cgi-bin" + gateway.sendsms_target(text=text))),
        "json": lambda text: over_http(post(gateway, message(text=text))),
        "keyed": lambda text: over_http(post(gateway, message(text=text), key=text)),
        "smpp": over_smpp,
    }


@pytest.mark.parametrize("profile", ["memory/memory/memory", "file/file/file"])
def test_clients_that_repeat_while_the_store_is_stopped_send_each_message_once(
        durable, gateway, smsc):
    gateway.start()
    refusals = Counter()

    def insist(text, send):
        while not send(text):
            refusals[text] += 1

    tries = senders(gateway)
    gateway["stage-store"].signal(signal.SIGSTOP)
    with ThreadPoolExecutor(len(tries)) as pool:
        try:
            clients = [pool.submit(insist, text, send) for text, send in tries.items()]
            wait_until(lambda: len(refusals) == len(tries), "every client to be refused")
            time.sleep(0.5)
        finally:
            gateway["stage-store"].signal(signal.SIGCONT)
    for client in clients:
        client.result()

    smsc.wait_for_texts(tries)
    wait_until_sent(gateway)
    assert smsc.texts() == Counter(list(tries))
    assert "had been refused" not in gateway.log("ingress"), "the store took a late admission"


def test_a_refused_request_leaves_its_idempotency_key_free(gateway, smsc):
    gateway.start()["stage-store"].signal(signal.SIGSTOP)
    problem(post(gateway, message(text="refused"), key="k"), 503)
    gateway["stage-store"].signal(signal.SIGCONT)
    accepted(post(gateway, message(text="another"), key="k"))
    smsc.wait_for_texts(["another"])
    wait_until_sent(gateway)
    assert smsc.texts() == {"another": 1}


def start_a_store_that_dies_after_its_commit(gateway):
    gateway.use_profile("file/file/file").start("ingress", "dispatcher", ready=False)
    gateway.start("stage-store", env={"SENDIUM_FAILURE_POINT": "after-admission-commit"})
    gateway.wait_ready("ingress")


def test_a_refused_message_that_was_committed_all_the_same_is_cancelled(gateway, smsc, callbacks):
    start_a_store_that_dies_after_its_commit(gateway)
    assert gateway.sendsms({"dlr-url": callbacks.url()}, text="doubtful").status == 503
    assert gateway["stage-store"].wait() == -signal.SIGKILL
    gateway.start("stage-store")["ingress"].wait_for_log("had been refused: 1 were cancelled")

    repeated = gateway.start("router").send({"dlr-url": callbacks.url()}, text="doubtful")
    smsc.wait_for(1)
    wait_until_settled(gateway)
    assert [call.query for call in callbacks.requests] == [{"id": repeated, "status": "1"}]
    assert smsc.texts() == {"doubtful": 1}


def test_one_that_was_committed_under_a_key_is_kept_for_the_repeat(gateway, smsc):
    start_a_store_that_dies_after_its_commit(gateway)
    with ThreadPoolExecutor() as pool:
        keyed = pool.submit(post, gateway, message(text="doubtful"), key="k")
        assert gateway["stage-store"].wait() == -signal.SIGKILL
    problem(keyed.result(), 503)
    gateway.start("stage-store").wait_ready("ingress", "dispatcher")

    repeat = post(gateway, message(text="doubtful"), key="k")
    assert accepted(repeat) and repeat.headers["Idempotent-Replayed"] == "true"
    gateway.start("router")
    smsc.wait_for(1)
    wait_until_sent(gateway)
    assert smsc.texts() == {"doubtful": 1}
