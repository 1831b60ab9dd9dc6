"""Each limit of the HTTP port, in each dialect: all is taken at the limit, and nothing past it."""

import json
import socket
from dataclasses import dataclass
from urllib.parse import urlencode

import pytest

from harness import HTTP_LOGIN, request
from harness.http_peers import FORM, RawHttp, chunks, head
from harness.json_api import accepted, basic, message, post, problem
from harness.storage import depths, wait_for_depths, wait_until_sent
from harness.usage import MIB, is_sanitized, within

HEAD, BODY = 48 * 1024, 4 * MIB
LONGEST_TEXT = "".join(f"{part:03}".ljust(153, "x") for part in range(255))
PATHS = ["/sendsms", "/cgi-bin/sendsms", "/v1/messages"]


@dataclass
class Dialect:
    gateway: object
    path: str

    @property
    def is_json(self):
        return self.path == "/v1/messages"

    def body(self, to=("447700900123",), callback=None, **fields):
        fields = {"from": "Shop", "text": "hello"} | fields
        if not self.is_json:
            return urlencode({"username": "web", "password": "web-secret", "to": " ".join(to)}
                             | fields | {"dlr-mask": 1, "dlr-url": callback or ""}).encode()
        messages = [fields | {"to": number, "callback_url": callback} for number in to]
        return json.dumps(messages[0] if len(to) == 1 else {"messages": messages}).encode()

    def padded(self, size, **fields):
        """The message comes last, so that a body that is cut lacks it."""
        body = self.body(**fields)
        return body.rjust(size) if self.is_json else b"p=".ljust(size - len(body) - 1, b"x") + (
            b"&" + body)

    def head(self, *headers, query=""):
        kind = "application/json" if self.is_json else FORM
        return head(self.path + query, "POST", f"Content-Type: {kind}",
                    f"Authorization: {basic(HTTP_LOGIN)}", *headers)

    def connect(self, data):
        return self.gateway.sandbox.own(RawHttp(self.gateway.http_port, data))

    def post(self, body, *headers, query=""):
        start = self.head(f"Content-Length: {len(body)}", *headers, query=query)
        return self.connect(start + body).answer()

    def send(self, **fields):
        return self.post(self.body(**fields))


@pytest.fixture(params=PATHS)
def dialect(request, gateway):
    return Dialect(gateway, request.param)


def refused(answer, status, cause=""):
    __tracebackhide__ = True
    assert answer.status == status and cause in answer.text, (answer.status, answer.text)
    assert len(answer.body) < 1000


def test_a_message_at_every_limit_of_its_fields_arrives_whole(dialect, smsc, callbacks):
    dialect.gateway.start()
    url = callbacks.url("/").ljust(2048, "u")
    with within(dialect.gateway, mebibytes=16):
        answer = dialect.send(text=LONGEST_TEXT, to=["1" * 20], callback=url, **{"from": "S" * 20})
        assert answer.status == 202
        assert callbacks.url(callbacks.wait_for(1)[0].target) == url
    assert "".join(sent.text for sent in smsc.messages) == LONGEST_TEXT
    assert [(sent.source, sent.destination) for sent in smsc.messages] == [
        ("S" * 20, "1" * 20)] * 255


def test_a_request_at_every_limit_of_its_size_arrives_whole(dialect, smsc):
    smsc.receipts = None
    dialect.gateway.start()
    numbers = [str(447700900000 + index) for index in range(1000)]
    # With the four of the dialect, 100 headers; and with those of a form, 100 parameters.
    headers = [f"X-{index}: 1" for index in range(96)]
    query = "?" + "".join(f"p{index}=1&" for index in range(91)) + "q="
    query += "x" * (HEAD - len(dialect.head(f"Content-Length: {BODY}", *headers, query=query)))

    with within(dialect.gateway, mebibytes=24):
        body = dialect.padded(BODY, to=numbers)
        assert dialect.post(body, *headers, query=query).status == 202
        refused(dialect.post(body, *headers, query=query + "x"), 431, "48 KiB")
        chunked = dialect.head("Transfer-Encoding: chunked") + chunks(dialect.padded(BODY), 1000)
        assert dialect.connect(chunked).answer().status == 202
        wait_until_sent(dialect.gateway)
    assert [sent.destination for sent in smsc.messages] == [*numbers, "447700900123"]


def test_a_field_past_its_limit_is_refused_and_nothing_is_stored(dialect):
    dialect.gateway.start("ingress", "stage-store")
    url = "http://127.0.0.1/"
    callback = "DLR-URL" if "cgi-bin" in dialect.path else "longer than 2048"
    with within(dialect.gateway, mebibytes=48):
        for far in (0, BODY - 50_000):
            refused(dialect.send(text=LONGEST_TEXT + "x" * (1 + far)), 400, "255 parts")
            refused(dialect.send(text="ж" * (255 * 67 + 1) + "x" * (far // 2)), 400, "255 parts")
            refused(dialect.send(to=["1" * (21 + far)]), 400, "longer than 20")
            refused(dialect.send(**{"from": "S" * (21 + far)}), 400, "longer than 20")
            refused(dialect.send(callback=url.ljust(2049 + far, "u")), 400, callback)
        for count in (1001, 50_000):
            refused(dialect.send(to=list(map(str, range(count)))), 400, "000 ")
        if not dialect.is_json:
            for more in (94, BODY // 2 - 100):
                refused(dialect.post(dialect.body() + b"&p" * more), 400, "100 parameters")
    assert depths(dialect.gateway)[0] == 0


def test_a_request_past_its_limit_is_refused_and_nothing_is_stored(dialect):
    dialect.gateway.start("ingress", "stage-store")
    body, chunked = dialect.body(), dialect.head("Transfer-Encoding: chunked")
    with within(dialect.gateway, mebibytes=16):
        for size in (HEAD, 16 * MIB):
            refused(dialect.post(body, query="?" + "x" * size), 414)
            refused(dialect.post(body, "X-Padding: " + "x" * size), 431)
        for count in (97, 800, 100_000):
            refused(dialect.post(body, *["A: 1"] * count), 431)
        for cookie in ("a=" + "x" * (HEAD // 2), "a=1; " * 700):
            refused(dialect.post(body, f"Cookie: {cookie}"), 431)

        for size in (BODY + 1, 7 * BODY):
            refused(dialect.post(dialect.padded(size)), 413, "4 MiB")
            refused(dialect.connect(chunked + chunks(dialect.padded(size), MIB)).answer(), 413)
        # These are answered before any of the body has come.
        for length in (10**9, 2**63, 2**64 + 10):
            refused(dialect.connect(dialect.head(f"Content-Length: {length}")).answer(), 413)
        asking = dialect.head(f"Content-Length: {BODY + 1}", "Expect: 100-continue")
        refused(dialect.connect(asking).answer(), 413, "4 MiB")

        endless = dialect.connect(chunked)
        assert not all(endless.send(b"100000\r\n" + bytes(MIB) + b"\r\n") for _ in range(100))
    assert depths(dialect.gateway)[0] == 0


def test_a_body_whose_length_is_unclear_or_untrue_is_never_stored(dialect):
    dialect.gateway.start("ingress", "stage-store")
    body = dialect.body()
    length, chunked = f"Content-Length: {len(body)}", "Transfer-Encoding: chunked"
    for headers, sent in [(["Content-Length: -1"], body),
                          ([length + "x"], body),
                          ([length, f"Content-Length: {len(body) + 5}"], body),
                          ([length, chunked], chunks(body, 10)),
                          (["Transfer-Encoding: gzip, chunked"], chunks(body, 10)),
                          ([chunked], b"5\r\n" + body + b"\r\n0\r\n\r\n"),
                          ([chunked], b"zz\r\n" + body)]:
        client = dialect.connect(dialect.head(*headers) + sent)
        refused(client.answer(), 400)
        assert b" 202 " not in client.rest(), headers

    for cut in (dialect.head(f"Content-Length: {len(body) + 1}") + body,
                dialect.head(chunked) + chunks(body, 10)[:-5]):
        dialect.connect(cut).socket.shutdown(socket.SHUT_WR)
    assert dialect.post(body, length).status == 202
    assert depths(dialect.gateway)[0] == 1


def test_a_nul_cuts_neither_a_path_nor_a_text(gateway):
    gateway.start("ingress", "stage-store")
    target = gateway.sendsms_target()
    for cut in (target.replace("?", "%00.png?"), target + "\0world", "/q/health/live\0.png"):
        refused(gateway.sandbox.own(RawHttp(gateway.http_port, head(cut))).answer(), 400, "NUL")
    waiting = accepted(post(gateway, message()))["id"]
    problem(request(gateway.http_port, f"/v1/messages/{waiting}%00x", "DELETE", None,
                    {"Authorization": basic(HTTP_LOGIN)}), 400)
    assert depths(gateway)[0] == 1


def test_json_that_is_far_too_deep_wide_or_wordy_costs_little(gateway):
    gateway.start("ingress", "stage-store")
    wide = b"[" + b"[]," * 999 + b"[]],"
    name = b'{"' + b"~" * (BODY // 16) + b'":'
    with within(gateway, mebibytes=24):
        for body, cause in [(b"[" * BODY, "16 deep"), (b'{"a":' * (BODY // 5), "16 deep"),
                            (b"[" + wide * 999, "32,000 values"),
                            (name * 15 + b"?", "not valid JSON"), (name + b"1}", "no such field")]:
            refused(post(gateway, body), 400, cause)
    assert depths(gateway)[0] == 0


def test_the_longest_text_for_the_most_recipients_is_stored_and_routed(gateway):
    gateway.start("ingress", "stage-store", "router")
    # A sanitized store is too slow for 39 MB in 4 s. The smaller number is still over one call.
    count = 450 if is_sanitized(gateway["stage-store"]) else 1000
    with within(gateway, mebibytes=160):
        ids = gateway.send(text=LONGEST_TEXT, to=" ".join(map(str, range(count)))).split()
        assert ids == sorted(set(ids)) and len(ids) == count
        wait_for_depths(gateway, count, 0, count)


def test_a_store_that_fills_midway_names_the_recipients_that_it_took(gateway):
    gateway.settings["sendium.sms.pending.capacity"] = 2
    answer = gateway.start("ingress", "stage-store").sendsms(to="1 2 3 4")
    refused(answer, 503, "2 of 4 recipients")
    assert [request(gateway.http_port, f"/v1/messages/{taken}",
                    headers={"Authorization": basic(HTTP_LOGIN)}).json()["to"]
            for taken in answer.text.splitlines()[1:]] == ["1", "2"]


def test_each_part_and_recipient_counts_against_the_rate(dialect):
    dialect.gateway.credentials[0]["maxRate"] = 5
    dialect.gateway.start("ingress", "stage-store")
    # Two messages would leave room for a third; their 510 parts take minutes to wait off.
    assert dialect.send(text=LONGEST_TEXT, to=["1", "2"]).status == 202
    answer = dialect.send()
    [wait] = answer.headers.get_all("Retry-After")
    assert answer.status == 429 and 70 < int(wait) <= 102
