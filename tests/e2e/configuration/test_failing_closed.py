"""A mistake in the configuration that would let more through stops a start and a reload."""

import pytest

from harness import wait_until

BARRED, OPEN = "449000000001", "306900000001"


def misspell_the_target(gateway):
    gateway.routes[0] = "bared:to:startsWith:449"


def omit_enable(gateway):
    gateway.set_instance("barred", {"enable": None})


def remove_the_filter(gateway):
    gateway.set_instance("barred", {"enable": None, "type": None})


def add_a_comment(gateway):
    gateway.routes[0] += " # premium"


def put_the_rule_last(gateway):
    gateway.routes.reverse()


def misspell_allowed_ips(gateway):
    gateway.credentials[0]["allowedIPs"] = gateway.credentials[0].pop("allowedIps")


# Each with the service that reads it, and the cause that it gives.
MISTAKES = {
    misspell_the_target: ("router", 'routingTable.conf:1: no table or instance is named "bared"'),
    omit_enable: ("router", "set outSms.instance.barred.enable to true"),
    remove_the_filter: ("router", 'no table or instance is named "barred"'),
    add_a_comment: ("router", "a comment needs a line of its own"),
    put_the_rule_last: ("router", "the filter barred would never run"),
    misspell_allowed_ips: ("ingress", "did you mean allowedIps?"),
}


@pytest.fixture
def gateway(gateway):
    gateway.set_instance("barred", {"enable": True, "type": "reject"})
    gateway.routes.insert(0, "barred:to:startsWith:449")
    gateway.credentials[0]["allowedIps"] = ["127.0.0.1"]
    return gateway


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_old_restrictions_stay_and_no_start_succeeds_after_a_mistake(gateway, smsc, mistake):
    service, cause = MISTAKES[mistake]
    gateway.start()
    mistake(gateway)
    gateway.reload()
    wait_until(lambda: cause in gateway.log(service), "the refusal")

    gateway.send(to=BARRED, text="barred")
    gateway.send(to=OPEN, text="open")
    smsc.wait_for_texts(["open"])
    gateway.stop()
    assert smsc.texts() == {"open": 1}

    for command in ("check", "run"):
        result = gateway.command(command)
        assert result.returncode == 2 and cause in result.stderr
    assert gateway.spawn(service).wait() == 2


def test_a_filter_that_is_switched_off_is_skipped(gateway, smsc):
    gateway.set_instance("barred", {"enable": False})
    gateway.start().send(to=BARRED)
    assert smsc.wait_for(1)[0].destination == BARRED
