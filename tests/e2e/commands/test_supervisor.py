"""sendium run."""

import os
import re
import signal
import socket
from pathlib import Path

import pytest

from harness import BIN, SERVICES, is_listening, smpp, wait_until


@pytest.fixture
def supervisor(gateway, sandbox):
    gateway.write()
    process = sandbox.spawn("run", [BIN / "sendium", "run", "-c", gateway.conf])
    process.wait_for_log("all services are running")
    gateway.wait_ready()
    return process


def pids(supervisor):
    """The latest process of each service."""
    found = re.findall(r"([a-z-]+) is running as process (\d+)", supervisor.log())
    return {name: int(pid) for name, pid in found}


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_that_dies_is_started_again(gateway, smsc, supervisor, service):
    before = pids(supervisor)

    os.kill(before[service], signal.SIGKILL)

    wait_until(lambda: pids(supervisor) != before, f"a new {service}")
    assert [name for name, pid in pids(supervisor).items() if pid != before[name]] == [service]
    gateway.wait_ready()
    gateway.send(text="afterwards")
    smsc.wait_for_texts(["afterwards"])


def test_restarts_back_off_and_go_on_until_the_service_can_start(gateway, smsc, supervisor):
    gateway.write_file("routingTable.conf", ["not a rule"])

    os.kill(pids(supervisor)["router"], signal.SIGKILL)

    def pauses():
        return [int(pause) for pause in re.findall(r"again in (\d+) ms", supervisor.log())]
    wait_until(lambda: len(pauses()) >= 3, "three restarts")
    assert pauses()[0] < pauses()[1] < pauses()[2]
    gateway.send(text="meanwhile")
    gateway.write()
    smsc.wait_for_texts(["meanwhile"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_signal_stops_the_services_in_order(gateway, smsc, supervisor, number):
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.send()
    smsc.wait_for(1)
    started = pids(supervisor)

    supervisor.signal(number)

    wait_until(lambda: not is_alive(started["router"]), "the router to end")
    assert not is_alive(started["ingress"])
    assert is_alive(started["dispatcher"]) and gateway.is_ready("stage-store")
    smsc.release()
    assert supervisor.wait() == 0
    assert not any(map(is_alive, started.values()))
    assert len(smsc.received(smpp.UNBIND)) == 1


def test_a_second_signal_kills_what_has_not_stopped(gateway, smsc, supervisor):
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.send()
    smsc.wait_for(1)
    supervisor.signal(signal.SIGTERM)
    supervisor.wait_for_log("a second signal")

    supervisor.signal(signal.SIGTERM)

    assert supervisor.wait(timeout=10) == 1
    assert not any(map(is_alive, pids(supervisor).values()))


def test_killing_it_leaves_no_service_behind(supervisor):
    started = pids(supervisor).values()
    assert sum(map(is_alive, started)) == 4

    supervisor.kill()

    wait_until(lambda: not any(map(is_alive, started)), "the services to end")


def test_sighup_reaches_every_service(supervisor):
    supervisor.signal(signal.SIGHUP)

    for service in SERVICES:
        supervisor.wait_for_log(f"{service}.*configuration reloaded")


def test_a_service_that_cannot_start_ends_it_with_that_error(gateway):
    gateway.write()

    with socket.create_server(("127.0.0.1", gateway.http_port)):
        result = gateway.command("run")

    assert result.returncode == 1
    assert re.search(f"ingress.*{gateway.http_port}.*in use", result.stderr)
    assert not any(map(is_listening, gateway.admin_ports.values()))


def test_a_bad_configuration_starts_nothing(gateway):
    gateway.routes.append("not a rule")
    gateway.write()

    result = gateway.command("run")

    assert result.returncode == 2 and "routingTable.conf:2:" in result.stderr
    assert not gateway.data.exists()
