"""sendium route, and filters from end to end."""

import json

import pytest

from harness import smpp


def explain(gateway, *arguments):
    gateway.write()
    result = gateway.command("route", "--json", *arguments)
    return result.returncode, json.loads(result.stdout)


def add_filter(gateway, name, kind, settings):
    gateway.set_instance(name, {"enable": True, "type": kind, **settings})


def test_every_rule_tried_is_shown_with_the_message_as_it_would_leave(gateway, smsc):
    gateway.add_provider("archive", smsc, {"filters.beforeDoMessage": "rewrite.mask"})
    add_filter(gateway, "mask", "rewrite", {"text.replace": "hidden"})
    add_filter(gateway, "national", "rewrite", {"to.match": "0(.*)", "to.replace": "+44$1"})
    gateway.routes = ["upstream:login:equals:other", "+archive::default:", "national::default:",
                      "uk:to:startsWith:+44", "[uk]", "upstream:login:equals:web"]
    sample = ("--to", "07700900001", "--login", "web", "--text", "code 7")

    status, report = explain(gateway, *sample)

    assert (status, report["verdict"]) == (0, "routed")
    assert [(step["line"], step["outcome"]) for step in report["steps"]] == [
        (1, "no match"), (2, "copied"), (3, "filtered"), (4, "entered"), (6, "routed"),
        (0, "filtered")]
    assert [(to["provider"], to["reports"], to["to"], to["text"])
            for to in report["destinations"]] == [
        ("archive", False, "447700900001", "hidden"), ("upstream", True, "447700900001", "code 7")]
    assert 'goes to upstream: from Sendium to 447700900001, "code 7"' in gateway.command(
        "route", *sample).stdout


@pytest.mark.parametrize("down, chosen", [((), "upstream"), (("--down", "upstream"), "spare")])
def test_a_pool_is_tried_with_providers_down(gateway, smsc, down, chosen):
    gateway.add_provider("spare", smsc)
    add_filter(gateway, "both", "pool", {"members": "upstream", "fallback": "spare"})
    gateway.routes = ["both::default:"]
    [destination] = explain(gateway, "--to", "30", *down)[1]["destinations"]
    assert (destination["provider"], destination["pool"]) == (chosen, "both")


def test_a_message_that_would_not_leave_exits_with_1_and_a_wrong_name_with_2(gateway):
    add_filter(gateway, "barred", "reject", {"reason": "premium"})
    gateway.routes = ["barred:to:startsWith:449"]
    status, report = explain(gateway, "--to", "449")
    assert (status, report["verdict"], report["reason"]) == (1, "rejected", "premium")
    status, report = explain(gateway, "--to", "30")
    assert (status, report["verdict"]) == (1, "unroutable")
    result = gateway.command("route", "--to", "30", "--down", "nobody")
    assert result.returncode == 2 and "nobody" in result.stderr


def test_a_providers_filters_do_not_follow_work_that_moves(gateway, smsc, new_smsc, callbacks):
    other = new_smsc()
    smsc.on_submit = lambda _: 0x45
    gateway.set_instance("upstream", {"filters.beforeDoMessage": "prefix",
                                      "status.retry.router": 0x45})
    gateway.add_provider("other", other, {"filters.beforeDoMessage": "sign,spam"})
    add_filter(gateway, "prefix", "rewrite", {"to.replace": "99$0"})
    add_filter(gateway, "sign", "rewrite", {"text.replace": "$0 (Bank)"})
    add_filter(gateway, "spam", "reject", {"text.match": "win.*"})
    gateway.routes = ["other:rtxCnt:>:0", "upstream::default:"]
    gateway.start()

    refused = gateway.send({"dlr-url": callbacks.url()}, text="win a prize")
    assert callbacks.wait_for(1)[0].query == {"id": refused, "status": "2"}
    gateway.send(text="code")

    assert smsc.wait_for(2)[1].destination == "99306900000001"
    assert [(sent.destination, sent.text) for sent in other.wait_for(1)] == [
        ("306900000001", "code (Bank)")]


def test_a_joined_message_with_a_new_text_is_split_afresh_and_each_part_gets_its_receipt(
        gateway, smsc):
    add_filter(gateway, "sign", "rewrite", {"text.replace": "$0!"})
    gateway.set_instance("smpp", {"filters.beforeInsertMessage": "rewrite.sign"})
    client = gateway.start().bind()
    for number, text in enumerate([b"one ", b"two"], 1):
        assert client.submit(short_message=bytes([5, 0, 3, 9, 2, number]) + text, esm_class=0x40,
                             registered_delivery=1).status == smpp.ESME_ROK
    client.wait_for_delivered(2)
    assert smsc.texts() == {"one two!": 1}
