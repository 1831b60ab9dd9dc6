"""A submit whose response comes late, or never."""

import signal
import time

import pytest

from harness import smpp, wait_until
from harness.dispatch import DELIVERED, FAILED, send_tracked, statuses


def test_a_response_after_the_timeout_is_honoured(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"request.tout": 2000, "windowSize": 1})
    smsc.on_submit = lambda message: smsc.HOLD if message.text == "slow" else smpp.ESME_ROK
    slow = send_tracked(gateway.start(), callbacks, text="slow")
    smsc.wait_for(1)
    gateway.send(text="next")
    smsc.wait_for(2)  # the window has room again only once the first is overdue
    smsc.release()
    assert statuses(callbacks, 1) == {slow: DELIVERED}
    assert smsc.texts() == {"slow": 1, "next": 1}


@pytest.mark.parametrize("resends", [0, 2])
def test_resends_after_a_close_are_capped(gateway, smsc, callbacks, resends):
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.set_instance("upstream", {"request.resends": resends})
    sent = send_tracked(gateway.start(), callbacks)
    for count in range(resends + 1):
        smsc.wait_for(count + 1)
        smsc.drop_links()
    assert statuses(callbacks, 1) == {sent: FAILED}
    assert len(smsc.messages) == resends + 1


def test_a_response_that_waits_to_be_read_does_not_time_out(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"request.tout": 1000})
    smsc.on_submit = lambda _: smsc.HOLD
    sent = send_tracked(gateway.start(), callbacks)
    smsc.wait_for(1)
    gateway["dispatcher"].signal(signal.SIGSTOP)
    both_timeouts_pass = time.monotonic() + 2.1
    smsc.release()
    wait_until(lambda: time.monotonic() > both_timeouts_pass)
    gateway["dispatcher"].signal(signal.SIGCONT)
    assert statuses(callbacks, 1) == {sent: DELIVERED}
    assert len(smsc.messages) == len(smsc.links) == 1
