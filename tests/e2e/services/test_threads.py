"""Every thread has work at once, which gives ThreadSanitizer its best chance."""

import pytest

from harness import HTTP_LOGIN, SERVICES, HttpLoad, request, wait_until
from harness.storage import FULLY_DURABLE, wait_until_settled

pytestmark = pytest.mark.threads


def hashed_login(gateway):
    """The salt is new each time, so the password has to be checked again."""
    made = gateway.sandbox.run("openssl", "passwd", "-6", HTTP_LOGIN["password"]).stdout.strip()
    return {"type": "HTTP", "systemId": HTTP_LOGIN["systemId"], "passwordHash": made}


def look_at(gateway, message_id):
    for path in ("/console/overview", f"/console/messages/{message_id}"):
        assert request(gateway.admin_ports["stage-store"], path).status == 200
    for service in SERVICES:
        assert gateway.metrics(service)
    for arguments in (["status"], ["export"], ["queue", "list", "upstream"],
                      ["provider", "pause", "upstream"], ["provider", "resume", "upstream"]):
        result = gateway.command(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr


def reload(gateway):
    def reloads():
        return [gateway.log(service).count("configuration reloaded") for service in SERVICES]
    before = reloads()
    gateway.reload()
    wait_until(lambda: all(now > then for now, then in zip(reloads(), before)), "the reloads")


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_looking_reloading_and_restarting_under_load_lose_and_repeat_nothing(
        durable, smsc, callbacks):
    # Names, so that the resolvers run.
    durable.set_instance("upstream", {"host": "localhost"})
    receipts = {"dlr-url": callbacks.url(host="localhost")}
    durable.credentials = [hashed_login(durable)]
    first = durable.start().send(text="first")
    load = HttpLoad(durable, connections=4, parameters=receipts)

    for service in SERVICES:
        load.wait_for_more(20)
        durable.credentials = [hashed_login(durable)]
        reload(durable)
        look_at(durable, first)
        durable.restart(service)
        durable.wait_ready()
    load.wait_for_more(20)
    load.close()

    wait_until_settled(durable)
    arrived = smsc.texts()
    assert set(load.acknowledged) <= set(arrived)
    assert set(arrived.values()) == {1}
    delivered = {call.query["id"] for call in callbacks.requests if call.query["status"] == "1"}
    assert set(load.acknowledged.values()) <= delivered
    durable.stop()
