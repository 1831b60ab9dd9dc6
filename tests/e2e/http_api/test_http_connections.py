"""HTTP clients that are slow, silent, greedy or many. Others are served all the while."""

import select
import signal
import ssl
import time

import pytest

from harness import BIN, SERVICES, wait_until
from harness.http_peers import FORM, RawHttp, crowd, head
from harness.json_api import accepted, message, post
from harness.storage import depths
from harness.usage import (
    MIB, cpu_seconds, descriptor_limit, descriptors, lowest_free_descriptor, within)

INTAKE = ("ingress", "stage-store")
LIVE = head("/q/health/live")


def form_head(size):
    return head("/sendsms", "POST", f"Content-Type: {FORM}", f"Content-Length: {size}")


def assert_served(gateway):
    accepted(post(gateway, message()))
    assert gateway.sendsms().status == 202


def start_ingress_with(gateway, most_descriptors):
    gateway.start("stage-store")
    gateway.processes["ingress"] = gateway.sandbox.spawn("ingress", [
        "prlimit", f"--nofile={most_descriptors}", BIN / "sendium-ingress", "-c", gateway.conf])
    gateway.wait_ready("ingress")


def test_requests_that_come_a_byte_at_a_time_are_taken_and_delay_no_other(gateway, sandbox):
    gateway.start(*INTAKE)
    body = gateway.sendsms_target().partition("?")[2].encode()
    slow = crowd(sandbox, 20, gateway.http_port)
    with within(gateway, mebibytes=8):
        for index, byte in enumerate(form_head(len(body)) + body):
            if index % 20 == 0:
                assert_served(gateway)
            for client in slow:
                client.send(bytes([byte]))
        assert {client.answer().status for client in slow} == {202}


def test_thousands_of_idle_connections_cost_little_and_stay_open(gateway, sandbox):
    gateway.start(*INTAKE)
    with within(gateway, mebibytes=16):
        idle = crowd(sandbox, 3000, gateway.http_port)
        assert_served(gateway)
    idle[0].send(LIVE)
    assert idle[0].answer().status == 200


def test_an_idle_connection_keeps_nothing_of_its_last_request(gateway, sandbox):
    gateway.start(*INTAKE)
    body = b"text=" + b"+" * 400_000
    with within(gateway, mebibytes=24):
        for _ in range(200):
            client = sandbox.own(RawHttp(gateway.http_port, form_head(len(body)) + body))
            assert client.answer().status == 401


@pytest.mark.parametrize("said", [b"", LIVE[:10], LIVE, form_head(100) + b"text="],
                         ids=["nothing", "half a line", "a request", "half a body"])
def test_more_connections_than_descriptors_keep_nobody_out(gateway, sandbox, said):
    start_ingress_with(gateway, 200)
    with within(gateway, mebibytes=16, seconds=0.5):
        crowd(sandbox, 250, gateway.http_port, said)
        assert_served(gateway)
    assert gateway.bind().submit().status == 0
    gateway.reload()
    gateway["ingress"].wait_for_log("configuration reloaded")
    assert gateway.log("ingress").count(f"port {gateway.http_port} is full") == 1
    gateway.stop("ingress")


def test_a_request_that_waits_for_the_store_keeps_its_connection_in_a_crowd(gateway, sandbox):
    start_ingress_with(gateway, 100)
    gateway["stage-store"].signal(signal.SIGSTOP)
    patient = sandbox.own(RawHttp(gateway.http_port, head(gateway.sendsms_target())))
    wait_until(lambda: gateway.metric("ingress", "sendium_ingress_admissions_waiting"))
    assert crowd(sandbox, 60, gateway.http_port)[0].answer() is None
    gateway["stage-store"].signal(signal.SIGCONT)
    assert patient.answer().status == 202


def test_without_descriptors_the_ports_wait_quietly_and_recover(gateway, sandbox):
    ingress = gateway.start(*INTAKE)["ingress"]
    with descriptor_limit(ingress, 0):
        waiting = [sandbox.own(RawHttp(port, LIVE))
                   for port in (gateway.http_port, gateway.admin_ports["ingress"])]
        before = cpu_seconds(ingress)
        assert select.select([client.socket for client in waiting], [], [], 0.7)[0] == []
        assert cpu_seconds(ingress) - before < 0.1
    assert [client.answer().status for client in waiting] == [200, 200]

    with descriptor_limit(ingress, lowest_free_descriptor(ingress) + 2):
        crowd(sandbox, 4, gateway.http_port)
        assert_served(gateway)


def test_no_admin_port_is_silenced_by_idle_or_slow_connections(gateway, sandbox):
    gateway.start()
    with within(gateway, mebibytes=24):
        for port in gateway.admin_ports.values():
            for said in (b"", LIVE[:10], head("/q/metrics") * 4):
                crowd(sandbox, 130, port, said, receive_buffer=1024)
        for service in SERVICES:
            assert gateway.readiness(service).status == 200
            assert descriptors(gateway[service]) < 300
    assert_served(gateway)


def test_a_client_that_pipelines_and_does_not_read_is_held_back(gateway, sandbox):
    gateway.start(*INTAKE)
    asking = head("/openapi.json")
    greedy = sandbox.own(RawHttp(gateway.http_port))
    with within(gateway, mebibytes=8, seconds=1):
        greedy.socket.settimeout(0.3)
        with pytest.raises(TimeoutError):
            for _ in range(1000):
                greedy.send(asking * 10_000)
        assert_served(gateway)
    greedy.socket.settimeout(30)
    assert {greedy.answer().status for _ in range(1000)} == {200}


def test_pipelined_messages_are_each_answered_in_order(gateway, sandbox):
    gateway.start(*INTAKE)
    recipients = " ".join(map(str, range(100)))  # for the longest header that an answer can have
    requests = [head("/cgi-bin" + gateway.sendsms_target(to=recipients, padding="x" * size))
                for size in (0, 48_000, 48_000, 30_000, 0, 40_000, 48_000, 0)]
    client = sandbox.own(RawHttp(gateway.http_port, b"".join(requests)))
    ids = [client.answer().headers["X-Message-Id"] for _ in requests]
    assert ids == sorted(set(ids)) and depths(gateway)[0] == 100 * len(requests)


def test_half_sent_bodies_share_a_bound_and_give_way_to_newer_ones(gateway, sandbox):
    gateway.start(*INTAKE)
    large = [message(text="x" * 4000)] * 1000
    with within(gateway, mebibytes=192):
        stalled = crowd(sandbox, 80, gateway.http_port, form_head(4 * MIB) + bytes(4 * MIB - 1))
        # What room is left goes to smaller and smaller ones.
        for size in range(21, 5, -1):
            crowd(sandbox, 2, gateway.http_port, form_head(4 * MIB) + bytes(2**size))
        assert_served(gateway)
        wait_until(lambda: post(gateway, large).status == 202, "room for a large request")
    stalled[0].send(b"\0")
    answer = stalled[0].answer()
    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    gateway.stop("ingress")


def test_tls_handshakes_that_stall_keep_nobody_out(gateway, sandbox):
    key, certificate = sandbox.directory / "key.pem", sandbox.directory / "cert.pem"
    sandbox.run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
    gateway.settings |= {"sendium.http.tls.cert": certificate, "sendium.http.tls.key": key}
    start_ingress_with(gateway, 200)
    tls, output = ssl.create_default_context(cafile=certificate), ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        tls.wrap_bio(ssl.MemoryBIO(), output, server_hostname="127.0.0.1").do_handshake()
    hello = output.read()

    with within(gateway, mebibytes=24, seconds=0.5):
        for said in (hello, hello[:20], b"", LIVE):
            crowd(sandbox, 70, gateway.http_port, said)
        client = sandbox.own(RawHttp(gateway.http_port))
        client.socket = tls.wrap_socket(client.socket, server_hostname="127.0.0.1")
        client.send(head(gateway.sendsms_target()))
        assert client.answer().status == 202

    # They cost no processor time while they stall, and hold up no large request.
    crowd(sandbox, 5, gateway.http_port, hello)
    with within(gateway, mebibytes=24, seconds=0.2):
        time.sleep(1)
    began, body = time.monotonic(), b"text=" + b"+" * 3 * MIB
    client.send(form_head(len(body)) + body)
    assert client.answer().status == 401 and time.monotonic() - began < 5


def test_a_flood_of_guesses_at_a_hash_keeps_out_neither_its_owner_nor_others(gateway, sandbox):
    made = sandbox.run("openssl", "passwd", "-6", "-salt", "rounds=100000$salt", "right").stdout
    gateway.credentials.append({"type": "HTTP", "systemId": "bank", "passwordHash": made.strip()})
    gateway.start(*INTAKE)

    def guess(numbers):
        clients = crowd(sandbox, len(numbers), gateway.http_port, source="127.0.0.2")
        for number, client in zip(numbers, clients):
            client.send(head(gateway.sendsms_target(username="bank", password=number)))
        return clients

    # Hashing all of these would take half a minute.
    with within(gateway, mebibytes=96, seconds=3):
        guessers = guess(range(500))
        assert_served(gateway)
        gateway.send(username="bank", password="right")
        assert {client.answer().status for client in guessers} == {401, 503}
        assert {client.answer().status for client in guess(range(500, 1000))} == {401}
    assert depths(gateway)[0] == 3
