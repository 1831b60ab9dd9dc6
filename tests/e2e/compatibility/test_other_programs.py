"""Programs that we did not write work with the gateway."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import HTTP_LOGIN, SMPP_LOGIN, request
from harness.kannel import Kannel

PEERS = Path(__file__).parent / "peers"


@pytest.fixture
def send_with_kannel(gateway, sandbox):
    """Binds Kannel to the started gateway, and returns a function that calls its sendsms."""
    gateway.start()
    kannel = Kannel(sandbox, gateway.smpp_port, SMPP_LOGIN["systemId"], SMPP_LOGIN["password"])

    def send(parameters):
        target = gateway.sendsms_target({"from": "Kannel", "to": "306900000002", **parameters})
        assert request(kannel.http_port, "/cgi-bin" + target).status == 202
    return send


@pytest.mark.parametrize("stat, kannel_status", [("DELIVRD", "1"), ("UNDELIV", "2")])
def test_kannel_sends_through_us_and_gets_its_receipt(
        send_with_kannel, smsc, callbacks, stat, kannel_status):
    smsc.receipts = stat
    send_with_kannel({"text": "from Kannel", "dlr-mask": 3, "dlr-url": callbacks.url("/?s=%d")})

    assert callbacks.wait_for(1)[0].query == {"s": kannel_status}
    assert [(message.source, message.destination, message.text) for message in smsc.messages] == [
        ("Kannel", "306900000002", "from Kannel")]


def test_a_provider_on_net_smpp_receives_from_us_and_its_receipt_comes_back(
        gateway, sandbox, callbacks):
    address = SimpleNamespace(port=sandbox.port())
    provider = sandbox.spawn("perl", ["perl", PEERS / "provider.pl", address.port, "us", "perl-pw"])
    provider.wait_for_log("listening")
    gateway.add_provider("upstream", address, {"username": "us", "password": "perl-pw"})
    gateway.start()

    message_id = gateway.send({"dlr-url": callbacks.url()}, text="to Perl")

    assert callbacks.wait_for(1)[0].query == {"id": message_id, "status": "1"}
    gateway.stop()
    assert provider.log().splitlines()[:3] == [
        "listening", "submit_sm Sendium 306900000001 to Perl", "unbind"]


@pytest.mark.parametrize("method", [["--get"], []], ids=["GET", "POST"])
def test_curl_sends(gateway, sandbox, smsc, method):
    gateway.start()
    fields = [f"username={HTTP_LOGIN['systemId']}", f"password={HTTP_LOGIN['password']}",
              "from=curl", "to=306900000003", "text=Привет & 100%"]

    result = sandbox.run("curl", "--silent", "--write-out", " %{http_code}", *method,
                         *(word for field in fields for word in ("--data-urlencode", field)),
                         f"http://127.0.0.1:{gateway.http_port}/sendsms")

    message_id, status = result.stdout.split()
    assert (len(message_id), status) == (36, "202")
    assert smsc.wait_for(1)[0].text == "Привет & 100%"
