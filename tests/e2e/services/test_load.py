"""Under load, what was acknowledged arrives, whichever stateless service dies."""

import time

import pytest

from harness import HttpLoad, wait_until

WINDOW = 100


def wait_until_empty(gateway):
    wait_until(lambda: gateway.metric("stage-store", "sendium_sms_stage_depth") == 0,
               "every stage to be empty")


def test_100000_messages_over_256_connections_arrive_once_each(gateway, smsc, record_property):
    gateway.start()
    smsc.wait_bound()
    began = time.monotonic()

    load = HttpLoad(gateway, count=100_000, connections=256).wait(timeout=150)

    assert len(set(load.acknowledged.values())) == 100_000, str(load)
    smsc.wait_for(100_000, timeout=60)
    rate = round(100_000 / (time.monotonic() - began))
    print(f"{rate} messages a second from HTTP to the provider")
    record_property("messages_per_second", rate)
    wait_until_empty(gateway)
    assert smsc.texts() == dict.fromkeys(load.acknowledged, 1)


@pytest.mark.threads
def test_a_copied_route_reaches_both_providers_once_under_load(gateway, smsc, new_smsc):
    archive = new_smsc()
    gateway.add_provider("archive", archive)
    gateway.routes.insert(0, "+archive::default:")
    gateway.start()

    load = HttpLoad(gateway, count=5000).wait()

    assert len(load.acknowledged) == 5000, str(load)
    smsc.wait_for(5000)
    archive.wait_for(5000)
    wait_until_empty(gateway)
    assert smsc.texts() == archive.texts() == dict.fromkeys(load.acknowledged, 1)


# Only a dispatcher's death may repeat a message: one that it had sent and not yet reported.
@pytest.mark.parametrize("victim, most_repeats_per_kill",
                         [("ingress", 0), ("router", 0), ("dispatcher", 2 * WINDOW + 1)])
def test_killing_a_service_under_load_loses_nothing_acknowledged(
        gateway, smsc, victim, most_repeats_per_kill):
    kills = 3
    gateway.set_instance("upstream", {"windowSize": WINDOW})
    gateway.start()
    load = HttpLoad(gateway, connections=64)

    for _ in range(kills):
        smsc.wait_for(len(smsc.messages) + 1000)
        load.wait_for_more(500)
        gateway.kill(victim)
        gateway.start(victim)
    load.wait_for_more(500)
    load.close()

    smsc.wait_for_texts(load.acknowledged)
    wait_until_empty(gateway)
    arrived = smsc.texts()
    assert not load.refused
    assert set(arrived) <= {*load.acknowledged, *load.unanswered}
    assert arrived.total() - len(arrived) <= kills * most_repeats_per_kill


@pytest.mark.parametrize("service", ["ingress", "router", "dispatcher"])
@pytest.mark.threads
def test_restarting_a_service_in_order_under_load_repeats_nothing(gateway, smsc, service):
    gateway.start()
    load = HttpLoad(gateway)
    smsc.wait_for(1000)

    gateway.restart(service)

    load.wait_for_more(1000)
    load.close()
    smsc.wait_for_texts(load.acknowledged)
    wait_until_empty(gateway)
    assert smsc.texts() == dict.fromkeys(load.acknowledged, 1)
