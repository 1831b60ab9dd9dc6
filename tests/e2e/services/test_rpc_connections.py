"""Strangers on the stage-store's socket, and the store and the router without descriptors."""

import contextlib
import random
import resource
import socket
import struct
import time

import pytest

from harness import BIN, wait_until
from harness.usage import (
    MIB, cpu_seconds, descriptor_limit, descriptors, lowest_free_descriptor, within)
from harness.web import HOST

STORE = "stage-store"
MOST_STRANGERS = 256
HUGE_HEADING = struct.pack(">II", 16 * MIB, 1)


@pytest.fixture(params=["ipc", "tcp"])
def gateway(gateway, sandbox, request):
    """`crowd(count)` makes that many connections to its store."""
    family, address = socket.AF_UNIX, str(gateway.data / "rpc.sock")
    if request.param == "tcp":
        family, address = socket.AF_INET, (HOST, sandbox.port())
        gateway.settings |= {"sendium.rpc.url": f"tcp://{HOST}:{address[1]}",
                             "sendium.rpc.token": "a shared secret"}

    def connect(greeted):
        peer = sandbox.own(socket.socket(family))
        peer.connect(address)
        peer.settimeout(30)
        assert not greeted or peer.recv(8) == bytes(8)
        return peer

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gateway.crowd = lambda count, greeted=True: [connect(greeted) for _ in range(count)]
    return gateway.use_profile("file/file/file")


def assert_delivers(gateway, smsc, text):
    gateway.send(text=text)
    assert smsc.wait_for_texts([text])[text] == 1


def assert_idle(process):
    """An absence cannot be waited for, so this takes a fixed time."""
    before = cpu_seconds(process)
    time.sleep(0.5)
    assert cpu_seconds(process) - before < 0.15


def is_cut_off(peer, chunk, count):
    try:
        for _ in range(count):
            peer.sendall(chunk)
    except ConnectionError:
        return True
    return False


def test_thousands_of_silent_and_slow_peers_keep_no_service_or_command_out(gateway, smsc):
    gateway.start()
    usual = descriptors(gateway[STORE])
    with within(gateway, mebibytes=80):
        gateway.crowd(1100)
        for _ in range(1100):
            gateway.crowd(1)[0].sendall(HUGE_HEADING + bytes(60_000))
        assert_delivers(gateway, smsc, "among strangers")
    wait_until(lambda: descriptors(gateway[STORE]) <= usual + MOST_STRANGERS, "strangers to go")
    assert_idle(gateway[STORE])
    assert not any("no session" in gateway.log(service) for service in gateway.processes)

    gateway.restart("ingress", "router", "dispatcher")
    assert_delivers(gateway, smsc, "through new connections")
    assert gateway.command("status").returncode == 0


def test_peers_that_send_garbage_or_never_read_are_cut_off_early(gateway, smsc):
    gateway.start()
    noise = random.Random(1).randbytes
    with within(gateway, mebibytes=32):
        for _ in range(1000):
            with gateway.crowd(1)[0] as peer:
                peer.sendall(noise(100))
        for peer in gateway.crowd(20):
            peer.sendall(HUGE_HEADING)
            assert is_cut_off(peer, noise(1024) * 1024, 15)
        for peer in gateway.crowd(20):
            assert is_cut_off(peer, bytes(MIB), 15)  # empty requests, each of which is refused
        assert_delivers(gateway, smsc, "after garbage")
    assert not any("no session" in gateway.log(service) for service in gateway.processes)


@pytest.mark.parametrize("gateway", ["tcp"], indirect=True)
def test_strangers_leave_a_store_with_few_descriptors_enough_for_its_work(gateway, sandbox, smsc):
    gateway.write()
    gateway.processes[STORE] = sandbox.spawn(
        STORE, ["prlimit", "--nofile=64", BIN / f"sendium-{STORE}", "-c", gateway.conf])
    gateway.wait_ready(STORE)
    gateway.crowd(500)
    gateway.start("ingress", "router", "dispatcher")
    assert_delivers(gateway, smsc, "with few descriptors")
    gateway.reload()
    gateway[STORE].wait_for_log("configuration reloaded")


def test_a_store_without_descriptors_drops_strangers_for_a_service(gateway, smsc):
    gateway.start()
    gateway.stop("router")
    gateway.crowd(20)
    with descriptor_limit(gateway[STORE], lowest_free_descriptor(gateway[STORE]) + 5):
        gateway.crowd(20, greeted=False)
        gateway.start("router")
        assert_delivers(gateway, smsc, "through a new router")


@pytest.mark.parametrize("gateway, service", [("ipc", "router"), ("tcp", STORE)],
                         indirect=["gateway"])
def test_a_service_without_descriptors_works_on_idles_and_recovers(gateway, sandbox, smsc, service):
    gateway.start()
    assert_delivers(gateway, smsc, "before")
    process = gateway[service]
    with descriptor_limit(process, 3), contextlib.ExitStack() as knocking:
        knocking.enter_context(socket.create_connection((HOST, gateway.admin_ports[service])))
        gateway.crowd(5, greeted=False)
        gateway.reload()
        process.wait_for_log("reload failed.*Too many open files")
        assert_delivers(gateway, smsc, "meanwhile")
        if service == "router":
            gateway.restart(STORE)
        assert_idle(process)
    gateway.wait_ready()
    assert_delivers(gateway, smsc, "afterwards")
    gateway.reload()
    process.wait_for_log("configuration reloaded")
