"""A running gateway accepts only a configuration that it can start on."""

from harness import SERVICES, smpp, wait_until


def refusals(gateway):
    return [gateway.metric(service, "sendium_config_last_reload_failed") for service in SERVICES]


def test_a_provider_stays_in_every_service_until_its_rule_is_removed_too(gateway, smsc, new_smsc):
    old = new_smsc()
    gateway.add_provider("old", old)
    gateway.routes.insert(0, "old:to:startsWith:44")
    gateway.start()
    old.wait_bound()

    gateway.settings = {key: value for key, value in gateway.settings.items() if ".old." not in key}
    gateway.reload()
    wait_until(lambda: all(refusals(gateway)), "the refusal")
    assert all("enable=false" in gateway.log(service) for service in SERVICES)
    gateway.send(to="447700900001", text="before")
    old.wait_for_texts(["before"])

    del gateway.routes[0]
    gateway.reload()
    wait_until(lambda: not any(refusals(gateway)) and old.received(smpp.UNBIND), "the reload")
    gateway.restart("router")
    gateway.send(to="447700900001", text="after")
    smsc.wait_for_texts(["after"])
