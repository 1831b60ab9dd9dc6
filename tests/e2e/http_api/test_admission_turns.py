"""Large requests and floods take turns with everybody else on the way to the store."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import HTTP_LOGIN, smpp, wait_until
from harness.http_peers import RawHttp, crowd, head
from harness.json_api import accepted, basic, message, post
from harness.storage import depths
from harness.web import request

OTHER_WEB = {"type": "HTTP", "systemId": "other", "password": HTTP_LOGIN["password"]}
OTHER_ESME = {"type": "SMPP", "systemId": "other", "password": "other-pw"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
TCP_TABLE = Path("/proc/net/tcp")
RECIPIENTS = " ".join(str(306900000000 + number) for number in range(1000))


@pytest.fixture
def gateway(gateway):
    gateway.credentials += [OTHER_WEB, OTHER_ESME]
    return gateway.use_profile("file/file/file")


def send_38_megabytes(gateway):
    form = gateway.sendsms_target(to=RECIPIENTS, text="x" * 39000).partition("?")[2]
    return request(gateway.http_port, "/sendsms", "POST", form, FORM)


def waiting(gateway):
    return gateway.metric("ingress", "sendium_ingress_admissions_waiting")


def test_eight_huge_requests_hold_up_nobody_and_each_is_stored_whole_or_not_at_all(gateway):
    client = gateway.start("ingress", "stage-store").bind()
    gateway["stage-store"].signal(signal.SIGSTOP)
    with ThreadPoolExecutor(12) as pool:
        try:
            huge = [pool.submit(send_38_megabytes, gateway) for _ in range(8)]
            wait_until(lambda: sum(each.done() for each in huge) == 6, "six refusals")
            others = [
                pool.submit(gateway.send), pool.submit(gateway.send, username="other"),
                pool.submit(gateway.send, username="other", to=" ".join(RECIPIENTS.split()[:100])),
                pool.submit(lambda: client.submit().message_id)]
            wait_until(lambda: waiting(gateway) == 2103, "the others")
        finally:
            gateway["stage-store"].signal(signal.SIGCONT)

    answers = [each.result() for each in huge]
    taken = [answer for answer in answers if answer.status == 202]
    assert taken and all(len(set(answer.text.split())) == 1000 for answer in taken)
    for answer in answers:
        assert answer in taken or answer.status == 503 and "were accepted" not in answer.text
    assert sum("of this login are waiting" in answer.text for answer in answers) == 6
    assert depths(gateway)[0] == 1000 * len(taken) + 103

    # Ids are given out in the order in which messages go to the store.
    hundredth = sorted(" ".join(answer.text for answer in taken).split())[100]
    assert all("" < max(each.result().split()) < hundredth for each in others)


def wait_until_read(port):
    """Until no connection to the port has bytes in the kernel's buffers."""
    def is_busy(line):
        row = line.split()
        return f":{port:04X}" in row[1] + row[2] and row[4] != "00000000:00000000"
    wait_until(lambda: not any(map(is_busy, TCP_TABLE.read_text().splitlines())), "all to be read")


def json_request(size):
    """One message, in a body that white space brings to that size."""
    return head("/v1/messages", "POST", f"Authorization: {basic(HTTP_LOGIN)}",
                "Content-Type: application/json", f"Content-Length: {size}"
                ) + json.dumps(message()).encode().ljust(size)


def test_large_bodies_that_end_together_are_read_one_by_one_after_the_small(gateway, sandbox):
    gateway.start("ingress", "stage-store")
    requests = [json_request(size) for size in (100, *[2**20] * 10, 20000, 100)]
    clients = [sandbox.own(RawHttp(gateway.http_port, each[:-1])) for each in requests]
    wait_until_read(gateway.http_port)
    gateway["ingress"].signal(signal.SIGSTOP)
    for client in clients:
        client.send(b" ")
    gateway["ingress"].signal(signal.SIGCONT)

    first, *large, modest, last = [json.loads(client.answer().body)["id"] for client in clients]
    assert max(first, modest, last) < sorted(large)[3]


def test_large_uploads_leave_room_for_the_longest_single_message(gateway, sandbox):
    gateway.start("ingress", "stage-store")
    unfinished = json_request(4 * 2**20)
    crowd(sandbox, 32, gateway.http_port, unfinished[:-1])
    wait_until_read(gateway.http_port)
    accepted(post(gateway, message(text="x" * 39000), login=OTHER_WEB))


def test_a_flood_over_many_binds_does_not_go_before_another_logins_message(gateway):
    gateway.start("ingress", "stage-store")
    flooders = [gateway.bind(smpp.BIND_TRANSMITTER) for _ in range(8)]
    other = gateway.bind(login=OTHER_ESME)
    body = smpp.Message(short_message=b"x").encode()
    flood = b"".join(smpp.encode(smpp.SUBMIT_SM, 10 + number, body) for number in range(2500))
    gateway["stage-store"].signal(signal.SIGSTOP)
    try:
        for flooder in flooders:
            flooder.send_raw(flood)
        wait_until(lambda: waiting(gateway) == 20000, "the flood")
        sequence = other.send_submit()
        other.call(smpp.ENQUIRE_LINK)
    finally:
        gateway["stage-store"].signal(signal.SIGCONT)

    answer = other.response(sequence)
    wait_until(lambda: all(len(each.responses) == 2501 for each in flooders), "every answer")
    assert answer.status == smpp.ESME_ROK
    later = sum(each.message_id > answer.message_id for flooder in flooders
                for each in flooder.responses.values()
                if each.command == smpp.SUBMIT_SM | smpp.RESPONSE and each.status == 0)
    refused = gateway.metric("ingress", "sendium_ingress_refused_total")
    assert later + refused > 10000


def test_a_login_that_only_asks_cannot_use_up_the_stores_calls(gateway):
    gateway.start("ingress", "stage-store")
    message_id = gateway.send(username="other")
    askers = [gateway.bind(smpp.BIND_TRANSMITTER) for _ in range(70)]
    query = smpp.c_string(message_id) + bytes(3)
    queries = b"".join(smpp.encode(smpp.QUERY_SM, 10 + number, query) for number in range(256))
    gateway["stage-store"].signal(signal.SIGSTOP)
    try:
        for asker in askers:
            asker.send_raw(queries)
            asker.call(smpp.ENQUIRE_LINK)
        reading = head(f"/v1/messages/{message_id}", "GET", f"Authorization: {basic(OTHER_WEB)}")
        others = [gateway.sandbox.own(RawHttp(gateway.http_port, asking))
                  for asking in (reading, head(gateway.sendsms_target()))]
        wait_until(lambda: waiting(gateway) == 1, "the message")
    finally:
        gateway["stage-store"].signal(signal.SIGCONT)
    assert [each.answer().status for each in others] == [200, 202]
    assert smpp.ESME_RTHROTTLED in {each.status for each in askers[-1].responses.values()}
