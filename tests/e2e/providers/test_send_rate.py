"""How fast parts go to a provider: by its `tps`, and when it throttles."""

import time

import pytest

from harness import smpp
from harness.dispatch import DELIVERED, THREE_PARTS, send_tracked, statuses


@pytest.mark.parametrize("status", [smpp.ESME_RTHROTTLED, smpp.ESME_RMSGQFUL])
def test_a_throttling_provider_accepts_each_part_once(gateway, smsc, callbacks, status):
    accepted = []

    def allow_ten_in_a_tenth_of_a_second(message):
        if len(accepted) >= 10 and time.monotonic() - accepted[-10][0] < 0.1:
            return status
        accepted.append((time.monotonic(), message.destination, message.udh))
        return smpp.ESME_ROK

    smsc.on_submit = allow_ten_in_a_tenth_of_a_second
    gateway.set_instance("upstream", {"retry.first": "100ms"})
    gateway.start()
    ids = [send_tracked(gateway, callbacks, text=THREE_PARTS, to=306900000000 + number)
           for number in range(100)]
    assert statuses(callbacks, 100) == dict.fromkeys(ids, DELIVERED)
    assert len(accepted) == len({part[1:] for part in accepted}) == 300
    assert 300 < len(smsc.messages) < 900


def test_the_rate_counts_parts(gateway, smsc):
    gateway.set_instance("upstream", {"tps": 30})
    gateway.start()
    started = time.monotonic()
    for _ in range(10):
        gateway.send(text=THREE_PARTS)
    smsc.wait_for(30)
    assert time.monotonic() - started > 0.9
