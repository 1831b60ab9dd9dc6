"""A link to a provider: probes, sequence numbers, odd responses, unbinding and binding again."""

import signal
import time

import pytest

from harness import smpp, wait_until
from harness.dispatch import FAILED, call, send_tracked, statuses, wait_counted, wait_drained


def exchange(link, request, sequence):
    """Sends a PDU that is given in hex. Returns the response in the same form."""
    link.send_raw(bytes.fromhex(request))
    pdu = wait_until(lambda: link.responses.get(sequence), f"the response to {request}")
    return smpp.encode(pdu.command, pdu.sequence, pdu.body, pdu.status).hex(" ", 4).upper()


def test_a_probe_is_answered_with_the_window_full_and_the_store_stalled(gateway, smsc):
    gateway.set_instance("upstream", {"windowSize": 4})
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.start()
    for number in range(12):
        gateway.send(text=f"m{number}")
    link = smsc.wait_for(4)[0].link
    gateway["stage-store"].signal(signal.SIGSTOP)
    assert (exchange(link, "00000010 00000015 00000000 00000007", 7)
            == "00000010 80000015 00000000 00000007")
    gateway["stage-store"].signal(signal.SIGCONT)
    assert len(smsc.messages) == 4
    smsc.on_submit = None
    smsc.release()
    wait_drained(gateway)
    assert smsc.texts() == {f"m{number}": 1 for number in range(12)}


def test_a_silent_link_is_closed_and_its_submits_are_sent_again(gateway, smsc):
    gateway.set_instance("upstream", {"request.tout": 1000})
    gateway.start()
    silent, = smsc.wait_bound()
    smsc.on_pdu = lambda link, _: b"" if link is silent else None
    texts = []

    def send_until_closed():
        texts.append(f"m{len(texts)}")
        gateway.send(text=texts[-1])
        return silent.closed and len(texts) > 3
    wait_until(send_until_closed, "the silent link to close")
    gateway["dispatcher"].wait_for_log("lost the bind .* answered nothing")
    wait_drained(gateway)
    assert smsc.texts() == dict.fromkeys(texts, 1)


def test_a_generic_nack_is_an_answer_and_is_never_answered(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"windowSize": 1})
    smsc.on_submit = lambda message: smsc.HOLD if message.pdu.sequence == 9 else smpp.ESME_ROK
    gateway.start()
    for _ in range(7):
        gateway.send()
    ninth = send_tracked(gateway, callbacks, text="ninth")
    gateway.send(text="next")
    link = smsc.wait_for(8)[-1].link

    link.send_raw(bytes.fromhex("00000010 80000000 00000003 00000000"))
    assert (exchange(link, "00000010 00000099 00000000 00000005", 5)
            == "00000010 80000000 00000003 00000005")
    assert smsc.messages[-1].text == "ninth"
    link.send_raw(bytes.fromhex("00000010 80000000 00000003 00000009"))
    assert smsc.wait_for(9)[-1].text == "next"
    assert statuses(callbacks, 1) == {ninth: FAILED}
    assert len(smsc.received(smpp.GENERIC_NACK)) == len(smsc.links) == 1


def test_sequence_numbers_wrap_to_one_and_the_peers_are_echoed(gateway, smsc):
    gateway.start(env={"SENDIUM_FAILURE_POINT": "sequence-near-end"})
    for _ in range(3):
        gateway.send()
    submits = [message.pdu.sequence for message in smsc.wait_for(3)]
    assert [smsc.pdus[0].sequence, *submits] == [0x7FFFFFFE, 0x7FFFFFFF, 1, 2]
    assert (exchange(smsc.links[0], "00000010 00000015 00000000 80000001", 0x80000001)
            == "00000010 80000015 00000000 80000001")


def test_sigterm_awaits_the_responses_and_then_unbinds(gateway, smsc):
    smsc.on_submit = lambda _: smsc.HOLD
    gateway.start()
    for number in range(3):
        gateway.send(text=f"m{number}")
    link = smsc.wait_for(3)[0].link
    gateway["dispatcher"].signal(signal.SIGTERM)
    wait_until(lambda: not gateway.is_ready("dispatcher"), "the dispatcher to begin stopping")
    gateway.send(text="later")
    call(link, smpp.ENQUIRE_LINK)
    assert not smsc.received(smpp.UNBIND)
    smsc.on_submit = None
    smsc.release()
    assert gateway["dispatcher"].wait() == 0
    assert len(smsc.messages) == 3 and smsc.received(smpp.UNBIND)

    wait_drained(gateway.start("dispatcher"))
    assert smsc.texts() == {"m0": 1, "m1": 1, "m2": 1, "later": 1}


def test_already_bound_is_retried_with_back_off(gateway, smsc):
    gateway.set_instance("upstream", {"reconnect.interval.millis": 400})
    gateway.start()
    smsc.wait_bound()
    smsc.bind_status = smpp.ESME_RALYBND
    dropped = time.monotonic()
    smsc.drop_links()
    gateway.send(text="waiting")
    wait_until(lambda: len(smsc.received(smpp.BIND_TRANSCEIVER)) >= 5, "four refused binds")
    assert time.monotonic() - dropped > 0.6
    smsc.bind_status = smpp.ESME_ROK
    assert smsc.wait_for(1)[0].text == "waiting"


def test_the_providers_unbind_is_answered_and_we_bind_again(gateway, smsc):
    gateway.start()
    link, = smsc.wait_bound()
    assert (exchange(link, "00000010 00000006 00000000 00000004", 4)
            == "00000010 80000006 00000000 00000004")
    gateway.send()
    assert smsc.wait_for(1)[0].link is not link


def test_no_bend_of_a_response_costs_the_bind_or_the_message(gateway, smsc):
    submit_response = smpp.SUBMIT_SM | smpp.RESPONSE
    unasked = (smpp.encode(submit_response, 4000, b"stray\0") + smpp.encode(0x102, 1, b"\1")
               + smpp.encode(smpp.ENQUIRE_LINK, 0, b"\0"))
    bodies = [b"", b"\0", b"no-nul", b"padded  \0\0\0\0", b"x" * 200 + b"\0", b"7\0\x14\x01\0\x09"]
    answers = iter(bodies)

    def bend(_, pdu):
        if pdu.command in smpp.BINDS:
            return smpp.encode(smpp.BIND_TRANSMITTER | smpp.RESPONSE, 0)
        return unasked + pdu.response(next(answers)) if pdu.command == smpp.SUBMIT_SM else None
    smsc.on_pdu = bend
    gateway.start()
    for _ in bodies:
        gateway.send()
    wait_counted(gateway, len(bodies), "outcomes_total", outcome="submitted")
    assert len(smsc.links) == 1


@pytest.mark.parametrize("only_when_idle", [False, True])
def test_a_busy_link_is_probed_unless_set_otherwise(gateway, smsc, only_when_idle):
    gateway.set_instance("upstream", {"enquire.link.interval.millis": 1000,
                                      "enquire.link.noTrafficOnly": only_when_idle})
    gateway.start()
    link, = smsc.wait_bound()
    call(link, smpp.ENQUIRE_LINK)
    before, until = len(smsc.received(smpp.ENQUIRE_LINK)), time.monotonic() + 1.5
    wait_until(lambda: call(link, smpp.ENQUIRE_LINK) and time.monotonic() > until)
    assert (len(smsc.received(smpp.ENQUIRE_LINK)) == before) == only_when_idle


def test_a_bind_is_dropped_after_the_set_number_of_unanswered_probes(gateway, smsc):
    gateway.set_instance("upstream", {"enquire.link.interval.millis": 100, "request.tout": 500,
                                      "enquire.link.consecutiveErrors": 3})
    probed = []

    def ignore_probes(link, pdu):
        if pdu.command != smpp.ENQUIRE_LINK:
            return None
        probed.append(link)
        return b""
    smsc.on_pdu = ignore_probes
    gateway.start()
    wait_until(lambda: probed and probed[0].closed, "the bind to be dropped")
    assert probed.count(probed[0]) == 3
