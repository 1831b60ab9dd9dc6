"""A provider's settings, and how its work is handed over between dispatchers and configurations."""

import json
import signal
import socket

import pytest

from harness import HttpLoad, smpp, wait_until
from harness.dispatch import (
    DELIVERED, THREE_PARTS, call, counted, send_tracked, spawn_second_dispatcher, statuses,
    wait_counted, wait_drained)


def test_flash_waiting_indications_and_the_pid_reach_the_provider(gateway, smsc):
    gateway.start()
    asked = [({"mclass": 0}, 0xF0, 0), ({"mclass": 0, "text": "Привет"}, 0x18, 0),
             ({"mwi": 0}, 0xD8, 0), ({"mwi": 4, "text": None}, 0xC0, 0), ({"pid": 64}, 0, 64)]
    for count, (parameters, coding, pid) in enumerate(asked, 1):
        gateway.send(parameters)
        sent = smsc.wait_for(count)[-1]
        assert (sent.data_coding, sent.protocol_id) == (coding, pid), parameters


@pytest.mark.parametrize("method, sizes", [
    ("UDH", [153, 153, 20]), ("SAR", [152, 152, 22]), ("PAYLOAD", [326])])
def test_a_long_message_keeps_its_tlvs_by_every_method(gateway, smsc, method, sizes):
    gateway.set_instance("upstream", {"ccat.method": method})
    own = {0x1400: b"entity", 0x0204: b"\0\7"}
    client = gateway.start().bind()
    client.submit("", tlvs=own | {smpp.TLV_MESSAGE_PAYLOAD: THREE_PARTS.encode()})
    parts = smsc.wait_for(len(sizes))
    assert [len(part.payload) for part in parts] == sizes
    assert "".join(part.text for part in parts) == THREE_PARTS
    for part in parts:
        assert part.tlvs.items() >= own.items()
        assert bool(part.udh) == (method == "UDH")
        assert part.tlvs.get(smpp.TLV_SAR_TOTAL_SEGMENTS) == (b"\3" if method == "SAR" else None)


def test_the_coding_maps_apply_both_ways(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {
        "msgType.dcs.map": "0_3,11_25,10_2", "dcs.charset.ext": "1_ISO-8859-1,-10_UCS-2",
        "forward.mo.url": callbacks.url("/inbound")})
    client = gateway.start().bind()
    gateway.send(text="£ü@")
    gateway.send(text="Ж")
    client.submit("\xff", data_coding=4)
    assert {sent.data_coding: sent.payload for sent in smsc.wait_for(3)} == {
        3: b"\xa3\xfc\x40", 25: b"\x04\x16", 2: b"\xff"}

    for coding, data in [(0, b"\x01"), (1, b"\xa3"), (0xF6, b"\0\xa3")]:
        smsc.deliver(smpp.Message(data_coding=coding, short_message=data))
    assert [json.loads(posted.body)["text"] for posted in callbacks.wait_for(3)] == ["£"] * 3


@pytest.mark.parametrize("settings, expected", [
    ({"priority": 1, "service": "CMT"}, (1, "CMT")),
    ({"priority": "MESSAGE:priority", "service": "MESSAGE:message_center"}, (3, "WAP")),
    ({"priority": "MESSAGE:field1", "service": "MESSAGE:field4"}, (0, "")),
])
def test_priority_and_service_are_literal_or_from_the_message(gateway, smsc, settings, expected):
    gateway.set_instance("upstream", settings)
    gateway.start().send(priority=3, smsc="WAP")
    sent, = smsc.wait_for(1)
    assert (sent.priority, sent.service_type) == expected


@pytest.mark.parametrize("key, value, cause", [
    ("ssl", "yes", "true or false"),
    ("ssl.trustAll", "1", "true or false"),
    ("dcs.charset.map", "0_GSM7", "not 0_GSM7"),
    ("dcs.charset.ext", "300_GSM", "not 300_GSM"),
    ("msgType.dcs.map", "0_latin", "a type and a data_coding"),
    ("dlr.charset.fixed", "KLINGON", "a charset"),
    ("priority", "high", "a priority_flag"),
    ("service", "MESSAGE:colour", "MESSAGE:colour names no attribute"),
])
def test_a_bad_value_stops_the_start_before_any_bind(gateway, smsc, key, value, cause):
    gateway.set_instance("upstream", {key: value})
    gateway.write()
    assert cause in gateway.command("check").stderr
    assert gateway.spawn("dispatcher").wait() != 0
    assert cause in gateway.log("dispatcher") and not smsc.links


def test_binds_come_from_the_local_host_that_is_set(gateway, smsc, sandbox):
    smsc.close()
    listener = sandbox.own(socket.create_server(("127.0.0.1", smsc.port)))
    listener.settimeout(30)
    gateway.set_instance("upstream", {"local.bind.host": "127.0.0.2"})
    gateway.start()
    connection, (host, _) = listener.accept()
    connection.close()
    assert host == "127.0.0.2"


@pytest.mark.parametrize("key, shows_text", [("log.pdus", False), ("log.bytes", True)])
def test_a_providers_pdus_are_logged_on_request_without_the_password(gateway, key, shows_text):
    gateway.set_instance("upstream", {key: True})
    gateway.start().send(text="secret")
    gateway["dispatcher"].wait_for_log("provider upstream from .*: submit_sm_resp, sequence 2")
    log = gateway.log("dispatcher")
    assert (b"secret".hex().upper() in log) == shows_text
    assert "smsc-pw" not in log and b"smsc-pw".hex().upper() not in log


def test_extra_hosts_take_turns(gateway, smsc, new_smsc):
    extra = new_smsc()
    gateway.set_instance("upstream", {"extra.hosts": f"127.0.0.1:{extra.port}"})
    wait_counted(gateway.start(), 2, "binds")
    for _ in range(10):
        gateway.send()
    wait_drained(gateway)
    assert len(smsc.messages) == len(extra.messages) == 5


@pytest.mark.parametrize("settings, status, attempts", [
    ({"status.retry.router": 69}, smpp.ESME_RSUBMITFAIL, 1),
    ({"maxRetries": 3}, smpp.ESME_RSYSERR, 3),
    ({"fail.action.worker.type": "RE_ENQUEUE_ROUTER"}, smpp.ESME_RSYSERR, 1),
])
def test_a_refused_message_is_routed_again_whole(
        gateway, smsc, new_smsc, callbacks, settings, status, attempts):
    second = new_smsc()
    gateway.add_provider("second", second)
    gateway.routes.insert(0, "second:rtxCnt:>:0")
    gateway.set_instance("upstream", {"retry.first": "200ms", **settings})
    smsc.on_submit = lambda _: status
    sent = send_tracked(gateway.start(), callbacks, text=THREE_PARTS)
    assert statuses(callbacks, 1) == {sent: DELIVERED}
    assert "".join(part.text for part in second.messages) == THREE_PARTS
    assert len(smsc.messages) == 3 * attempts


def test_an_inbound_message_with_a_broken_header_is_posted_as_it_came(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound?text=%a")})
    gateway.start()
    short_reference = {smpp.TLV_SAR_MSG_REF_NUM: b"\1", smpp.TLV_SAR_TOTAL_SEGMENTS: b"\1",
                       smpp.TLV_SAR_SEGMENT_SEQNUM: b"\1"}
    for message in (smpp.Message(short_message=b"STOP", esm_class=smpp.ESM_UDHI),
                    smpp.Message(short_message=b"HELP", tlvs=short_reference)):
        assert smsc.deliver(message).status == smpp.ESME_ROK
    assert {call.query["text"] for call in callbacks.wait_for(2)} == {"STOP", "HELP"}


@pytest.mark.parametrize("fault", ["dead", "stalled"])
def test_an_inbound_message_that_is_refused_and_repeated_arrives_once(
        gateway, smsc, callbacks, fault):
    def deliver(text):
        return smsc.deliver(smpp.Message(short_message=text)).status
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound")})
    gateway.start()
    smsc.wait_bound()
    if fault == "dead":
        gateway.kill("stage-store")
        assert deliver(b"HELP") == smpp.ESME_RX_T_APPN
        gateway.start("stage-store")
    else:
        gateway["stage-store"].signal(signal.SIGSTOP)
        assert deliver(b"HELP") == smpp.ESME_RX_T_APPN
        gateway["stage-store"].signal(signal.SIGCONT)
    assert [deliver(b"HELP"), deliver(b"STOP"), deliver(b"STOP")] == [smpp.ESME_ROK] * 3
    assert counted(gateway, "inbound_total", result="stored") == 3
    texts = [json.loads(posted.body)["text"] for posted in callbacks.wait_for(3)]
    assert sorted(texts) == ["HELP", "STOP", "STOP"] and len(smsc.links) == 1


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_standby_dispatcher_binds_only_once_the_first_has_gone(gateway, smsc, end):
    gateway.start().send(text="before")
    wait_drained(gateway)
    spawn_second_dispatcher(gateway).wait_for_log("is leased to")
    assert len(smsc.links) == 1
    getattr(gateway, end)("dispatcher")
    gateway.send(text="after")
    wait_drained(gateway)
    assert smsc.texts() == {"before": 1, "after": 1} and len(smsc.bound_links()) == 1


def test_a_dispatcher_that_lost_its_lease_gives_up_what_it_began(gateway, smsc):
    gateway.settings["sendium.rpc.lease"] = "2s"
    smsc.on_submit = lambda part: smsc.HOLD if part.text[0] == "c" else smpp.ESME_ROK
    gateway.start().send(text=THREE_PARTS)
    wait_counted(gateway, 2, "submits_total", result="accepted")
    smsc.wait_for(3)
    smsc.on_submit = None
    standby = spawn_second_dispatcher(gateway)
    gateway["dispatcher"].signal(signal.SIGSTOP)
    wait_drained(gateway)
    gateway["dispatcher"].signal(signal.SIGCONT)
    gateway["dispatcher"].wait_for_log("taken it over")
    smsc.release(smpp.ESME_RSYSERR)
    wait_until(lambda: smsc.links[0].closed, "the first dispatcher to unbind")

    assert standby.stop() == 0
    gateway.send(text="back")
    wait_drained(gateway)
    gateway["dispatcher"].signal(signal.SIGTERM)
    assert gateway["dispatcher"].wait(10) == 0  # it would take 20 s if it still owed the last part
    assert [part.text[0] for part in smsc.messages] == list("abcabcb")


def begin_three_parts_before_another(gateway, smsc):
    gateway.set_instance("upstream", {"windowSize": 1})
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.start().send(text=THREE_PARTS)
    smsc.wait_for(1)
    gateway.send(text="later")
    smsc.on_submit = None


def test_a_pause_finishes_the_begun_message_and_holds_the_rest(gateway, smsc):
    begin_three_parts_before_another(gateway, smsc)
    assert gateway.command("provider", "pause", "upstream").returncode == 0
    smsc.release()
    wait_counted(gateway, 1, "outcomes_total")
    call(smsc.links[0], smpp.ENQUIRE_LINK)
    assert len(smsc.messages) == 3
    assert gateway.command("provider", "resume", "upstream").returncode == 0
    wait_drained(gateway)
    assert [part.text for part in smsc.messages[3:]] == ["later"] and len(smsc.links) == 1


def test_a_stopping_store_gets_the_begun_message_finished_and_the_rest_back(gateway, smsc):
    begin_three_parts_before_another(gateway.use_profile("file/file/file"), smsc)
    gateway["stage-store"].signal(signal.SIGTERM)
    wait_until(lambda: not gateway.is_ready("ingress"), "the others to hear that it is stopping")
    # Ingress hears at once, and the dispatcher in the store's next step, which this outlasts.
    assert gateway.command("queue", "list").returncode == 0
    assert gateway["stage-store"].running
    smsc.release()
    assert gateway["stage-store"].wait(20) == 0
    assert len(smsc.messages) == 3
    wait_drained(gateway.start("stage-store"))
    assert [part.text for part in smsc.messages[3:]] == ["later"]


def test_no_more_than_twice_the_window_is_sent_and_not_committed(gateway, smsc):
    gateway.set_instance("upstream", {"windowSize": 4})
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.start()
    for number in range(20):
        gateway.send(text=THREE_PARTS, to=306900000000 + number)
    link = smsc.wait_for(4)[0].link
    gateway["stage-store"].signal(signal.SIGSTOP)
    smsc.on_submit = None
    smsc.release()
    wait_counted(gateway, 0, "submits_in_flight")
    call(link, smpp.ENQUIRE_LINK)
    assert len(smsc.messages) == 9  # the third message began below the bound, and was finished
    gateway["stage-store"].signal(signal.SIGCONT)
    wait_drained(gateway)
    assert len(smsc.messages) == 60


@pytest.mark.threads
def test_reloads_under_traffic_lose_and_repeat_nothing(gateway, smsc, new_smsc):
    moved = new_smsc()
    load = HttpLoad(gateway.start(), connections=2)
    changes = [({"port": moved.port}, moved), ({"windowSize": 3}, moved),
               ({"port": smsc.port, "connections.transceivers": 3}, smsc),
               ({"enable": False}, None), ({"enable": True}, smsc)]
    smsc.wait_for(20)
    for settings, target in changes:
        gateway.set_instance("upstream", settings)
        gateway.reload()
        if target:
            target.wait_for(len(target.messages) + 50)
        else:
            wait_counted(gateway, None, "binds")
    load.close()
    wait_drained(gateway)
    assert not load.refused and not load.unanswered
    assert smsc.texts() + moved.texts() == dict.fromkeys(load.acknowledged, 1)
