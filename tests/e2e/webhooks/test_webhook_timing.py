"""How long a callback may take at each step, and when it is tried again."""

import email.utils
import threading
import time

import pytest

from harness import wait_until
from harness.dispatch import send_tracked
from harness.sandbox import BIN


@pytest.fixture
def slow_names(gateway):
    """A gateway whose dispatcher takes N seconds to find that N.any.test is 127.0.0.1."""
    def start():
        library = BIN.parent / "tests/bin/test-slow-resolver.so"
        assert library.exists(), f"{library} is missing"
        gateway.start("stage-store", "router", "ingress")
        return gateway.start("dispatcher", env={"LD_PRELOAD": library,
                                                "ASAN_OPTIONS": "verify_asan_link_order=0"})
    return start


def lookups(gateway):
    return gateway.log("dispatcher").count("the slow resolver was asked")


def test_a_receiver_that_takes_six_seconds_is_called_once(gateway, callbacks):
    called = []
    callbacks.status = lambda call: called.append(call) or time.sleep(6) or 200
    send_tracked(gateway.start(), callbacks)
    wait_until(lambda: gateway.webhook_calls("delivered") == 1, "the callback", timeout=15)
    assert len(called) == 1


def test_a_slow_lookup_takes_nothing_from_the_receivers_time(gateway, callbacks, slow_names):
    gateway.settings["sendium.callbacks.timeout"] = "2s"
    slow_names().send({"dlr-url": callbacks.url(host="3.shop.test")})
    wait_until(lambda: gateway.webhook_calls("delivered") == 1, "the callback", timeout=15)
    assert gateway.webhook_calls("retried") == 0


def test_lookups_that_hang_hold_up_no_other_call_and_no_stop(gateway, callbacks, slow_names):
    slow_names()
    for host in range(20):
        gateway.send({"dlr-url": callbacks.url(host=f"600.host{host}.test")}, to="101 102 103 104")
    wait_until(lambda: lookups(gateway) == 80, "the lookups to begin")

    sent = gateway.send({"dlr-url": callbacks.url(host="0.shop.test")})
    assert callbacks.wait_for(1, timeout=10)[0].query["id"] == sent
    gateway["dispatcher"].ask_to_stop()
    assert gateway["dispatcher"].wait(10) == 0
    assert "failed" not in gateway.log("dispatcher")
    assert gateway.metric("stage-store", "sendium_dlr_records", kind="outbox") == 80


def test_a_stop_waits_for_an_answer_but_not_beyond_its_own_time(gateway, callbacks):
    gateway.settings |= {"sendium.callbacks.timeout": "10m", "sendium.shutdown.timeout": "3s",
                         "sendium.callbacks.attempts": 1}
    called, answer = [], {"/slow": threading.Event(), "/never": threading.Event()}
    callbacks.status = lambda call: called.append(call.path) or answer[call.path].wait(60) and 200
    gateway.start()
    for path in answer:
        gateway.send({"dlr-url": callbacks.url(path)})
    wait_until(lambda: len(called) == 2, "both calls")

    gateway["dispatcher"].ask_to_stop()
    gateway["dispatcher"].wait_for_log("stopping")
    answer["/slow"].set()
    assert gateway["dispatcher"].wait() == 0
    answer["/never"].set()
    gateway.start("dispatcher")
    wait_until(lambda: gateway.webhook_calls("delivered"), "the unanswered one to go again")
    assert sorted(called) == ["/never", "/never", "/slow"]


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_puts_off_its_own_event_and_no_other(gateway, callbacks, form):
    def answer(call):
        if call.path != "/busy":
            return 200
        times.append(time.time())
        callbacks.answer_headers["Retry-After"] = (
            "2" if form == "seconds" else email.utils.formatdate(times[0] + 3, usegmt=True))
        return 429 if len(times) == 1 else 200

    gateway.settings["sendium.callbacks.retry.first"] = "10ms"
    times, callbacks.status = [], answer
    gateway.start().send({"dlr-url": callbacks.url("/busy")})
    callbacks.wait_for(1)
    send_tracked(gateway, callbacks)
    assert [call.path for call in callbacks.wait_for(3)] == ["/busy", "/receipt", "/busy"]
    assert times[1] - times[0] >= 1.9
