"""A brief chaos run passes on each engine, and each of its checks can fail."""

import re
import sys
from random import Random

import pytest

from harness import BIN, REPOSITORY, SERVICES
from harness.storage import ENGINES

CHAOS = REPOSITORY / "tests/chaos"
sys.path.append(str(CHAOS))

import checks  # noqa: E402
from killer import Sample  # noqa: E402
from messages import GSM, Message  # noqa: E402
from plan import plan  # noqa: E402
from provider import Copy  # noqa: E402

RECIPIENT = "306900000001"
MESSAGE = Message("HTTP", RECIPIENT, GSM, "ab", [b"a", b"b"], {1: "id", 2: "id"})
FIRST, SECOND = Copy(0, 9, 2, 1, GSM, b"a"), Copy(0, 9, 2, 2, GSM, b"b")


def failures(rows):
    return [row.what.strip() for row in rows if row.failed]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_brief_chaos_run_passes(sandbox, engine):
    ended = sandbox.run(sys.executable, CHAOS / "chaos.py", "--engine", engine, "--kills", 10,
                        "--seed", 159, "--rate", 100, env={"SENDIUM_BIN": BIN}, timeout=170)

    assert ended.returncode == 0, ended.stdout + ended.stderr
    killed = set(re.findall(r"of (\S+) \(while starting", ended.stdout))
    assert killed == {*SERVICES, *["postgres"] * (engine == "postgresql")}


def test_a_seed_repeats_its_kills_and_each_service_is_spared_for_a_phase():
    kills = plan(Random(1), 200, SERVICES)

    assert kills == plan(Random(1), 200, SERVICES) != plan(Random(2), 200, SERVICES)
    assert not any(kill.spared in kill.victims for kill in kills)
    assert {kill.spared for kill in kills} == {*SERVICES, None}


@pytest.mark.parametrize("copies, failed", [
    ([FIRST, SECOND], []),
    ([FIRST], ["Acknowledged messages lost"]),
    ([FIRST, SECOND._replace(reference=10)], ["Acknowledged messages lost"]),
    ([FIRST, SECOND, SECOND._replace(payload=b"a")], ["Parts with wrong bytes"]),
])
def test_a_message_must_arrive_whole_and_unchanged(copies, failed):
    assert failures(checks.delivery([MESSAGE], {RECIPIENT: copies})) == failed


@pytest.mark.parametrize("calm_spells, failed", [
    ([(0, 3), (50, 52), (70, 99)], []),
    ([(0, 3), (50, 53)], ["Longest wait of a message for a healthy recipient"]),
])
def test_a_message_must_leave_soon_while_nothing_is_wrong(calm_spells, failed):
    assert failures(checks.progress([MESSAGE], {RECIPIENT: 60}, calm_spells)) == failed


@pytest.mark.parametrize("told, failed", [
    ([("id", "delivered")] * 2, []),
    ([], ["Acknowledged messages without a final receipt"]),
    ([("id", "delivered"), ("id", "failed")], ["Messages with a wrong receipt"]),
    ([("id", "delivered"), ("other", "delivered")], ["Messages with a wrong receipt"]),
])
def test_a_sender_must_hear_the_true_end(told, failed):
    assert failures(checks.receipts([MESSAGE], {RECIPIENT: told})) == failed


@pytest.mark.parametrize("count, lives, failed", [
    (checks.MOST_DUPLICATES, (0, 1, 3), []),
    (checks.MOST_DUPLICATES + 1, (0, 1), ["the most from one kill"]),
    (1, (0, 1, 1), ["Duplicate parts from other kills"]),
])
def test_duplicates_are_charged_to_their_kill(count, lives, failed):
    copies = {recipient: [FIRST._replace(life=life) for life in lives]
              for recipient in range(count)}

    assert failures(checks.duplicates(copies)) == failed


@pytest.mark.parametrize("memory, descriptors, failed", [
    (0, 0, []),
    (32, 0, ["KiB of router, early and late"]),
    (0, 0.2, ["Descriptors of router, early and late"]),
])
def test_what_grows_with_each_kill_is_not_flat(memory, descriptors, failed):
    samples = [Sample(1000 + kill * memory, 15 + int(kill * descriptors)) for kill in range(40)]

    assert failures(checks.flatness("router", samples)) == failed
