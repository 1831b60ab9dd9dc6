"""sendium init, check, send and simulator, and the quick start."""

import json
import re
import signal
import stat
from types import SimpleNamespace

import pytest

from harness import BIN, REPOSITORY, is_listening, request, smpp, wait_until

FILES = ["credentials.yml", "routingTable.conf", "smsg.properties"]
SEND = ("send", "--to", "+306900000001", "--text")


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.mark.parametrize("command", [
    "init", "check", "run", "send", "route", "provider", "drain", "store", "simulator"])
def test_every_command_has_help_and_a_version(sandbox, command):
    assert f"  {command} " in sandbox.run(BIN / "sendium", "--help").stdout
    for option, expected in [("--help", "Usage: sendium"), ("--version", r"\d+\.\d+\.\d+")]:
        result = sandbox.run(BIN / "sendium", command, option)
        assert result.returncode == 0 and re.search(expected, result.stdout)


@pytest.mark.parametrize("arguments, cause", [
    (["frobnicate"], "'frobnicate' is not a command"),
    (["init", "--json"], "--json is not an option"),
    (["check", "stray"], "belongs to no option"),
    (["check", "-c"], "-c needs a value"),
    (["send", "--text", "hi"], "--to is required"),
    ([*SEND, ""], "--text is empty"),
    ([*SEND, "hi", "--priority", "4"], "--priority must be a whole number from 0 to 3"),
    ([*SEND, "hi", "--from", "x" * 21], "--from must have from 1 to 20 characters"),
    ([*SEND, "x" * 40_000], "255"),
], ids=lambda value: value if isinstance(value, str) else value[0])
def test_bad_usage_exits_with_2_and_names_the_cause(sandbox, arguments, cause):
    result = sandbox.run(BIN / "sendium", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_init_writes_a_private_configuration_that_passes_check(gateway):
    assert gateway.command("init").returncode == 0

    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in gateway.conf.iterdir()}
    assert modes == dict.fromkeys(FILES, 0o600)
    result = gateway.command("check")
    assert (result.returncode, result.stderr) == (0, "")
    assert "1 HTTP, 1 SMPP" in result.stdout and "file/file/file" in result.stdout


def test_init_draws_new_passwords_and_never_overwrites(gateway, sandbox):
    gateway.command("init")
    first = read_files(gateway.conf)
    (gateway.conf / "credentials.yml").unlink()

    assert sandbox.run(BIN / "sendium", "init").returncode == 0

    second = read_files(gateway.conf)
    passwords = re.findall(r'password: "(\w+)"',
                           first.pop("credentials.yml") + second.pop("credentials.yml"))
    assert len(set(passwords)) == 4
    assert first == second


def test_check_reports_the_faults_of_all_three_files_at_once(gateway):
    gateway.settings["sendium.http.prot"] = 80
    gateway.credentials.append({"type": "FAX", "systemId": "a", "password": "b"})
    gateway.routes.append("upstream:colour:equals:red")
    gateway.write()
    expected = {"smsg.properties": (len(gateway.settings), "sendium.http.port"),
                "credentials.yml": (4, "SMPP"), "routingTable.conf": (2, "colour")}

    text, report = gateway.command("check"), gateway.command("check", "--json")

    assert text.returncode == report.returncode == 2
    errors = {error["file"]: error for error in json.loads(report.stdout)["errors"]}
    for name, (line, cause) in expected.items():
        assert re.search(f"{name}:{line}: .*{cause}", text.stderr)
        error = errors[str(gateway.conf / name)]
        assert error["line"] == line and cause in error["cause"]


@pytest.mark.parametrize("keys, collides_with", [
    ({"port": 27777}, "outSms.instance.smpp.srv.port"),
    ({"port": 27777, "host": "127.0.0.1"}, "outSms.instance.smpp.srv.port"),
    ({"tls.port": 8080, "proxy.port": 8080, "proxy.enabled": "true"}, "sendium.http.port"),
    ({"port": 9461}, "sendium.ingress.admin.port"),
    ({"port": 27777, "host": "127.0.0.2"}, None),
    ({"port": 27777, "enabled": "false"}, None),
    ({"port": 0, "proxy.port": 0, "proxy.enabled": "true"}, None),
])
def test_check_warns_of_a_port_that_is_given_out_twice(sandbox, keys, collides_with):
    assert sandbox.run(BIN / "sendium", "init").returncode == 0
    lines = ["enable=true", "type=smppserver", *(f"srv.{key}={keys[key]}" for key in keys)]
    with open(sandbox.directory / "conf/smsg.properties", "a") as file:
        file.writelines(f"outSms.instance.second.{line}\n" for line in lines)

    report = json.loads(sandbox.run(BIN / "sendium", "check", "--json").stdout)

    named = [collides_with in warning["cause"] and ".second.srv." in warning["cause"]
             for warning in report["warnings"]]
    assert (report["valid"], named) == (True, [True] if collides_with else [])


def test_check_reports_the_profile_and_refuses_one_that_is_not_supported(gateway):
    gateway.write()
    assert json.loads(gateway.command("check", "--json").stdout) == {
        "valid": True, "errors": [], "warnings": [], "profile": "memory/memory/memory",
        "durable": False}

    result = gateway.command("check", env={"SENDIUM_SMS_ROUTER_QUEUE_BACKEND": "file"})

    assert result.returncode == 2
    assert "memory/file/memory" in result.stderr and "memory/memory/memory" in result.stderr


def test_send_admits_a_message_and_asks_for_no_receipt(gateway, smsc):
    report = json.loads(gateway.start().command(*SEND, "Привет", "--json").stdout)

    assert (report["parts"], report["encoding"], report["status"]) == (1, "ucs2", "queued")
    message = smsc.wait_for(1)[0]
    assert (message.text, message.registered_delivery) == ("Привет", 0)
    assert (message.destination, message.destination_ton) == ("306900000001", 1)


@pytest.mark.parametrize("submit_status, receipt, exit_status, steps", [
    (smpp.ESME_ROK, "DELIVRD", 0, ["accepted", "submitted", "delivered"]),
    (smpp.ESME_ROK, "UNDELIV", 1, ["accepted", "submitted", "failed"]),
    (smpp.ESME_RINVDSTADR, None, 1, ["accepted", "failed"]),
])
def test_send_wait_follows_a_message_to_its_end(
        gateway, smsc, submit_status, receipt, exit_status, steps):
    smsc.on_submit, smsc.receipts = lambda _: submit_status, receipt

    result = gateway.start().command(*SEND, "hi", "--wait")

    assert [line.split()[0] for line in result.stdout.splitlines()] == steps, result.stderr
    assert result.returncode == exit_status


def test_send_wait_gives_up_at_its_timeout_and_says_where_the_message_is(gateway, smsc):
    smsc.receipts = None
    gateway.start()
    smsc.wait_bound()

    result = gateway.command(*SEND, "hi", "--wait", "--timeout", "3", "--json")

    assert result.returncode == 1 and "still submitted" in result.stderr
    report = json.loads(result.stdout)
    assert (report["provider"], report["provider_id"]) == ("upstream", smsc.messages[0].id)


def test_send_says_when_the_gateway_is_not_running(gateway):
    gateway.write()
    result = gateway.command(*SEND, "hi")
    assert result.returncode == 1 and "not running" in result.stderr


def test_the_simulator_stands_in_for_a_provider(gateway, sandbox):
    port = sandbox.port()
    simulator = sandbox.spawn("simulator", [BIN / "sendium", "simulator", "--port", port])
    wait_until(lambda: is_listening(port), "the simulator to listen")
    gateway.add_provider("upstream", SimpleNamespace(port=port))

    result = gateway.start().command(*SEND, "x" * 200, "--wait", "--json")

    assert {"parts": 2, "status": "delivered"}.items() <= json.loads(result.stdout).items()
    assert simulator.stop() == 0


def test_the_quick_start_delivers_prints_a_curl_line_that_works_and_runs_again(sandbox):
    script = REPOSITORY / "deploy/quickstart.sh"
    home = sandbox.directory / "quickstart"
    env = {"SENDIUM_BIN": BIN, "SENDIUM_QUICKSTART_DIR": home,
           "SENDIUM_QUICKSTART_PORTS": " ".join(str(sandbox.port()) for _ in range(14))}

    running = sandbox.spawn("quickstart", [script], env)
    running.wait_for_log("Ctrl-C stops")
    curl_line, port = re.search(r"curl 'http://127.0.0.1:(\d+)/.*", running.log()).group(0, 1)
    assert re.fullmatch(r"[-0-9a-f]{36}\s*", sandbox.run("sh", "-c", curl_line).stdout)
    console_port = int(re.search(r"console is at http://127.0.0.1:(\d+)/", running.log())[1])
    assert "<title>Sendium" in request(console_port, "/").text
    status = sandbox.run("bash", "-c", re.search(r".* status -c .*", running.log())[0])
    assert status.returncode == 0 and "file/file/file" in status.stdout, status.stderr
    assert "another quick start" in sandbox.run(script, "--once", env=env).stderr
    beside = sandbox.run(script, "--once", env=env | {"SENDIUM_QUICKSTART_DIR": f"{home}-2"})
    assert beside.returncode == 0 and "is taken" in beside.stdout, beside.stderr
    running.signal(signal.SIGTERM)
    assert running.wait() == 0 and not is_listening(int(port))
    credentials = (home / "conf/credentials.yml").read_text()

    again = sandbox.run(script, "--once", env=env)

    assert again.returncode == 0, again.stderr
    assert re.search(r"^accepted .*\nsubmitted .*\ndelivered ", again.stdout, re.M)
    assert (home / "conf/credentials.yml").read_text() == credentials
