"""The storage profiles, and what the stage-store tells of its stages."""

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
        return {kind: gateway.metric("stage-store", "sendium_dlr_records", kind=kind)
                for kind in ("awaited", "outbox")}
    wait_until(lambda: set(outstanding().values()) == {0}, lambda: f"none of {outstanding()}")
