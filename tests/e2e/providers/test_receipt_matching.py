"""A provider's receipt finds its message, however it is written and whenever it comes."""

import pytest

from harness import smpp
from harness.dispatch import (
    DELIVERED, FAILED, THREE_PARTS, answer_with_text_as_id, call, counted, receipt, report,
    send_tracked, send_with_ids, spawn_second_dispatcher, statuses, wait_counted, wait_drained)


def test_a_hex_id_matches_its_decimal_receipt(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"msg.id.type": 1})
    answer_with_text_as_id(smsc)
    usual, huge, ten, sixteen, digits = send_with_ids(
        gateway.start(), callbacks, "2F4A9C10", "8000000000000001", "10", "16", "1234")
    for number in ("0793418768", "9223372036854775809", "16"):
        report(smsc, f"id:{number} stat:DELIVRD")
    assert statuses(callbacks, 3) == dict.fromkeys([usual, huge, ten], DELIVERED)

    report(smsc, "id:22 stat:UNDELIV")
    report(smsc, "id:4660 stat:DELIVRD", tlvs={smpp.TLV_RECEIPTED_MESSAGE_ID: b"1234\0"})
    assert statuses(callbacks, 5).items() >= {sixteen: FAILED, digits: DELIVERED}.items()


def test_padding_and_case_do_not_matter_and_the_id_is_kept(gateway, smsc, callbacks):
    uuid, long = "0c1d2e3f-aaaa-4bbb-8ccc-000000000001", "1234567890" * 3
    reported_as = {"00A1B2C3": "a1b2c3", uuid: uuid, long: long}
    answer_with_text_as_id(smsc)
    gateway.start()
    for given in reported_as:
        gateway.send({"dlr-url": callbacks.url("/?id=%F&status=%d")}, text=given)
    wait_drained(gateway)
    for reported in reported_as.values():
        report(smsc, f"id:{reported} stat:DELIVRD")
    assert statuses(callbacks, 3) == dict.fromkeys(reported_as, DELIVERED)


def test_a_receipt_needs_only_an_id_and_a_state(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound")})
    answer_with_text_as_id(smsc)
    ids = send_with_ids(gateway.start(), callbacks, "71", "72", "73", "9")
    report(smsc, "id:71 stat:DELIVRD")
    report(smsc, "id:72 done date:0000000000 stat:FAILED err:0A3F Text:")
    report(smsc, "id:73 submitdate:260105101500004+ stat:UNDELIV text:id:9 stat:DELIVRD")
    assert statuses(callbacks, 3) == dict(zip(ids, [DELIVERED, FAILED, FAILED]))
    assert counted(gateway, "inbound_total") == 0


@pytest.mark.parametrize("between", ["a wait", "nothing", "a restart"])
def test_a_receipt_may_come_before_its_response(gateway, smsc, callbacks, between):
    smsc.on_submit = lambda _: smsc.HOLD
    sent = send_tracked(gateway.use_profile("file/file/file").start(), callbacks)
    submitted = smsc.wait_for(1)[0]
    early = b""
    if between == "nothing":
        early = smpp.encode(smpp.DELIVER_SM, 77, receipt("id:501 stat:DELIVRD").encode())
    else:
        report(smsc, "id:501 stat:DELIVRD")
    if between == "a restart":
        gateway.kill("stage-store")
        gateway.start("stage-store")
    submitted.link.send_raw(early + submitted.pdu.response(b"501\0"))
    assert statuses(callbacks, 1) == {sent: DELIVERED}
    assert len(smsc.messages) == 1


@pytest.mark.parametrize("apart", [False, True], ids=["one dispatcher", "two dispatchers"])
def test_an_id_belongs_to_its_provider_on_any_bind(gateway, smsc, new_smsc, callbacks, apart):
    other = new_smsc()
    gateway.add_provider("other", other)
    gateway.routes.insert(0, "other:from:equals:B")
    gateway.set_instance("upstream", {"connections.transceivers": 0, "connections.transmitters": 1,
                                      "connections.receivers": 0 if apart else 1})
    if apart:
        gateway.add_provider("twin", smsc, {"connections.transceivers": 0,
                                            "connections.receivers": 1,
                                            "msg.hash.prefix": "upstream"})
        gateway.settings["sendium.dispatcher.providers"] = "upstream,other"
    gateway.start()
    if apart:
        spawn_second_dispatcher(gateway, {"SENDIUM_DISPATCHER_PROVIDERS": "twin"})
    answer_with_text_as_id(smsc)
    answer_with_text_as_id(other)
    send_with_ids(gateway, callbacks, "900")
    newest, = send_with_ids(gateway, callbacks, "900")
    others, = send_with_ids(gateway, callbacks, "900", **{"from": "B"})

    report(smsc, "id:900 stat:DELIVRD")
    assert smsc.messages[0].link.bound_as == smpp.BIND_TRANSMITTER
    assert statuses(callbacks, 1) == {newest: DELIVERED}
    report(other, "id:900 stat:UNDELIV")
    assert statuses(callbacks, 2) == {newest: DELIVERED, others: FAILED}


def test_receipt_tlvs_suffice_and_beat_the_text(gateway, smsc):
    answer_with_text_as_id(smsc)
    client = gateway.start().bind()
    client.submit("2737", registered_delivery=1)
    forms = [("", b"AB1\0"), ("id:2737 stat:UNDELIV", b"AB1\0"), ("", b"AB1")]
    for count, (text, named) in enumerate(forms, 1):
        ours = client.submit("AB1", registered_delivery=1).message_id
        wait_drained(gateway)
        report(smsc, text,
               tlvs={smpp.TLV_RECEIPTED_MESSAGE_ID: named, smpp.TLV_MESSAGE_STATE: b"\5"})
        told = client.wait_for_delivered(count)[-1]
        assert (told.receipt["id"], told.receipt["stat"]) == (ours, "UNDELIV")
        assert told.tlvs[smpp.TLV_RECEIPTED_MESSAGE_ID] == smpp.c_string(ours)
        assert told.tlvs[smpp.TLV_MESSAGE_STATE] == b"\5"


@pytest.mark.parametrize("rule, states, status", [
    ("ALL", {0: "DELIVRD", 1: "UNDELIV", 2: "DELIVRD"}, FAILED),
    ("FIRST", {0: "DELIVRD"}, DELIVERED),
    ("LAST", {0: "UNDELIV", 2: "DELIVRD"}, DELIVERED),
])
def test_a_long_message_gets_one_final_status(gateway, smsc, callbacks, rule, states, status):
    gateway.set_instance("upstream", {"dlr.parts": rule})
    smsc.on_submit = lambda _: smsc.HOLD
    sent = send_tracked(gateway.start(), callbacks, text=THREE_PARTS)
    parts = smsc.wait_for(3)
    for part in (parts[2], parts[0], parts[1]):
        part.link.send_raw(part.pdu.response(smpp.c_string(part.id)))
    wait_drained(gateway)
    for index, state in states.items():
        assert smsc.send_receipt(parts[index], state).status == smpp.ESME_ROK

    smsc.on_submit = None
    after = send_tracked(gateway, callbacks)
    assert statuses(callbacks, 2) == {sent: status, after: DELIVERED}


def bent_receipts():
    """For each provider id, the command and body of a receipt that says it was delivered."""
    def text(template, **fields):
        return lambda name: receipt(template.format(name), **fields).encode()

    def tlvs(name, state=b"\2"):
        return {smpp.TLV_RECEIPTED_MESSAGE_ID: smpp.c_string(name), smpp.TLV_MESSAGE_STATE: state}

    def only_tlvs(name):
        return receipt("", tlvs=tlvs(name)).encode()[len(receipt("").encode()):]

    def plain(name):
        return f"id:{name} stat:DELIVRD text:quoted".encode()

    bends = [
        text("ID:{} SUB:1 DLVRD:1 STAT:delivered ERR:0"),
        text("stat:DELIVRD id:{}"),
        text("id: {} err: stat : DELIVRD"),
        text("id:{},sub:001,submit date:2601051015,stat:DELIVRD,err:000"),
        text("id={};status=DELIVERED;"),
        text("\0id:{}\r\nstat:DELIVRD\0"),
        text("id:{} stat:2"),
        text("id:{} submit_date:2026-01-05 10:15:00 stat:DELIVRD network id:20201"),
        text("id:{} stat:DELIVRD text:\0H\0i", data_coding=8),
        text("id:{} stat:DELIVRD", esm_class=0x07),
        text("id:{} stat:DELIVRD", esm_class=0x08),
        text("id:{} stat:DELIVRD", esm_class=0x44),
        text("\5\0\3AB1id:{} stat:DELIVRD", esm_class=0x44),
        text("id:{} stat:DELIVRD", source="9" * 40, service_type="RECEIPTS", validity="soon"),
        text("id:{} stat:DELIVRD", tlvs={smpp.TLV_RECEIPTED_MESSAGE_ID: b"\0", 0x1401: b"",
                                         smpp.TLV_MESSAGE_STATE: b"\0"}),
        lambda name: receipt(plain(name).decode().encode("utf-16-be"), data_coding=8).encode(),
        lambda name: receipt("", tlvs={smpp.TLV_MESSAGE_PAYLOAD: plain(name)}).encode(),
        lambda name: receipt("id:", tlvs={smpp.TLV_MESSAGE_PAYLOAD: plain(name)}).encode(),
        lambda name: receipt("", tlvs={smpp.TLV_MESSAGE_PAYLOAD: plain(name)}).encode()[:-3],
        lambda name: receipt(plain(name)).encode()[:-3],
        lambda name: receipt(plain(name)).encode() + b"\0",
        lambda name: receipt(plain(name)).encode() + b"\x14\x01\0\x09cut",
        lambda name: receipt("Delivered").encode() + b"\0" + only_tlvs(name),
        lambda name: receipt("", tlvs=tlvs(name, b"\0\0\0\2")).encode(),
        lambda name: receipt("", tlvs=tlvs(name, b"2")).encode(),
        lambda name: receipt("", tlvs=tlvs(name), esm_class=0).encode(),
    ]
    return {f"n{number}": (smpp.DELIVER_SM, bend(f"n{number}"))
            for number, bend in enumerate(bends)} | {
        "data": (smpp.DATA_SM, b"\0\1\0011\0\5\0A\0\4\0\0" + only_tlvs("data")),
        "gsm_id": (smpp.DELIVER_SM, receipt("id:gsm\x11id stat:DELIVRD").encode()),
    }


def test_no_bend_of_a_receipt_costs_it_or_the_bind(gateway, smsc, callbacks):
    def accept(message):
        message.id = message.text.replace("\x11", "_")
        return smpp.ESME_ROK
    smsc.on_submit, smsc.receipts = accept, None
    bent = bent_receipts()
    ids = send_with_ids(gateway.start(), callbacks, *bent)
    link, = smsc.links
    for command, body in bent.values():
        assert call(link, command, body).status == smpp.ESME_ROK, body
    assert statuses(callbacks, len(ids)) == dict.fromkeys(ids, DELIVERED)


@pytest.mark.parametrize("final, status", [(False, FAILED), (True, DELIVERED)])
def test_acceptd_is_final_only_where_it_is_set_to_be(gateway, smsc, callbacks, final, status):
    gateway.set_instance("upstream", {"dlr.accepted.final": final})
    answer_with_text_as_id(smsc)
    sent, = send_with_ids(gateway.start(), callbacks, "7")
    report(smsc, "id:7 stat:UNDELIV err:027", esm_class=0x20)
    wait_counted(gateway, 1, "receipts_total", state="interim")
    report(smsc, "id:7 stat:ACCEPTD")
    report(smsc, "id:7 stat:UNDELIV")
    assert statuses(callbacks, 1) == {sent: status}


def test_receipts_are_read_in_the_fixed_charset(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"dlr.charset.fixed": "UTF-16LE"})
    answer_with_text_as_id(smsc)
    sent, = send_with_ids(gateway.start(), callbacks, "7")
    report(smsc, "id:7 stat:DELIVRD".encode("utf-16-le"))
    assert statuses(callbacks, 1) == {sent: DELIVERED}
