"""Applications that send through each of the gateway's doors, and the receipts that they get.

Only a request with an idempotency key is ever repeated. So whatever reaches the provider twice was
repeated by the gateway.
"""

import collections
import http.client
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

from harness import HTTP_LOGIN, SMPP_LOGIN, Callbacks, SmppClient, json_api, smpp, wait_until
from harness.waiting import TIMEOUT
from harness.web import HOST
from messages import UCS2, compose

SENDERS_PER_DOOR = 6
RETRY_PAUSE = 0.05
LONGEST_CATCH_UP = 1
REFUSALS = (smpp.ESME_RSYSERR, smpp.ESME_RMSGQFUL)
OUTCOMES = {"1": "delivered", "2": "failed", "DELIVRD": "delivered", "UNDELIV": "failed"}


class Sender:
    """One connection, which is made again when it breaks. A wrong or late answer is an error."""

    largest_batch = 1

    def __init__(self, traffic):
        self.traffic = traffic
        self.events = collections.Counter()
        self.waiting = False  # for an answer


class WebSender(Sender):
    def __init__(self, traffic):
        super().__init__(traffic)
        self._connection = http.client.HTTPConnection(HOST, traffic.gateway.http_port, TIMEOUT)
        self.close = self._connection.close

    def connect(self):
        try:
            if self._connection.sock is None:
                self._connection.connect()
        except ConnectionError:
            self.close()
        return self._connection.sock is not None

    def _request(self, *request):
        """Returns the body of a 202, or None."""
        self.waiting = True
        try:
            self._connection.request(*request)
            response = self._connection.getresponse()
            body = response.read()
        except (ConnectionError, http.client.IncompleteRead):
            self.close()
            self.events["unanswered"] += 1
            return None
        finally:
            self.waiting = False
        assert response.status in (202, 503), f"{self.door} answered {response.status}: {body}"
        self.events["refused"] += response.status == 503
        self.events["replayed"] += "Idempotent-Replayed" in response.headers
        return body if response.status == 202 else None


class HttpSender(WebSender):
    door = "HTTP"

    def send(self, message):
        url = self.traffic.callbacks.url(f"/{message.recipient}?id=%s&status=%d")
        target = self.traffic.gateway.sendsms_target(
            {"dlr-url": url, "dlr-mask": 3}, to=message.recipient, text=message.text,
            charset="UTF-8", coding=2 if message.coding == UCS2 else 0)
        if body := self._request("GET", target):
            message.acknowledge(body.decode().strip())


class JsonSender(WebSender):
    door = "JSON"
    largest_batch = 4

    def send(self, *messages):
        body = json.dumps({"messages": [
            json_api.message(to=message.recipient, text=message.text,
                             callback_url=self.traffic.callbacks.url(f"/{message.recipient}"))
            for message in messages]}).encode()
        headers = {"Authorization": json_api.basic(HTTP_LOGIN), "Content-Type": "application/json",
                   "Idempotency-Key": messages[0].recipient}
        while self.traffic.await_connection(self):
            if answer := self._request("POST", "/v1/messages", body, headers):
                for message, result in zip(messages, json.loads(answer)["messages"], strict=True):
                    if "id" in result:
                        message.acknowledge(result["id"])
                    else:
                        assert result["error"]["status"] == 503, result
                return
            time.sleep(RETRY_PAUSE)


class SmppSender(Sender):
    """After a part that failed it goes on with the next, which leaves some groups unfinished."""

    door = "SMPP"

    def __init__(self, traffic):
        super().__init__(traffic)
        self._client = None

    def close(self):
        if self._client:
            self._client.close()

    def connect(self):
        if self._client and not self._client.link.closed:
            return True
        try:
            self._client = SmppClient(self.traffic.gateway.smpp_port)
        except ConnectionError:
            return False
        self.traffic.smpp_inboxes.append(self._client.delivered)
        response = self._call(smpp.BIND_TRANSCEIVER,
                              smpp.bind_body(SMPP_LOGIN["systemId"], SMPP_LOGIN["password"]))
        assert not response or response.status == smpp.ESME_ROK, f"a bind got {response}"
        return response is not None

    def _call(self, command, body):
        client = self._client
        sequence = client.send(command, body)
        wait_until(lambda: sequence in client.responses or client.link.closed, "an SMPP response")
        return client.responses.get(sequence)

    def send(self, message):
        total = len(message.parts)
        for number, part in enumerate(message.parts, 1):
            if not self.traffic.await_connection(self):
                return
            header = bytes([5, 0, 3, int(message.recipient) % 256, total, number]) * (total > 1)
            self.waiting = True
            response = self._call(smpp.SUBMIT_SM, smpp.Message(
                destination=message.recipient, esm_class=smpp.ESM_UDHI if header else 0,
                registered_delivery=1, data_coding=message.coding,
                short_message=header + part).encode())
            self.waiting = False
            if response is None:
                self.events["unanswered"] += 1
            elif response.status == smpp.ESME_ROK:
                message.acknowledge(response.message_id, number)
            else:
                assert response.status in REFUSALS, f"a submit got {response}"
                self.events["refused"] += 1


class Traffic:
    """Offers `rate` messages a second, a third at each door, until finish() or close()."""

    def __init__(self, gateway, rate, seed):
        self.gateway = gateway
        self.callbacks = gateway.sandbox.own(Callbacks(gateway.sandbox.port()))
        self.smpp_inboxes = []
        self.messages = []
        self._serials = itertools.count()
        self._finishing = threading.Event()
        self._closing = threading.Event()
        self._senders = [kind(self) for kind in (HttpSender, JsonSender, SmppSender)
                         for _ in range(SENDERS_PER_DOOR)]
        self._threads = ThreadPoolExecutor(len(self._senders))
        self._runs = [
            self._threads.submit(self._run, sender, rate / len(self._senders),
                                 Random(f"{seed} sender {index}"))
            for index, sender in enumerate(self._senders)]

    def _run(self, sender, rate, random):
        due = time.monotonic()
        while self.await_connection(sender) and not self._finishing.is_set():
            batch = [compose(sender.door, next(self._serials), random)
                     for _ in range(random.randint(1, sender.largest_batch))]
            self.messages.extend(batch)
            sender.send(*batch)
            due = max(due + random.expovariate(rate / len(batch)),
                      time.monotonic() - LONGEST_CATCH_UP)
            self._finishing.wait(due - time.monotonic())

    def await_connection(self, sender):
        """False if the run was given up first."""
        while not self._closing.is_set() and not sender.connect():
            time.sleep(RETRY_PAUSE)
        return not self._closing.is_set()

    def unanswered(self):
        return sum(sender.waiting for sender in self._senders)

    def events(self):
        return sum((sender.events for sender in self._senders), collections.Counter())

    def check(self):
        """Raises what has stopped a sender, if anything has."""
        for run in self._runs:
            if run.done():
                run.result()

    def finish(self):
        """Begins no more messages and ends those begun. SMPP clients stay bound for receipts."""
        self._finishing.set()
        wait_until(lambda: all(run.done() for run in self._runs), "the last requests' answers")
        self.check()

    def close(self):
        self._finishing.set()
        self._closing.set()
        self._threads.shutdown()
        for sender in self._senders:
            sender.close()

    def receipts(self):
        """For each recipient, every (message id, outcome) that its sender was told."""
        told = collections.defaultdict(list)
        for call in self.callbacks.requests:
            event = json.loads(call.body) if call.body else call.query
            told[call.path[1:]].append(
                (event["id"], OUTCOMES.get(event["status"], event["status"])))
        for delivery in itertools.chain(*self.smpp_inboxes):
            event = delivery.receipt
            told[delivery.source].append((event["id"], OUTCOMES.get(event["stat"], event["stat"])))
        return told
