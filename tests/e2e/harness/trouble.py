"""A provider that has trouble with some messages, and a queue in a known order to meet it."""

import time

from . import smpp
from .smpp_peers import submit_all
from .storage import wait_for_depths
from .waiting import wait_until

BAD_NUMBER = "447700900666"
CLOSE, NACK, SILENCE = "close", "generic_nack", "silence"


class Troubled:
    """Scripts `smsc`. `answer` is given each message, and returns a status or one of the above.

    `seen` and `accepted` are the messages that it read and that it took, each with its time `at`.
    """

    def __init__(self, smsc, answer):
        self.answer = answer
        self.seen, self.accepted = [], []
        self._closed = set()
        smsc.on_pdu = self._handle

    def _handle(self, link, pdu):
        if link in self._closed:
            return b""
        if pdu.command != smpp.SUBMIT_SM:
            return None
        message = smpp.Message.decode(pdu.body)
        message.link, message.at = link, time.monotonic()
        answer = self.answer(message)
        self.seen.append(message)
        if answer == smpp.ESME_ROK:
            self.accepted.append(message)
            return None
        if answer == CLOSE:
            self._closed.add(link)
            link.close()
        if answer == NACK:
            return smpp.encode(smpp.GENERIC_NACK, pdu.sequence, status=smpp.ESME_RSYSERR)
        return b"" if answer in (CLOSE, SILENCE) else pdu.response(status=answer)

    def sent(self, prefix):
        return [message for message in list(self.seen) if message.text.startswith(prefix)]

    def taken(self, prefix):
        return [message for message in list(self.accepted) if message.text.startswith(prefix)]

    def wait_taken(self, prefix, count):
        """Returns the seconds from the very first submit until that many were taken."""
        wait_until(lambda: len(self.taken(prefix)) >= count,
                   lambda: f"{count} of {prefix!r}, not {len(self.taken(prefix))}")
        return self.taken(prefix)[count - 1].at - self.seen[0].at


def bad_ones_get(answer):
    return lambda message: answer if message.text.startswith("bad") else smpp.ESME_ROK


def batch(prefix, count, **fields):
    """Messages whose texts begin with `prefix`, each to a number of its own unless one is given."""
    first = 306900000000 + 100_000 * sum(prefix.encode())
    return [{"short_message": f"{prefix} {number}".encode(), "destination": str(first + number),
             **fields} for number in range(count)]


def start_with_queue(gateway, messages):
    """Starts the dispatcher only once all of `messages` wait for it."""
    gateway.start("ingress", "router", "stage-store")
    assert set(submit_all(gateway.bind(), messages)) == {smpp.ESME_ROK}
    wait_for_depths(gateway, len(messages), 0, len(messages))
    gateway.start("dispatcher")
