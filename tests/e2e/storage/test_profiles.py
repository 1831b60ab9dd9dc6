"""Which profiles start, and how the durable ones come through recovery and shutdown."""

import itertools
import signal
from collections import Counter

import pytest

from harness import SERVICES, is_listening, smpp, wait_until
from harness.storage import (DURABLE_PROFILES, FULLY_DURABLE, STAGES, expected_recovery, keeps,
                             recovery_summary, wait_for_depths, wait_until_sent)

SUPPORTED = ["memory/memory/memory", *DURABLE_PROFILES]
COMBINATIONS = ["/".join(backends)
                for backends in itertools.product(["memory", "file", "postgresql"], repeat=3)]
WINDOW = 2


def assert_runs_on(gateway, profile, receipts):
    checks = {check["name"]: check["data"]
              for check in gateway.readiness("stage-store").json()["checks"] if "data" in check}
    assert checks["sendium-sms-storage"] == dict(zip(STAGES, profile.split("/")))
    assert checks["sendium-dlr-storage"] == {"backend": receipts}
    assert ("NON-DURABLE" in gateway.log("stage-store")) == (profile not in DURABLE_PROFILES)


def refusal(gateway):
    """What the stage-store says as it declines to start."""
    gateway.write()
    assert gateway.spawn("stage-store").wait(timeout=30) > 0
    assert not gateway.data.exists()
    return gateway.log("stage-store")


@pytest.mark.parametrize("profile", SUPPORTED)
def test_a_supported_profile_starts_on_the_backends_that_it_names(durable, profile):
    assert_runs_on(durable.start("stage-store"), profile, receipts=profile.split("/")[0])


@pytest.mark.parametrize("profile", [
    *(name for name in COMBINATIONS if name not in SUPPORTED),
    "/memory/memory", "file//file", "file/file/", "redis/memory/memory", "file/file/disk"])
def test_any_other_profile_is_refused_by_name_with_the_supported_ones(gateway, postgres, profile):
    said = refusal(gateway.use_profile(profile, postgres))

    assert f"profile {profile} is not supported" in said
    assert [name for name in SUPPORTED if name not in said] == []


@pytest.mark.parametrize("profile, dlr", [
    ("memory/memory/memory", "memory"), ("memory/memory/memory", "postgresql"),
    ("file/file/file", "file"), ("file/file/file", "postgresql"),
    ("postgresql/memory/memory", "postgresql")])
def test_receipts_live_with_pending_or_in_postgresql(gateway, postgres, callbacks, profile, dlr):
    gateway.use_profile(profile, postgres, dlr).start()

    assert_runs_on(gateway, profile, receipts=dlr)
    message_id = gateway.send({"dlr-url": callbacks.url()})
    assert callbacks.wait_for(1)[0].query == {"id": message_id, "status": "1"}


@pytest.mark.parametrize("profile, dlr, cause", [
    ("memory/memory/memory", "file", "not file"), ("file/file/file", "memory", "not memory"),
    ("postgresql/memory/memory", "file", "not file"),
    ("postgresql/memory/memory", "memory", "not memory"),
    ("file/file/file", "", "blank"), ("file/file/file", "redis", "unknown")])
def test_any_other_receipt_backend_is_refused(gateway, postgres, profile, dlr, cause):
    assert cause in refusal(gateway.use_profile(profile, postgres, dlr))


@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_nothing_is_admitted_until_recovery_has_finished(durable, smsc):
    durable.start("ingress", "stage-store").send(text="before")
    client = durable.bind()
    durable.kill("stage-store")
    unfinished = durable.sandbox.directory / "unfinished"
    unfinished.touch()

    durable.start("stage-store", "router", "dispatcher", ready=False,
                  env={"SENDIUM_FAILURE_POINT": "recovery", "SENDIUM_FAILURE_SWITCH": unfinished})

    submit = client.send_submit("during")
    assert durable.sendsms(text="during").status == 503
    assert client.response(submit).status != smpp.ESME_ROK
    assert durable.readiness("stage-store").status == durable.readiness("ingress").status == 503
    assert "recovered:" not in durable.log("stage-store") and not smsc.messages

    unfinished.unlink()
    durable.wait_ready()
    assert recovery_summary(durable)["pending"] == 1
    durable.send(text="after")
    wait_until_sent(durable)
    assert smsc.texts() == {"before": 1, "after": 1}


def shut_down_with_work(gateway, provider, order, prefix):
    """Signals the services in `order` while a window of submits is unanswered.

    Returns the texts that were sent, those that were only routed, and those only selected.
    """
    provider.on_submit = lambda _: provider.HOLD
    routed, selected = [f"{prefix}-{number}" for number in range(WINDOW + 3)], []
    for text in routed:
        gateway.send(text=text)
    wait_until(lambda: len(provider.held) == WINDOW, "the window to fill")
    wait_for_depths(gateway, len(routed), 0, len(routed))

    for service in order:
        gateway[service].signal(signal.SIGTERM)
        gateway[service].wait_for_log("stopping")
        if service in ("ingress", "router"):
            assert gateway[service].wait() == 0
        admits = min(order.index("ingress"), order.index("stage-store")) > order.index(service)
        if service == "router" and admits:
            selected.append(f"{prefix}-late")
            gateway.send(text=selected[-1])

    assert is_listening(gateway.admin_ports["stage-store"])
    sent = [message.text for message in provider.held]
    provider.on_submit = None
    provider.release()
    assert gateway["dispatcher"].wait() == gateway["stage-store"].wait() == 0
    assert "WARNING" not in gateway.log("stage-store")
    return sent, [text for text in routed if text not in sent], selected


@pytest.mark.parametrize("profile", DURABLE_PROFILES)
def test_sigterm_in_any_order_resumes_at_the_recorded_stage_and_repeats_nothing(
        durable, profile, smsc, new_smsc):
    providers = {"upstream": smsc, "other": new_smsc()}
    for name, provider in providers.items():
        durable.add_provider(name, provider, {"windowSize": WINDOW})
    expected = {name: Counter() for name in providers}
    old, new = providers
    durable.start()

    for number, order in enumerate(itertools.permutations(SERVICES)):
        sent, routed, selected = shut_down_with_work(durable, providers[old], order, number)
        durable.routes = [f"{new}::default:"]
        durable.start()

        promised = expected_recovery(profile, 0, len(selected), len(routed), len(routed))
        assert promised.items() <= recovery_summary(durable).items(), order
        expected[old].update(sent)
        expected[old if keeps(profile, "routed-work") else new].update(routed)
        expected[new].update(selected)
        wait_until_sent(durable)
        assert {name: provider.texts() for name, provider in providers.items()} == expected, order
        old, new = new, old
