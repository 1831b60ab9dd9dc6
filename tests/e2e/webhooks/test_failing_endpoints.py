"""An endpoint that fails or stalls: retries, the cap on calls, and replaying what was given up."""

import collections
import contextlib
import itertools
import json
import socket
import threading
import time

from harness import Callbacks, wait_until
from harness.usage import within


def send_thousand(gateway, endpoint):
    recipients = " ".join(str(306900000000 + number) for number in range(1000))
    return set(gateway.send({"dlr-url": endpoint.url()}, to=recipients).split())


def test_a_failing_endpoint_loses_nothing_and_delays_no_other(gateway, sandbox, callbacks):
    """The outage lasts as long as it takes to try every event, and to kill the gateway."""
    failing, taken = sandbox.own(Callbacks(sandbox.port())), set()
    failing.status = 503
    gateway.use_profile("file/file/file").start()
    waiting, healthy = send_thousand(gateway, failing), send_thousand(gateway, callbacks)

    assert {call.query["id"] for call in callbacks.wait_for(1000, timeout=60)} == healthy
    wait_until(lambda: {call.query["id"] for call in list(failing.requests)} == waiting,
               "an attempt at each", timeout=60)
    gateway.kill()
    failing.status = lambda call: taken.add(call.query["id"]) or 204
    gateway.start()

    wait_until(lambda: taken == waiting, lambda: f"1000 receipts; got {len(taken)}", timeout=90)
    assert len({(call.query["id"], call.headers["X-Event-Id"])
                for call in list(failing.requests)}) == 1000


def test_any_status_from_200_to_299_settles_and_others_keep_their_event_id(gateway, callbacks):
    gateway.settings |= {"sendium.callbacks.retry.first": "10ms", "sendium.callbacks.attempts": 3}
    callbacks.status = lambda call: int(call.query["answer"])
    gateway.start()
    attempts = {200: 1, 204: 1, 299: 1, 302: 3, 399: 3, 400: 3, 404: 3, 503: 3}
    for status in attempts:
        gateway.send({"dlr-url": callbacks.url(f"/?answer={status}")})

    wait_until(lambda: (gateway.webhook_calls("delivered"), gateway.webhook_calls("exhausted"))
               == (3, 5), "every event to end")
    assert collections.Counter(int(call.query["answer"]) for call in callbacks.requests) == attempts
    assert len({call.headers["X-Event-Id"] for call in callbacks.requests}) == len(attempts)


def test_calls_to_one_endpoint_are_capped(gateway, callbacks):
    gateway.settings |= {"sendium.callbacks.concurrency": 6, "sendium.callbacks.timeout": "60s"}
    held, release = [], threading.Event()
    gateway.start().send({"dlr-url": callbacks.url()})
    wait_until(lambda: gateway.webhook_calls("delivered"), "the endpoint to prove itself")
    callbacks.status = lambda call: held.append(call) or release.wait(60) and 200

    gateway.send({"dlr-url": callbacks.url()}, to=" ".join(map(str, range(100, 120))))
    wait_until(lambda: len(held) >= 6 and gateway.metric(
        "dispatcher", "sendium_provider_receipts_total") == 21, "every receipt")
    assert len(held) == gateway.metric("dispatcher", "sendium_webhook_unsettled") == 6
    release.set()
    callbacks.wait_for(21)


def test_exhausted_events_are_replayed_once_under_their_ids(gateway, callbacks):
    gateway.settings["sendium.callbacks.attempts"] = 1
    callbacks.status = 503
    sent = send_thousand(gateway.start(), callbacks)
    wait_until(lambda: gateway.webhook_calls("exhausted") == 1000 and not gateway.metric(
        "dispatcher", "sendium_webhook_unsettled"), "all to be given up", timeout=60)

    callbacks.status = 204
    assert json.loads(gateway.command("outbox", "replay", "--json").stdout) == {"replayed": 1000}
    calls = callbacks.wait_for(2000, timeout=60)
    assert {call.query["id"] for call in calls[1000:]} == sent
    assert len({call.headers["X-Event-Id"] for call in calls}) == 1000
    assert gateway.command("outbox", "replay").stdout == "0 events are due again\n"


class Endpoint:
    """A callback server that answers one call with `pieces`, for as long as it is listened to."""

    def __init__(self, pieces):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        threading.Thread(target=self._answer, args=(pieces,), daemon=True).start()

    def _answer(self, pieces):
        with contextlib.suppress(OSError), self._listener.accept()[0] as connection:
            connection.recv(4096)
            for piece in pieces:
                connection.sendall(piece)
            connection.recv(1)

    def close(self):
        self._listener.close()


def endless(start, piece):
    return itertools.chain([start], itertools.repeat(piece))


def slowly(pieces):
    for piece in pieces:
        yield piece
        time.sleep(0.02)


OK = b"HTTP/1.1 200 OK\r\n"


def test_a_callback_server_that_never_stops_answering_is_hung_up_on(gateway, sandbox, callbacks):
    gateway.settings |= {"sendium.callbacks.timeout": "10m", "sendium.callbacks.attempts": 1}
    gateway.start()
    endpoints = [sandbox.own(Endpoint(pieces)) for pieces in (
        endless(OK + b"\r\n", bytes(65536)),
        endless(OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n" * 10_000),
        endless(OK, b"X-More: 1\r\n" * 5000),
        endless(OK + b"X-Long: ", b"x" * 65536),
        endless(b"", b"HTTP/1.1 102 Processing\r\n\r\n" * 2000))]
    with within(gateway, mebibytes=16, seconds=1):
        for url in [*(endpoint.url for endpoint in endpoints), callbacks.url()]:
            gateway.send({"dlr-url": url})
        wait_until(lambda: (gateway.webhook_calls("delivered"), gateway.webhook_calls("exhausted"))
                   == (5, 1), "those that began with a 200 to count, and the last not to")


def test_a_callback_server_that_is_slow_or_silent_gets_its_timeout(gateway, sandbox, callbacks):
    gateway.settings |= {"sendium.callbacks.timeout": "2s", "sendium.callbacks.attempts": 1}
    gateway.start()
    with within(gateway, mebibytes=16, seconds=0.5):
        for pieces in ([], [b"HTTP/1.1 2"], slowly(endless(OK + b"\r\n", b"x"))):
            gateway.send({"dlr-url": sandbox.own(Endpoint(pieces)).url})
        gateway.send({"dlr-url": callbacks.url()})
        callbacks.wait_for(1)
        wait_until(lambda: (gateway.webhook_calls("delivered"), gateway.webhook_calls("exhausted"))
                   == (2, 2), "the one that began with a 200 to count, and the others not to")
