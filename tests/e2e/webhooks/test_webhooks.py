"""Receipts and inbound messages reach the application's URLs."""

import json
import signal
import socket
import ssl
import threading
from urllib.parse import parse_qsl, unquote_plus

import pytest

from harness import Callbacks, request, smpp, wait_until


def test_endpoints_that_hang_do_not_hold_up_another(gateway, callbacks, sandbox):
    gateway.settings["sendium.callbacks.timeout"] = "10m"
    gateway.start()
    recipients = " ".join(map(str, range(100, 132)))
    for _ in range(40):
        silent = sandbox.own(socket.create_server(("127.0.0.1", 0)))
        gateway.send({"dlr-url": f"http://127.0.0.1:{silent.getsockname()[1]}/"}, to=recipients)
    sent = gateway.send({"dlr-url": callbacks.url()}, to=recipients).split()

    assert {call.query["id"] for call in callbacks.wait_for(len(sent))} == set(sent)
    assert gateway.webhook_calls("retried") == 0


@pytest.mark.threads
def test_a_reloaded_deny_list_holds_for_names_and_open_connections(gateway, callbacks):
    def deny(ranges):
        reloads = gateway.log("dispatcher").count("reloaded")
        gateway.settings["sendium.callbacks.deny"] = ranges
        gateway.reload()
        wait_until(lambda: gateway.log("dispatcher").count("reloaded") > reloads, "the reload")

    def send():
        """By name, as a denied address would be refused with the request."""
        gateway.send({"dlr-url": callbacks.url(host="localhost")})

    gateway.settings["sendium.callbacks.deny"] = "::1, 127.0.0.0/8"
    gateway.start()
    send()
    wait_until(lambda: gateway.webhook_calls("exhausted") == 1, "it to be given up")
    assert callbacks.requests == []

    deny("::1")
    assert gateway.command("outbox", "replay").returncode == 0
    wait_until(lambda: gateway.webhook_calls("delivered") == 1, "it to be replayed")

    deny("::1, 127.0.0.1")
    send()
    wait_until(lambda: gateway.webhook_calls("exhausted") == 2, "another to be given up")
    assert len(callbacks.requests) == 1
    assert f":{callbacks.port}" not in gateway.log("dispatcher")


def test_a_remote_clients_url_reaches_loopback_only_once_that_is_allowed(gateway, smsc, callbacks):
    """The operator's URL and a local client's go there meanwhile, and leave connections open."""
    url = callbacks.url("/remote", host="localhost")
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/in", host="localhost")})
    gateway.start().send({"dlr-url": callbacks.url("/local", host="localhost")})
    smsc.deliver(smpp.Message())
    marked = {call.path: "Sendium-Callback" in call.headers for call in callbacks.wait_for(2)}
    assert marked == {"/local": True, "/in": False}

    for count in range(1, 4):
        assert request(gateway.http_port, gateway.sendsms_target({"dlr-url": url}), "GET", None,
                       {"X-Forwarded-For": "192.0.2.1"}).status == 202
        wait_until(lambda: gateway.webhook_calls("exhausted") == count, "it to be given up")
    assert len(callbacks.requests) == 2 and "sendium.callbacks.allow" in gateway.log("dispatcher")

    gateway.settings["sendium.callbacks.allow"] = "127.0.0.0/8"
    gateway.reload()
    gateway["dispatcher"].wait_for_log("reloaded")
    assert gateway.command("outbox", "replay").returncode == 0
    assert [call.path for call in callbacks.wait_for(5)[2:]] == ["/remote"] * 3


def test_a_name_does_not_lead_a_logins_callback_to_the_gateways_own_ports(gateway, smsc):
    gateway.settings["sendium.callbacks.allow"] = "127.0.0.0/8, ::1"
    gateway.start()
    for port, target in ((gateway.http_port, gateway.sendsms_target()),
                         (gateway.admin_ports["stage-store"], "/q/metrics")):
        gateway.send({"dlr-url": f"http://localhost:{port}{target}"})
    wait_until(lambda: gateway.webhook_calls("exhausted") == 2, "both to be given up")
    assert gateway.log("dispatcher").count("own ports") == len(smsc.messages) == 2


def test_https_needs_a_trusted_certificate_for_the_very_host(gateway, sandbox):
    key, certificate = sandbox.directory / "key.pem", sandbox.directory / "cert.pem"
    sandbox.run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = sandbox.own(Callbacks(sandbox.port(), tls))
    gateway.settings |= {"sendium.callbacks.retry.first": "50ms", "sendium.callbacks.deny": "::1",
                         "sendium.callbacks.retry.longest": "200ms"}
    gateway.start().send({"dlr-url": server.url("/named", host="localhost")})
    gateway.send({"dlr-url": server.url("/numbered")})
    wait_until(lambda: gateway.webhook_calls("retried") >= 4, "the certificate to be refused")
    assert server.requests == [] and "certificate" in gateway.log("dispatcher")

    gateway.settings["sendium.callbacks.tls.ca"] = certificate
    gateway.reload()
    server.wait_for(1)
    refusals = gateway.webhook_calls("retried")
    wait_until(lambda: gateway.webhook_calls("retried") >= refusals + 2, "the name to be refused")
    assert [call.path for call in server.requests] == ["/numbered"]


@pytest.mark.parametrize("status", [301, 304, 307])
def test_a_redirect_is_neither_followed_nor_a_delivery(gateway, callbacks, status):
    gateway.settings["sendium.callbacks.retry.first"] = "50ms"
    callbacks.status = lambda _: 204 if callbacks.requests else status
    gateway.start().send({"dlr-url": callbacks.url("/first")})
    wait_until(lambda: gateway.webhook_calls("delivered"), "the callback to end")
    assert [call.path for call in callbacks.requests] == ["/first"] * 2


def test_a_url_that_cannot_be_called_is_refused_at_once(gateway):
    gateway.start("ingress", ready=False)
    for url in ("ftp://127.0.0.1/", "file:///nothing", "127.0.0.1/", "http://", "http://user@/",
                "http://:80/", "http://127.0.0.1:x/", "http://[::1/", "http://127.0.0.1/\r\nA: b"):
        answer = gateway.sendsms({"dlr-url": url})
        assert answer.status == 400 and "callback URL" in answer.text, url

    gateway.set_instance("upstream", {"forward.mo.url": "ftp://127.0.0.1/"})
    gateway.write()
    result = gateway.command("check")
    assert result.returncode == 2 and "forward.mo.url" in result.stdout + result.stderr


def test_a_users_text_stays_text_in_the_url_the_body_and_the_log(gateway, smsc, callbacks):
    gateway.settings["sendium.callbacks.attempts"] = 1
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/in/%a/end?t=%a&p=%p")})
    callbacks.status = 500
    gateway.start()
    texts = ['marker", "to": "1\\', "marker\r\nX-Extra: 1\r\n", "marker&p=1#%p%00\0", "../x?", ".."]
    for count, text in enumerate(texts, 1):
        smsc.deliver(smpp.Message(source="a&b=\n", data_coding=3, short_message=text.encode()))
        call = callbacks.wait_for(count)[-1]
        assert list(map(unquote_plus, call.path.split("/"))) == ["", "in", text, "end"]
        assert "/../" not in call.path and "X-Extra" not in call.headers
        assert call.query == {"t": text, "p": "a&b=\n"}
        assert json.loads(call.body)["text"] == text

    wait_until(lambda: gateway.webhook_calls("exhausted") == len(texts), "the failures")
    assert "marker" not in gateway.log("dispatcher") + gateway.log("stage-store")


def test_an_inbound_message_is_joined_before_it_is_decoded(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound")})
    gateway.start()
    body = "Olá 🚀".encode("utf-16-be")
    for number, share in ((2, body[-2:]), (1, body[:-2])):
        smsc.deliver(smpp.Message(source="306900000002", esm_class=0x40, data_coding=8,
                                  short_message=bytes([5, 0, 3, 9, 2, number]) + share))

    posted = json.loads(callbacks.wait_for(1)[0].body)
    assert (posted["from"], posted["text"], posted["dataCoding"]) == ("306900000002", "Olá 🚀", 8)


def test_an_inbound_message_can_be_posted_as_a_form(gateway, smsc, callbacks):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/inbound?text=%a"),
                                      "forward.mo.format": "FORM"})
    gateway.start()
    smsc.deliver(smpp.Message(short_message=b"1+1 & \x00"))

    call = callbacks.wait_for(1)[0]
    assert call.query["text"] == dict(parse_qsl(call.body.decode()))["text"] == "1+1 & @"


def test_events_claimed_ahead_keep_to_the_cap_and_go_back_when_the_dispatcher_stops(gateway,
                                                                                    callbacks):
    def send(count):
        gateway.send({"dlr-url": callbacks.url()}, to=" ".join(map(str, range(100, 100 + count))))

    gateway.settings |= {"sendium.callbacks.concurrency": 2, "sendium.callbacks.timeout": "60s"}
    gateway.start()
    send(20)
    wait_until(lambda: gateway.webhook_calls("delivered") == 20, "the endpoint to prove itself")
    held, release = [], threading.Event()
    callbacks.status = lambda call: held.append(call) or release.wait(60) and 200

    send(30)
    wait_until(lambda: gateway.metric("dispatcher", "sendium_provider_receipts_total") == 50
               and gateway.metric("stage-store", "sendium_sms_claims") == 16, "a full line")
    gateway["dispatcher"].signal(signal.SIGTERM)
    wait_until(lambda: gateway.metric("dispatcher", "sendium_webhook_unsettled") == 2, "the return")
    assert len(held) == 2
    release.set()
    assert gateway["dispatcher"].wait() == 0

    gateway.start("dispatcher")
    calls = callbacks.wait_for(50)
    assert len({call.query["id"] for call in calls}) == len(calls) == 50


@pytest.mark.parametrize("form", ["JSON", "FORM"])
def test_ucs2_arrives_as_utf8_that_says_so_with_its_octets_on_offer(gateway, smsc, callbacks, form):
    gateway.set_instance("upstream", {"forward.mo.url": callbacks.url("/?a=%a&b=%b&C=%C"),
                                      "forward.mo.format": form})
    gateway.start()
    smsc.deliver(smpp.Message(data_coding=8, short_message=bytes.fromhex("004F 006C 00E1")))
    half_a_pair = smpp.Message(data_coding=8, short_message=bytes.fromhex("004F D83D"))
    call = callbacks.wait_for(1)[0]
    smsc.deliver(half_a_pair)

    def fields(call):
        return json.loads(call.body) if form == "JSON" else dict(parse_qsl(call.body.decode()))

    assert call.target == "/?a=Ol%C3%A1&b=%00O%00l%00%E1&C=UTF-16BE"
    assert call.headers.get_content_charset() == "utf-8"
    assert fields(call)["text"] == "Olá" and "octets" not in fields(call)
    damaged = fields(callbacks.wait_for(2)[1])
    assert (damaged["text"], damaged["octets"]) == ("O\ufffd", "004FD83D")
