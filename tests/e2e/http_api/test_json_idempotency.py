"""Idempotency-Key: a repeat gets the first answer and sends nothing, whatever came between."""

import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from harness import Gateway, wait_until
from harness.json_api import MESSAGE, accepted, message, post, problem
from harness.postgres import CommitCutter
from harness.storage import FULLY_DURABLE, depths, expect_each_once, store, wait_until_settled

FILES, POSTGRESQL = FULLY_DURABLE
PROFILES = ["memory/memory/memory", *FULLY_DURABLE]
INTAKE = ("stage-store", "ingress")
CAPACITY = "sendium.idempotency.capacity"
BATCH = [message(text="one"), message(to="nobody"), message(colour="red"), message(text="δύο")]


def assert_repeats(first, again):
    __tracebackhide__ = True
    assert (first.status, again.status, again.text) == (202, 202, first.text)
    assert "Idempotent-Replayed" not in first.headers
    assert again.headers["Idempotent-Replayed"] == "true"


@pytest.mark.parametrize("profile", PROFILES)
def test_a_repeat_gets_the_first_answer_before_and_after_delivery(durable, smsc):
    other = {"type": "HTTP", "systemId": "other", "password": "other-secret"}
    durable.credentials.append(other)
    durable.settings["sendium.dlr.retention"] = "1s"
    durable.start(*INTAKE)
    single, batch = post(durable, MESSAGE, "single"), post(durable, BATCH, "batch")
    assert_repeats(single, post(durable, MESSAGE, "single"))
    durable.start("router", "dispatcher")
    wait_until_settled(durable)
    wait_until(lambda: durable.metric("stage-store", "sendium_dlr_records") == 0, "retention's end")

    laid_out = json.dumps(dict(reversed(MESSAGE.items())), indent=2).encode()
    assert_repeats(single, post(durable, laid_out, "single"))
    assert_repeats(batch, post(durable, BATCH, "batch"))
    for body in (message(text="another"), message(to="nobody"), [MESSAGE]):
        problem(post(durable, body, "single"), 422)
    assert accepted(post(durable, MESSAGE, "single", login=other)) != single.json()

    wait_until_settled(durable)
    assert smsc.texts() == {"hello": 2, "one": 1, "δύο": 1}
    assert durable.metric("ingress", "sendium_ingress_repeated_requests_total") == 3


@pytest.mark.parametrize("profile", PROFILES)
def test_requests_that_race_on_two_ingresses_send_once(durable, smsc, sandbox):
    durable.start()
    second = Gateway(sandbox)
    second.conf = sandbox.directory / "second"
    second.start("ingress")
    rounds, gate = range(30), threading.Barrier(4)

    def race(ingress):
        answers = []
        for number in rounds:
            gate.wait(10)
            answers.append(post(ingress, message(text=str(number)), f"key {number}"))
        return answers

    with ThreadPoolExecutor(4) as pool:
        for answers in zip(*pool.map(race, [durable, second] * 2)):
            first, *others = sorted(answers, key=lambda each: "Idempotent-Replayed" in each.headers)
            for again in others:
                assert_repeats(first, again)
    wait_until_settled(durable)
    assert smsc.texts() == {str(number): 1 for number in rounds}


@pytest.mark.parametrize("point, committed", [
    ("before-admission-commit", False), ("after-admission-commit", True)])
@pytest.mark.parametrize("profile", FULLY_DURABLE)
def test_a_request_that_a_crash_left_unanswered_is_safe_to_repeat(durable, smsc, point, committed):
    durable.start(*INTAKE, env={"SENDIUM_FAILURE_POINT": point})
    with ThreadPoolExecutor(1) as pool:
        unanswered = pool.submit(post, durable, BATCH, "key")
        assert durable["stage-store"].wait(10) == -signal.SIGKILL
        durable.kill("ingress")
        assert isinstance(unanswered.exception(), ConnectionError)

    durable.start(*INTAKE)
    again = post(durable, BATCH, "key")
    assert ("Idempotent-Replayed" in again.headers) == committed
    durable.kill()
    durable.start(*INTAKE)
    assert accepted(post(durable, BATCH, "key")) == accepted(again)
    durable.stop()
    expect_each_once(durable, smsc, ["one", "δύο"])


@pytest.mark.parametrize("fate", ["lost", "unanswered"])
def test_a_503_for_an_ambiguous_commit_is_safe_to_repeat(gateway, smsc, sandbox, postgres, fate):
    cutter = sandbox.own(CommitCutter(sandbox.port(), postgres.port, b"doomed", fate))
    postgres.port = cutter.port
    gateway.use_profile(POSTGRESQL, postgres).start()
    problem(post(gateway, message(text="doomed"), "key"), 503)
    cutter.down = False
    gateway.wait_ready()

    again = post(gateway, message(text="doomed"), "key")
    assert again.status == 202
    assert ("Idempotent-Replayed" in again.headers) == (fate == "unanswered")
    wait_until_settled(gateway)
    assert smsc.texts() == {"doomed": 1}


@pytest.mark.parametrize("old, new", [(FILES, POSTGRESQL), (POSTGRESQL, FILES)])
def test_keys_and_their_count_move_with_a_migration(gateway, smsc, postgres, old, new):
    gateway.settings[CAPACITY] = len(BATCH)
    gateway.use_profile(old, postgres).start()
    first = post(gateway, BATCH, "key")
    wait_until_settled(gateway)
    gateway.stop()
    store(gateway.use_profile(new, postgres), "migrate", "--from", old)

    gateway.start()
    assert_repeats(first, post(gateway, BATCH, "key"))
    problem(post(gateway, MESSAGE, "key"), 422)
    problem(post(gateway, MESSAGE, "new"), 503)
    wait_until_settled(gateway)
    assert smsc.texts() == {"one": 1, "δύο": 1}


@pytest.mark.parametrize("profile", PROFILES)
def test_at_their_bound_only_new_keys_are_refused(durable):
    durable.settings[CAPACITY] = 3
    durable.start(*INTAKE)
    first = post(durable, [MESSAGE] * 2, "a")
    assert CAPACITY in problem(post(durable, [MESSAGE] * 2, "b"), 503)["detail"]
    accepted(post(durable, MESSAGE, "b"))
    problem(post(durable, MESSAGE, "c"), 503)
    assert_repeats(first, post(durable, [MESSAGE] * 2, "a"))
    accepted(post(durable, MESSAGE))
    assert depths(durable)[0] == 4


def test_keys_leave_memory_for_messages_without_one(gateway):
    gateway.settings["sendium.sms.pending.memory-limit"] = "64KiB"
    gateway.start(*INTAKE)
    answers = (post(gateway, MESSAGE, f"key {number}") for number in range(1000))
    refused = next(answer for answer in answers if answer.status != 202)
    assert "memory-limit" in problem(refused, 503)["detail"]
    assert all("id" in each for each in accepted(post(gateway, [MESSAGE] * 20))["messages"])


def test_a_repeat_is_answered_where_a_new_request_would_be_refused(gateway):
    gateway.credentials[0]["maxRate"] = 1
    gateway.start(*INTAKE)
    expiry = datetime.now(timezone.utc) + timedelta(seconds=0.7)
    brief = message(expires_at=expiry.isoformat())
    body = [brief] + [MESSAGE] * 99
    first = post(gateway, body, "key")
    wait_until(lambda: datetime.now(timezone.utc) > expiry, "the expiry")

    problem(post(gateway, brief, "new"), 400)
    problem(post(gateway, body, "new"), 429)
    assert_repeats(first, post(gateway, body, "key"))


def test_a_request_that_stored_nothing_leaves_its_key_free(gateway, smsc):
    gateway.settings["sendium.sms.pending.capacity"] = 1
    gateway.start(*INTAKE)
    accepted(post(gateway, message(text="filler")))
    problem(post(gateway, message(to="nobody"), "key"), 400)
    assert "error" in accepted(post(gateway, [message(to="nobody")], "key"))["messages"][0]
    problem(post(gateway, message(text="too many"), "key"), 503)
    for key in ("", "k" * 256, "clé"):
        assert "Idempotency-Key" in problem(post(gateway, MESSAGE, key), 400)["detail"]

    gateway.start("router", "dispatcher")
    wait_until_settled(gateway)
    accepted(post(gateway, MESSAGE, "key"))
    assert [sent.text for sent in smsc.wait_for(2)] == ["filler", "hello"]
