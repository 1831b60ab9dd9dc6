"""A provider that takes time to answer, and keeps each receipt until it is acknowledged."""

import collections
import heapq
import itertools
import threading
import time
from typing import NamedTuple

from harness import Smsc, smpp
from messages import is_deliverable, trouble_of

WINDOW = 30
ANSWER_DELAY = (0.005, 0.035)
SLOW_ANSWER_DELAY = (0.2, 1.5)  # of one submit in 300, which outlasts a restart of the store
RECEIPT_DELAY = (0.02, 0.3)  # so a few overtake their answer
RECEIPT_WINDOW = 500
RESEND_DELAY = 0.2
TROUBLE_LASTS = 20  # for a recipient, so that hundreds of them wait at any time
TICK = 0.004


class Copy(NamedTuple):
    """One submit_sm."""

    life: int  # how often the dispatcher had been killed before the one that sent it
    reference: int | None
    total: int
    number: int
    coding: int
    payload: bytes


def copy_of(submit, life):
    is_part = submit.udh[:3] == b"\5\0\3"
    reference, total, number = submit.udh[3:] if is_part else (None, 1, 1)
    return Copy(life, reference, total, number, submit.data_coding,
                submit.payload if is_part else submit.user_data)


class Provider(Smsc):
    """What it has read and not refused gets a receipt, even if the answer finds no link."""

    def __init__(self, port, random):
        self.dispatcher_life = 0  # raised between each kill and the next start
        self.copies = collections.defaultdict(list)  # by recipient
        self.first_tried_at = {}  # by recipient
        self.refusals = 0
        self.relents = False  # and refuses nothing more
        self.receipts_resent = 0
        self._random = random
        self._lock = threading.Lock()
        self._numbers = itertools.count(1000)
        self._answers = []  # a heap of (due, number, link, bytes)
        self._receipts = []  # a heap of (due, number, bytes)
        self._offered = {}  # the receipts that await a response, by (link, sequence)
        self._closing = threading.Event()
        super().__init__(port)
        self.on_pdu = self._take
        self._clock = threading.Thread(target=self._run, daemon=True)
        self._clock.start()

    def close(self):
        self._closing.set()
        self._clock.join()
        super().close()

    def unanswered(self):
        """The submits that the living dispatcher waits for."""
        with self._lock:
            return sum(link.life == self.dispatcher_life for _, _, link, _ in self._answers)

    def receipts_kept(self):
        with self._lock:
            return len(self._receipts) + len(self._offered)

    def _take(self, link, pdu):
        with self._lock:
            if pdu.command == smpp.SUBMIT_SM:
                if status := self._refusal(pdu.message):
                    self.refusals += 1
                    return pdu.response(status=status)
                self._accept_submit(link, pdu)
                return b""
            if pdu.command == smpp.DELIVER_SM | smpp.RESPONSE:
                receipt = self._offered.pop((link, pdu.sequence))
                if pdu.status != smpp.ESME_ROK:
                    self._resend(receipt)
                return b""
        if pdu.command in smpp.BINDS:
            link.life = self.dispatcher_life
        return None

    def _refusal(self, submit):
        now, copy = time.monotonic(), copy_of(submit, 0)
        since = self.first_tried_at.setdefault(submit.destination, now)
        if copy.number == copy.total and now < since + TROUBLE_LASTS and not self.relents:
            return trouble_of(submit.destination)
        return None

    def _accept_submit(self, link, pdu):
        submit, number, now = pdu.message, next(self._numbers), time.monotonic()
        submit.id = str(number)
        self.copies[submit.destination].append(copy_of(submit, link.life))
        delay = ANSWER_DELAY if self._random.randrange(300) else SLOW_ANSWER_DELAY
        heapq.heappush(self._answers, (now + self._random.uniform(*delay), number, link,
                                       pdu.response(smpp.c_string(submit.id))))
        if submit.registered_delivery & 0x03:
            stat = "DELIVRD" if is_deliverable(submit.destination) else "UNDELIV"
            heapq.heappush(self._receipts, (now + self._random.uniform(*RECEIPT_DELAY), number,
                                            self.receipt_for(submit, stat).encode()))

    def _resend(self, receipt):
        self.receipts_resent += 1
        heapq.heappush(self._receipts,
                       (time.monotonic() + RESEND_DELAY, next(self._numbers), receipt))

    def _run(self):
        while not self._closing.wait(TICK):
            with self._lock:
                output = self._take_due(time.monotonic())
            for link, pdus in output.items():
                link.send_raw(b"".join(pdus))

    def _take_due(self, now):
        output = collections.defaultdict(list)
        while self._answers and self._answers[0][0] <= now:
            _, _, link, answer = heapq.heappop(self._answers)
            output[link].append(answer)
        for key in [key for key in self._offered if key[0].closed]:
            self._resend(self._offered.pop(key))
        link = self._receiver()
        while (link and self._receipts and self._receipts[0][0] <= now
               and len(self._offered) < RECEIPT_WINDOW):
            receipt, sequence = heapq.heappop(self._receipts)[-1], link.next_sequence()
            self._offered[link, sequence] = receipt
            output[link].append(smpp.encode(smpp.DELIVER_SM, sequence, receipt))
        return output
