"""The four services together: starting, readiness, metrics, a full store and stopping."""

import signal

import pytest

from harness import SERVICES, HttpLoad, request, smpp, wait_until


def test_every_service_is_live_and_ready_and_has_metrics(gateway):
    gateway.start()

    for service in SERVICES:
        assert request(gateway.admin_ports[service], "/q/health/live").status == 200
        assert gateway.readiness(service).json()["status"] == "UP"
        names = {name for name, _, _ in gateway.metrics(service)}
        assert any(name.startswith("sendium_") for name in names), service


@pytest.mark.parametrize("service", ["ingress", "stage-store"])
def test_readiness_names_the_backends(gateway, service):
    checks = gateway.start().readiness(service).json()["checks"]

    assert {"name": "sendium-sms-storage", "status": "UP",
            "data": dict.fromkeys(["pending", "router-queue", "routed-work"], "memory")} in checks
    assert {"name": "sendium-dlr-storage", "status": "UP", "data": {"backend": "memory"}} in checks
    assert "NON-DURABLE" in gateway.log("stage-store")


@pytest.mark.threads
def test_services_start_before_the_store_and_find_it_again_after_it_dies(gateway, smsc):
    clients = ("ingress", "router", "dispatcher")
    gateway.start(*clients, ready=False)

    for text in ("first", "second"):
        wait_until(lambda: not any(map(gateway.is_ready, clients)), "readiness to be down")
        gateway.start("stage-store")
        gateway.wait_ready()
        gateway.send(text=text)
        smsc.wait_for_texts([text])
        gateway.kill("stage-store")


def test_a_full_store_refuses_and_admits_again_once_it_has_room(gateway, smsc):
    gateway.settings["sendium.sms.pending.capacity"] = 50
    smsc.close()
    gateway.start("stage-store", "ingress", "router")
    gateway.start("dispatcher", ready=False)

    load = HttpLoad(gateway, count=200).wait()

    assert len(load.acknowledged) == 50
    assert list(load.refused.values()) == [503] * 150
    assert int(gateway.sendsms().headers["Retry-After"]) > 0
    assert gateway.bind().submit().status == smpp.ESME_RMSGQFUL
    wait_until(lambda: gateway.metric("stage-store", "sendium_sms_stage_depth",
                                      stage="pending") == 50, "the depth to show")

    smsc.start()
    wait_until(lambda: gateway.sendsms(text="later").status == 202, "room in the store")
    expected = [*load.acknowledged, "later"]
    assert smsc.wait_for_texts(expected) == dict.fromkeys(expected, 1)


@pytest.mark.threads
def test_signals_to_all_at_once_still_let_the_dispatcher_finish_first(gateway, smsc):
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.start()
    gateway.send()
    smsc.wait_for(1)

    for service in reversed(SERVICES):
        gateway[service].signal(signal.SIGTERM)

    assert gateway["ingress"].wait() == gateway["router"].wait() == 0
    wait_until(lambda: gateway.readiness("stage-store").status == 503, "the store to refuse")
    assert gateway["dispatcher"].running and not smsc.received(smpp.UNBIND)
    smsc.release()
    assert gateway["dispatcher"].wait(timeout=10) == gateway["stage-store"].wait(timeout=10) == 0
    assert len(smsc.received(smpp.UNBIND)) == len(smsc.messages) == 1


def test_logs_and_metrics_hold_no_text_password_number_or_callback(gateway, callbacks):
    gateway.settings["sendium.log.level"] = "debug"
    gateway.start()
    gateway.send({"dlr-url": callbacks.url("/private-path")}, text="code-4711")
    gateway.bind().submit("code-4711")
    assert gateway.sendsms(password="wrong-guess").status == 401
    callbacks.wait_for(1)

    shown = "".join(f"{gateway.metrics(service)}" for service in SERVICES)
    gateway.stop()
    shown += "".join(map(gateway.log, SERVICES))

    secrets = ["code-4711", "306900000001", "private-path", "wrong-guess", "smsc-pw",
               *(login["password"] for login in gateway.credentials)]
    assert [secret for secret in secrets if secret in shown] == []


def test_the_depth_and_age_of_a_dead_providers_queue_show(gateway, smsc):
    def metric(name):
        return gateway.metric("stage-store", f"sendium_sms_destination_{name}", provider="upstream")

    smsc.close()
    gateway.start().send()
    gateway.send()
    wait_until(lambda: metric("depth") == 2 and 0.5 < metric("oldest_age_seconds") < 30)
    smsc.start()
    wait_until(lambda: metric("depth") == metric("oldest_age_seconds") == 0)
