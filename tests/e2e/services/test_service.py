"""What every service does alike, shown on the ingress."""

import os
import socket

from harness import BIN


def test_usage_and_configuration_errors_exit_with_2(gateway, sandbox):
    program = BIN / "sendium-ingress"
    assert "--config" in sandbox.run(program, "--help").stdout
    assert sandbox.run(program, "--version").stdout.startswith("sendium-ingress ")
    assert sandbox.run(program, "--no-such-option").returncode == 2

    gateway.settings["sendium.http.prot"] = 1
    gateway.write()
    result = sandbox.run(program, "-c", gateway.conf)
    assert result.returncode == 2 and "sendium.http.port" in result.stderr


def test_a_port_that_is_taken_exits_with_1_and_is_named(gateway, sandbox):
    gateway.write()
    with socket.create_server(("127.0.0.1", gateway.http_port)):
        result = sandbox.run(BIN / "sendium-ingress", "-c", gateway.conf)
    assert result.returncode == 1
    assert f"{gateway.http_port}: Address already in use" in result.stderr


def test_the_supervisor_is_told_of_the_start_and_the_stop(gateway):
    name = f"sendium-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.bind(f"\0{name}")
        supervisor.settimeout(30)
        gateway.start("ingress", env={"NOTIFY_SOCKET": f"@{name}"}, ready=False)
        assert supervisor.recv(64) == b"READY=1"
        gateway.stop()
        assert supervisor.recv(64) == b"STOPPING=1"
    assert "left open" not in gateway.log("ingress")
