"""The services over TCP, as the Compose files run them."""

import re
import stat

import pytest

import harness
from harness import REPOSITORY, SERVICES, HttpLoad, PostgresServer
from harness.compose import ON_FILE, ON_POSTGRESQL, Stack, read_services
from harness.storage import depths, wait_for_depths, wait_until_settled

SEND = ("send", "--to", "+306900000001", "--text", "hello")


@pytest.fixture
def database(sandbox):
    return sandbox.own(PostgresServer())


def read_secrets(stack):
    return {path: path.read_text() for volume in ("gateway-secrets", "database-secret")
            for path in stack.volume(volume).iterdir()}


@pytest.mark.parametrize("files, engine", [(ON_POSTGRESQL, "postgresql"), (ON_FILE, "file")],
                         ids=["postgresql", "file"])
@pytest.mark.threads
def test_a_rolling_restart_under_load_loses_and_repeats_nothing(
        request, sandbox, smsc, callbacks, files, engine):
    database = request.getfixturevalue("database") if engine == "postgresql" else None
    stack = Stack(sandbox, files, smsc, database).up(*SERVICES, "ingress", "router")
    assert f"storage profile {engine}/{engine}/{engine}" in stack["stage-store"].log("stage-store")
    loads = [HttpLoad(ingress, connections=4, parameters={"dlr-url": callbacks.url()},
                      prefix=f"through-{number}")
             for number, ingress in enumerate(stack.replicas["ingress"])]

    def wait_for_delivery(through):
        """Of messages that are accepted from now on."""
        for load in through:
            load.wait_for_more(50)
            smsc.wait_for_texts(list(load.acknowledged)[-1:])

    wait_for_delivery(loads)
    for service in SERVICES:
        for number, replica in enumerate(stack.replicas[service]):
            replica.stop()
            if len(stack.replicas[service]) == 2:
                wait_for_delivery([loads[1 - number]])
            replica.start(service)
            wait_for_delivery(loads)
    if database:
        database.stop()
        database.start()
        wait_for_delivery(loads)

    acknowledged = {text: id for load in loads for text, id in load.close().acknowledged.items()}
    wait_until_settled(stack["stage-store"])
    arrived = smsc.texts()
    assert set(acknowledged) <= set(arrived)
    assert set(arrived.values()) == {1}
    assert {status for load in loads for status in load.refused.values()} <= {503}
    delivered = [call.query["id"] for call in callbacks.requests if call.query["status"] == "1"]
    assert set(acknowledged.values()) <= set(delivered)
    assert len(delivered) == len(set(delivered)) == len(arrived)


def test_a_wrong_token_is_refused_and_shows_in_readiness(sandbox, smsc):
    stack = Stack(sandbox, ON_FILE, smsc).up("stage-store", "ingress")
    stack["ingress"].send(text="waiting")
    wrong = {"SENDIUM_RPC_TOKEN_FILE": "", "SENDIUM_RPC_TOKEN": "of-another-gateway"}
    strangers = {service: stack.add(service).start(service, env=wrong, ready=False)
                 for service in ("ingress", "router", "dispatcher")}

    for service, stranger in strangers.items():
        stranger[service].wait_for_log("sendium.rpc.token differs")
        readiness = stranger.readiness(service)
        assert readiness.status == 503 and "sendium.rpc.token" in readiness.text
    contact = harness.request(strangers["ingress"].admin_ports["ingress"], "/q/health/connected")
    assert contact.status == 503 and "sendium.rpc.token" in contact.text
    assert strangers["ingress"].sendsms(text="refused").status == 503
    result = stack["stage-store"].command(*SEND, env=wrong)
    assert result.returncode == 1 and "sendium.rpc.token differs" in result.stderr
    assert depths(stack["stage-store"]) == (1, 1, 0) and smsc.links == []

    stack.up("router", "dispatcher")
    wait_until_settled(stack["stage-store"])
    assert smsc.texts() == {"waiting": 1}


@pytest.mark.threads
def test_a_refused_service_is_ready_once_the_store_has_its_token(sandbox, smsc):
    stack = Stack(sandbox, ON_FILE, smsc).up("stage-store")
    (stack.volume("gateway-secrets") / "rpc-token").unlink()
    stack.initialise()
    renewed = [stack.add(service).start(service, ready=False) for service in SERVICES[:3]]
    for replica in renewed:
        replica[replica.service].wait_for_log("sendium.rpc.token differs")

    stack["stage-store"].restart("stage-store")
    for replica in renewed:
        replica.wait_ready(replica.service)
    assert stack["ingress"].command(*SEND, "--wait").returncode == 0


def test_the_data_volume_keeps_the_override_from_stranding_messages(sandbox, smsc, database):
    stack = Stack(sandbox, ON_POSTGRESQL, smsc, database).up("stage-store", "ingress")
    stack["ingress"].send()
    wait_for_depths(stack["stage-store"], 1, 1, 0)
    stack["stage-store"].stop()
    database.stop()

    store = Stack(sandbox, ON_FILE, smsc).add("stage-store").spawn("stage-store")
    assert store.wait() != 0 and "1 unfinished messages" in store.log()


def test_secrets_are_drawn_once_and_never_printed(sandbox, smsc):
    stack = Stack(sandbox, ON_FILE, smsc)
    first = read_secrets(stack)
    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in first} == {
        "rpc-token": 0o600, "credentials.yml": 0o600, "password": 0o644}
    stack.initialise()
    assert read_secrets(stack) == first

    for path in first:
        path.unlink()
    result = stack.initialise()
    second = read_secrets(stack)

    def secrets_in(texts):
        return {secret for text in texts.values()
                for secret in re.findall(r'(?:^|")(\w{8,})"?$', text, re.M)}
    assert len(secrets_in(first) | secrets_in(second)) == 8
    assert [secret for secret in secrets_in(second) if secret in f"{result}"] == []


@pytest.mark.parametrize("arguments", [[], [""], ["--force"], ["a", "b", "c"]])
def test_drawing_secrets_needs_one_or_two_directories(sandbox, arguments):
    result = sandbox.run(REPOSITORY / "deploy/make-secrets.sh", *arguments)
    assert result.returncode == 2 and "Usage:" in result.stderr
    assert list(sandbox.directory.iterdir()) == []


@pytest.mark.parametrize("files", [ON_POSTGRESQL, ON_FILE], ids=["postgresql", "file"])
def test_the_containers_are_confined_and_stop_in_order(files):
    services = read_services(files)
    for name, service in services.items():
        assert service["read_only"] and service["cap_drop"] == ["ALL"], name
        assert "healthcheck" in service or name == "init"
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", [])), name
        assert all(variable.endswith("_FILE") for variable in service.get("environment", {})
                   if re.search("PASSWORD|TOKEN", variable)), name
    for earlier, later in zip(SERVICES, SERVICES[1:]):
        assert later in services[earlier]["depends_on"]
