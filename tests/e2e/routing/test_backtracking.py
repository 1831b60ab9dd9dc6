"""Regular expressions that backtrack, met by texts that are made for them."""

import pytest

from harness import wait_until
from harness.json_api import accepted, message, post
from harness.usage import within

LONGEST = 255 * 153

# Each with a text that it cannot decide. The last two take few steps, but each step is long.
TRAPS = [
    ("(a+)+", "a" * 60 + "!"),
    ("(b|bb)*", "b" * (LONGEST - 1) + "!"),
    ("c.*?.*?[a-z]+![0-9]", "c" * (LONGEST - 2) + "!x"),
    ("d.*?.*?(?=.*![a-z])[0-9]", "d" * (LONGEST - 2) + "!x"),
]
PATTERN = "|".join(pattern for pattern, _ in TRAPS)
TEXTS = [text for _, text in TRAPS]


@pytest.fixture
def gateway(gateway):
    return gateway.use_profile("file/file/file")


def send_all(gateway, texts):
    answer = accepted(post(gateway, [message(text=text) for text in texts]))
    return [item["id"] for item in answer["messages"]]


def undecided(gateway):
    return gateway.metric("router", "sendium_router_pattern_limits_total")


def test_a_rule_whose_expression_gives_up_does_not_match(gateway, smsc, new_smsc):
    other = new_smsc()
    gateway.add_provider("other", other)
    gateway.routes = [f"other:body:matches:{PATTERN}", "upstream::default:"]
    gateway.start()
    with within(gateway, mebibytes=32, seconds=1):
        send_all(gateway, [*TEXTS, "b" * 1000])
        smsc.wait_for(1 + 3 * 255)
        other.wait_for(7)
    assert undecided(gateway) == len(TEXTS)
    assert "line 1 of the routing table gave up" in gateway.log("router")


@pytest.mark.parametrize("runs_in", ["router", "dispatcher"])
@pytest.mark.parametrize("settings, reason", [
    ({"type": "reject"}, "rejected by the filter trap"),
    ({"type": "rewrite", "text.replace": "x"}, "the pattern for the text takes too long to match"),
], ids=["reject", "rewrite"])
def test_a_filter_whose_expression_gives_up_fails_the_message_and_says_so(
        gateway, smsc, runs_in, settings, reason):
    gateway.set_instance("trap", {"enable": True, "text.match": PATTERN, **settings})
    if runs_in == "router":
        gateway.routes.insert(0, "trap::default:")
    else:
        gateway.set_instance("upstream", {"filters.beforeDoMessage": "trap"})
    gateway.start()
    with within(gateway, mebibytes=32, seconds=2):
        ids = send_all(gateway, [*TEXTS, *TEXTS[:1] * 50, "ordinary"])
        assert smsc.wait_for_texts(["ordinary"]) == {"ordinary": 1}
    for crafted in ids[:len(TEXTS)]:
        wait_until(lambda: reason in gateway.command("message", "show", crafted).stdout, reason)
    assert "no session" not in gateway.log(runs_in)


def test_urgent_messages_and_the_admin_port_do_not_wait_for_a_batch_of_crafted_ones(gateway, smsc):
    gateway.set_instance("barred", {"enable": True, "type": "reject"})
    gateway.routes = ["smppserver.smpp:body:matches:(a+)+"] * 3 + [
        "barred:body:startsWith:aaa", "upstream::default:"]
    gateway.start()
    send_all(gateway, TEXTS[:1] * 600)

    # Even the first batch, which is as large as any, is decided in slices.
    assert wait_until(lambda: undecided(gateway)) < 600
    send_all(gateway, TEXTS[:1] * 1000)
    accepted(post(gateway, message(text="urgent", priority=3)))
    smsc.wait_for_texts(["urgent"], timeout=120)
    assert undecided(gateway) < 1600
    gateway.stop("router")
    assert "no session" not in gateway.log("router")


def test_a_slow_batch_loses_and_repeats_nothing_across_a_reload(gateway, smsc):
    gateway.routes = ["smppserver.smpp:body:matches:(a+)+"] * 2 + ["upstream::default:"]
    gateway.start()
    texts = [f"{'a' * 60}{number}" for number in range(300)]
    send_all(gateway, texts)
    smsc.wait_for(1)
    gateway.routes = ["upstream::default:"]
    gateway.reload()
    assert smsc.wait_for_texts(texts) == dict.fromkeys(texts, 1)


def test_a_replacement_that_multiplies_a_long_text_fails_that_message_alone(gateway, smsc):
    gateway.set_instance("echo", {"enable": True, "type": "rewrite", "text.match": "a*",
                                  "text.replace": "$0" * 500_000})
    gateway.routes.insert(0, "echo::default:")
    gateway.start()
    with within(gateway, mebibytes=32, seconds=1):
        crafted, _ = send_all(gateway, ["a" * LONGEST, "ordinary"])
        assert smsc.wait_for_texts(["ordinary"]) == {"ordinary": 1}
    assert "the new text is far too long" in gateway.command("message", "show", crafted).stdout
