"""The storage profiles, what the stage-store tells of its stages, and leaving work in them."""

import json
import re

from .waiting import wait_until

ENGINES = ("file", "postgresql")
FULLY_DURABLE = [f"{engine}/{engine}/{engine}" for engine in ENGINES]
DURABLE_PROFILES = [f"{engine}/{queue}/{work}" for engine in ENGINES
                    for work in ("memory", engine) for queue in ("memory", engine)]
STAGES = ("pending", "router-queue", "routed-work")


def keeps(profile, stage):
    return profile.split("/")[STAGES.index(stage)] != "memory"


def recovery_summary(gateway):
    """The counts that the latest stage-store logged when it started."""
    line = gateway["stage-store"].wait_for_log(r"recovered: (.*)")[1]
    return {name: int(count) for name, count in re.findall(r"([\w-]+)=(\d+)", line)}


def expected_recovery(profile, waiting, selected, routed, destinations):
    """What the profile promises for messages that had got this far."""
    pending = waiting + selected + routed
    to_route = pending - routed * keeps(profile, "routed-work")
    restored_selection = selected * keeps(profile, "router-queue")
    return {"pending": pending, "router-queue": restored_selection,
            "routed-work": destinations * keeps(profile, "routed-work"),
            "to-select": to_route - restored_selection, "to-route": to_route}


def storage_check(gateway, service="stage-store"):
    checks = gateway.readiness(service).json()["checks"]
    return next(check for check in checks if check["name"] == "sendium-sms-storage")


def depths(gateway):
    """Of pending, the router queue and routed work."""
    found = {labels["stage"]: value for name, labels, value in gateway.metrics("stage-store")
             if name == "sendium_sms_stage_depth"}
    return tuple(found.get(stage) for stage in STAGES)


def wait_for_depths(gateway, *expected):
    __tracebackhide__ = True
    wait_until(lambda: gateway.is_ready("stage-store") and depths(gateway) == expected,
               lambda: f"depths of {expected}, not {depths(gateway)}")


def wait_until_sent(gateway):
    __tracebackhide__ = True
    wait_for_depths(gateway, 0, 0, 0)


def wait_until_settled(gateway):
    """Until no message, awaited receipt or outbox item is left."""
    __tracebackhide__ = True
    wait_until_sent(gateway)

    def outstanding():
        return {kind: records(gateway, kind) for kind in ("awaited", "outbox")}
    wait_until(lambda: set(outstanding().values()) == {0}, lambda: f"none of {outstanding()}")


def records(gateway, kind):
    return gateway.metric("stage-store", "sendium_dlr_records", kind=kind)


def store(gateway, *arguments):
    """Runs `sendium store ARGUMENTS` on the present settings. It must succeed."""
    gateway.write()
    result = gateway.command("store", *arguments, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def refusal(gateway):
    """What the stage-store says as it refuses to start on the present settings."""
    gateway.write()
    assert gateway.spawn("stage-store").wait(30) == 2
    return gateway.log("stage-store")


def leave_messages(gateway, count=3):
    """Has that many accepted and none routed, and leaves the two services running."""
    gateway.start("stage-store", "ingress")
    texts = [f"left {number}" for number in range(count)]
    for text in texts:
        gateway.send(text=text)
    return texts


def expect_each_once(gateway, smsc, texts):
    gateway.start()
    wait_until_settled(gateway)
    assert smsc.texts() == dict.fromkeys(texts, 1)


def leave_one_of_each(gateway, smsc, callbacks):
    """Leaves a receipt awaited, one unmatched, one in the outbox, and a message routed to a paused
    provider. Returns the ids of the messages, by their texts.
    """
    smsc.receipts, callbacks.status = None, 503
    gateway.settings |= {"sendium.callbacks.retry.first": "100ms",
                         "sendium.callbacks.retry.longest": "200ms"}
    gateway.start()
    ids = {}
    for text in ("awaited", "told"):
        ids[text] = gateway.send({"dlr-url": callbacks.url()}, text=text)
        wait_until(lambda: records(gateway, "awaited") == len(ids), f"the outcome of {text}")
    smsc.send_receipt(smsc.messages[1])
    smsc.send_receipt(smsc.messages[1])
    wait_until(lambda: records(gateway, "outbox") == 1, "one callback to be left")
    assert gateway.command("provider", "pause", "upstream").returncode == 0
    ids["routed"] = gateway.send(text="routed")
    wait_for_depths(gateway, 1, 0, 1)
    return ids
