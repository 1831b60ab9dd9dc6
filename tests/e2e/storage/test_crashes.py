"""The crash matrix: every failure point on every durable profile, with work at every stage.

Each test crashes at its point, changes the routing table from `upstream` to `other`, and restarts.
Where a message then arrives shows whether it was routed again, and the counts of the new
stage-store show whether it was selected again.
"""

import json
import shlex
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import REPOSITORY, SERVICES, wait_until
from harness.storage import (DURABLE_PROFILES, FULLY_DURABLE, STAGES, expected_recovery, keeps,
                             recovery_summary, wait_for_depths, wait_until_sent,
                             wait_until_settled)

SELECTED = ["selected-0", "selected-1"]  # as many as the router queue holds
WAITING = ["waiting-0", "waiting-1", "waiting-2"]
COPY_RULE = "+archive:body:equals:routed"

on_every_durable_profile = pytest.mark.parametrize("profile", DURABLE_PROFILES)


class Scene:
    """A gateway in which "sent" awaits its receipt, "routed" waits for `upstream` and for a copy
    to `archive`, SELECTED fill the router queue and WAITING are only pending."""

    def __init__(self, gateway, profile, providers, callbacks):
        self.gateway, self.profile, self.callbacks = gateway, profile, callbacks
        self.upstream, self.other, self.archive = self.providers = providers
        self.switch = gateway.sandbox.directory / "armed"
        self.ids = {}  # of the acknowledged texts

    def prepare(self, point):
        """Leaves ingress and the stage-store running, and `point` armed."""
        gateway = self.gateway
        self.point = point
        gateway.env = {"SENDIUM_FAILURE_POINT": point, "SENDIUM_FAILURE_SWITCH": self.switch}
        gateway.settings["sendium.sms.router-queue.capacity"] = len(SELECTED)
        gateway.routes = [COPY_RULE, "upstream::default:"]
        gateway.start()
        self.accept("sent")
        wait_until_sent(gateway)
        gateway.stop("dispatcher")
        self.accept("routed")
        wait_for_depths(gateway, 1, 0, 2)
        gateway.stop("router")
        self.accept(*SELECTED, *WAITING)
        wait_for_depths(gateway, 6, 2, 2)
        self.switch.touch()

    def send(self, text):
        response = self.gateway.sendsms({"dlr-url": self.callbacks.url()}, text=text)
        if response.status == 202:
            self.ids[text] = response.text.strip()
        return response.status

    def accept(self, *texts):
        for text in texts:
            assert self.send(text) == 202

    def dispatch_only_to(self, provider):
        for name in ("upstream", "archive"):
            self.gateway.set_instance(name, {"pause": name != provider})
        self.gateway.write()
        self.gateway.spawn("dispatcher")

    def expect_crash(self, service):
        assert self.gateway[service].wait(timeout=30) == -signal.SIGKILL
        assert f"failure point {self.point} reached" in self.gateway.log(service)
        self.switch.unlink()

    def restart_store(self, waiting=len(WAITING), selected=2, routed=1, destinations=2):
        """Kills the router and the store, and checks what a new store makes of this much work."""
        gateway = self.gateway
        for service in ("router", "stage-store"):
            if gateway[service].running:
                gateway.kill(service)
        self.switch.unlink(missing_ok=True)
        gateway.routes = [COPY_RULE, "other::default:"]
        gateway.start("stage-store")

        self.recovered = recovery_summary(gateway)
        expected = expected_recovery(self.profile, waiting, selected, routed, destinations)
        assert {name: self.recovered[name] for name in expected} == expected
        for stage in STAGES:
            assert self.metric("sendium_sms_recovered_total", stage=stage) == expected[stage]
        for step in ("select", "route"):
            repeats = self.metric("sendium_sms_recovery_repeated_total", step=step)
            assert repeats == expected[f"to-{step}"]

    def metric(self, name, **labels):
        return self.gateway.metric("stage-store", name, **labels)

    def resume(self):
        for name in ("upstream", "archive"):
            self.gateway.set_instance(name, {"pause": False})
        self.gateway.reload()
        self.gateway.start(*(name for name in SERVICES if not self.gateway[name].running))
        wait_until_sent(self.gateway)

    def expect_delivery(self, routed=("routed",), unrouted=(*SELECTED, *WAITING), sent=("sent",)):
        """`sent` reached `upstream` before the crash. The rest is sent once after it."""
        self.resume()
        resumed = routed if keeps(self.profile, "routed-work") else ()
        assert self.upstream.texts() == Counter([*sent, *resumed])
        assert self.other.texts() == Counter({*routed, *unrouted} - {*resumed})
        assert self.archive.texts() == {"routed": 1}
        selections = self.metric("sendium_sms_selected_total")
        assert selections == self.recovered["to-select"] + self.metric("sendium_sms_admitted_total")
        self.expect_receipts()

    def expect_the_outcome_to_count(self):
        """`upstream` has had "routed". Only a profile that forgot this routes it again."""
        again = [] if keeps(self.profile, "routed-work") else ["routed"]
        self.expect_delivery(routed=again, sent=["sent", "routed"])

    def expect_receipts(self):
        for provider in (self.upstream, self.other):
            for message in provider.messages:
                assert provider.send_receipt(message).status == 0
        wait_until_settled(self.gateway)
        told = Counter((call.query["id"], call.query["status"]) for call in self.callbacks.requests)
        assert [text for text, id in self.ids.items() if told[id, "1"] != 1] == []
        assert {status for _, status in told} == {"1"}


@pytest.fixture
def scene(durable, profile, smsc, new_smsc, callbacks):
    smsc.receipts = None
    other, archive = new_smsc(receipts=None), new_smsc(receipts=None)
    durable.add_provider("other", other)
    durable.add_provider("archive", archive)
    return Scene(durable, profile, (smsc, other, archive), callbacks)


@on_every_durable_profile
@pytest.mark.parametrize("point", ["before-admission-commit", "after-admission-commit"])
def test_an_interrupted_admission_is_answered_by_the_next_store_and_sent_once(scene, point):
    committed = point == "after-admission-commit"
    scene.prepare(point)

    with ThreadPoolExecutor() as background:
        answer = background.submit(scene.send, "new")
        scene.expect_crash("stage-store")
        assert not answer.done()
        scene.restart_store(waiting=len(WAITING) + committed)

    # Ingress gives up if the restart takes longer than its retries.
    assert answer.result() in (202, 503)
    stored = committed or scene.metric("sendium_sms_admitted_total") == 1
    assert stored or answer.result() == 503
    scene.expect_delivery(unrouted=SELECTED + WAITING + ["new"] * stored)


@on_every_durable_profile
def test_a_crash_after_selecting_a_batch_keeps_what_the_profile_records(scene):
    scene.prepare("batch-selection")

    # Recording the first batch makes room for the second, in the same commit.
    scene.gateway.spawn("router")
    scene.expect_crash("stage-store")

    scene.restart_store(waiting=1, selected=2, routed=3, destinations=4)
    scene.expect_delivery(routed=["routed", *SELECTED], unrouted=WAITING)


@on_every_durable_profile
@pytest.mark.parametrize("point", ["router-dequeue", "route-publication"])
def test_a_batch_that_a_router_took_and_never_recorded_is_routed_again(scene, point):
    scene.prepare(point)

    scene.gateway.spawn("router")
    scene.expect_crash("router")

    scene.restart_store()
    scene.expect_delivery()


@pytest.mark.parametrize("profile", [name for name in DURABLE_PROFILES
                                     if keeps(name, "routed-work")])
def test_a_partial_commit_of_destinations_leaves_no_trace(scene):
    scene.prepare("partial-commit")

    scene.gateway.spawn("router")
    scene.expect_crash("stage-store")

    scene.restart_store()
    scene.expect_delivery()


@on_every_durable_profile
def test_a_partial_commit_of_an_outcome_leaves_no_trace(scene):
    scene.prepare("partial-commit")
    scene.switch.unlink()
    scene.upstream.on_submit = lambda _: scene.upstream.HOLD
    scene.dispatch_only_to("upstream")
    scene.upstream.wait_for(2)
    scene.gateway.wait_ready("dispatcher")

    scene.switch.touch()
    scene.upstream.on_submit = None
    scene.upstream.release()
    scene.expect_crash("stage-store")

    scene.restart_store()
    assert scene.recovered["receipts"] == 1
    scene.expect_the_outcome_to_count()


@on_every_durable_profile
@pytest.mark.parametrize("point, sent", [("worker-processing", ["sent"]),
                                         ("provider-sent", ["sent", "routed"])],
                         ids=["worker-processing", "provider-sent"])
def test_work_without_a_recorded_outcome_is_sent_again(scene, point, sent):
    scene.prepare(point)

    scene.dispatch_only_to("upstream")
    scene.expect_crash("dispatcher")
    wait_until(lambda: scene.metric("sendium_sms_claims") == 0, "the claim to return")

    scene.restart_store()
    scene.expect_delivery(sent=sent)


@on_every_durable_profile
def test_a_finished_copy_is_not_sent_again_and_the_unfinished_one_is_sent(scene):
    scene.prepare("copy-half-complete")

    scene.dispatch_only_to("archive")
    scene.expect_crash("stage-store")
    scene.gateway.kill("dispatcher")

    scene.restart_store(destinations=1)
    scene.expect_delivery()


def fail_handoffs(scene):
    scene.prepare("receipt-handoff")
    scene.dispatch_only_to("upstream")
    wait_until(lambda: scene.metric("sendium_sms_storage_errors_total") >= 2, "a second attempt")


@on_every_durable_profile
def test_a_failed_handoff_is_retried_with_the_next_store(scene):
    fail_handoffs(scene)

    scene.restart_store()
    scene.expect_the_outcome_to_count()


@pytest.mark.parametrize("profile", ["file/memory/memory", *FULLY_DURABLE])
def test_a_failed_handoff_is_retried_and_the_message_is_not_sent_again(scene):
    fail_handoffs(scene)

    scene.switch.unlink()
    scene.resume()

    assert scene.upstream.texts() == Counter(scene.ids.keys())
    scene.expect_receipts()


@pytest.mark.parametrize("profile", [name for name in DURABLE_PROFILES if name.startswith("file")])
def test_recovery_completes_a_handoff_that_only_the_receipt_engine_committed(scene, postgres):
    scene.gateway.use_profile(scene.profile, postgres, dlr="postgresql")
    scene.prepare("between-commits")

    scene.dispatch_only_to("upstream")
    scene.expect_crash("stage-store")
    scene.gateway.kill("dispatcher")

    scene.restart_store(destinations=1)
    assert scene.recovered["reconciled"] == keeps(scene.profile, "routed-work")
    scene.expect_the_outcome_to_count()


def test_a_release_build_has_no_failure_points(tmp_path):
    subprocess.run(["cmake", "--preset", "release", "-B", tmp_path], cwd=REPOSITORY, check=True,
                   capture_output=True)
    [unit] = [unit for unit in json.loads((tmp_path / "compile_commands.json").read_text())
              if unit["file"].endswith("/failure_point.c")]
    command = shlex.split(unit["command"])
    command[command.index("-o") + 1] = tmp_path / "unit.o"

    subprocess.run(command, cwd=unit["directory"], check=True)

    assert b"SENDIUM_FAILURE_POINT\0" not in (tmp_path / "unit.o").read_bytes()
