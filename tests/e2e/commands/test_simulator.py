"""The simulated SMSC, as an SMPP client sees it."""

import time

import pytest

from harness import BIN, SmppClient, smpp

SIMULATOR = BIN / "sendium-simulator"


class Simulator:
    def __init__(self, sandbox, *options):
        self.sandbox = sandbox
        self.port = sandbox.port()
        self.process = sandbox.spawn("simulator", [SIMULATOR, "--port", self.port, *options])
        self.process.wait_for_log("listening")

    def connect(self, **options):
        return self.sandbox.own(SmppClient(self.port, **options))

    def bind(self, system_id="anyone", command=smpp.BIND_TRANSCEIVER, **options):
        client = self.connect(**options)
        assert client.bind(system_id, "anything", command).status == smpp.ESME_ROK
        return client


def test_only_a_message_that_asks_gets_a_receipt(sandbox):
    client = Simulator(sandbox).bind()
    client.submit(registered_delivery=0)
    client.submit(registered_delivery=2)
    response = client.submit(registered_delivery=1, source="Shop", destination="447700900123")
    [report] = client.wait_for_delivered(1)
    assert report.esm_class == smpp.ESM_RECEIPT
    assert (report.source, report.destination) == ("447700900123", "Shop")
    assert (report.receipt["id"], report.receipt["stat"]) == (response.message_id, "DELIVRD")
    assert report.tlvs[smpp.TLV_RECEIPTED_MESSAGE_ID] == smpp.c_string(response.message_id)


def test_a_burst_gets_one_receipt_for_each_message(sandbox):
    client = Simulator(sandbox).bind()
    sequences = [client.send_submit(registered_delivery=1) for _ in range(3000)]
    ids = {client.response(sequence).message_id for sequence in sequences}
    assert len(ids) == 3000
    assert sorted(report.receipt["id"] for report in client.wait_for_delivered(3000)) == sorted(ids)


def test_a_receipt_waits_for_a_receiver_of_its_login_that_answers(sandbox):
    simulator = Simulator(sandbox)
    stranger = simulator.bind("stranger")
    response = simulator.bind(command=smpp.BIND_TRANSMITTER).submit(registered_delivery=1)
    silent = simulator.bind(command=smpp.BIND_RECEIVER, deliver_status=None)
    silent.wait_for_delivered(1)
    silent.close()
    [report] = simulator.bind(command=smpp.BIND_RECEIVER).wait_for_delivered(1)
    assert report.receipt["id"] == response.message_id
    assert stranger.delivered == []


def test_a_given_login_is_required(sandbox):
    simulator = Simulator(sandbox, "--system-id", "shop", "--password", "secret")
    assert simulator.connect().submit().status == smpp.ESME_RINVBNDSTS
    assert simulator.connect().bind("other", "secret").status == smpp.ESME_RINVSYSID
    assert simulator.connect().bind("shop", "wrong").status == smpp.ESME_RINVPASWD
    assert simulator.connect().bind("shop", "secret").status == smpp.ESME_ROK


def test_responses_and_receipts_can_be_delayed(sandbox):
    client = Simulator(sandbox, "--delay", 200, "--receipt-delay", 200).bind()
    start = time.monotonic()
    client.submit(registered_delivery=1)
    assert time.monotonic() - start > 0.19
    client.wait_for_delivered(1)
    assert time.monotonic() - start > 0.39


def test_messages_past_the_rate_are_throttled(sandbox):
    client = Simulator(sandbox, "--rate", 2).bind()
    sequences = [client.send_submit() for _ in range(50)]
    statuses = [client.response(sequence).status for sequence in sequences]
    assert statuses[:2] == [smpp.ESME_ROK] * 2
    assert statuses.count(smpp.ESME_RTHROTTLED) > 25


def test_messages_can_be_rejected(sandbox):
    client = Simulator(sandbox, "--reject", 100, "--reject-status", "0x14").bind()
    assert client.submit().status == smpp.ESME_RMSGQFUL


def test_messages_can_be_reported_undelivered(sandbox):
    client = Simulator(sandbox, "--undelivered", 100).bind()
    client.submit(registered_delivery=2)
    assert client.wait_for_delivered(1)[0].receipt["stat"] == "UNDELIV"


def test_stopping_unbinds_the_clients(sandbox):
    simulator = Simulator(sandbox, "--receipt-delay", 600000)
    client = simulator.bind()
    client.submit(registered_delivery=1)
    assert simulator.process.stop() == 0
    client.wait_closed()
    assert client.pdus[-1].command == smpp.UNBIND


def test_a_port_in_use_is_named(sandbox):
    port = Simulator(sandbox).port
    result = sandbox.run(SIMULATOR, "--port", port)
    assert result.returncode == 1
    assert f"127.0.0.1:{port}: Address already in use" in result.stderr


@pytest.mark.parametrize("options, cause", [
    (["--port", "70000"], "--port must be a whole number from 0 to 65535"),
    (["--rate"], "--rate needs a value"),
    (["--colour=red"], "--colour is not an option"),
    (["--tls-cert", "cert.pem"], "--tls-cert and --tls-key go together"),
])
def test_a_bad_option_is_named(sandbox, options, cause):
    result = sandbox.run(SIMULATOR, *options)
    assert result.returncode == 2
    assert cause in result.stderr
