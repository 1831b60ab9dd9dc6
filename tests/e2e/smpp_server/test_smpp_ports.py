"""The SMPP server behind TLS and behind a proxy, and what it does about a slow reader."""

import ipaddress
import socket
import struct

import pytest

from harness import SMPP_LOGIN, is_listening, smpp, wait_until
from harness.smpp_peers import bind_request, enable_tls, make_certificate, status_after
from harness.usage import descriptor_limit, lowest_free_descriptor
from harness.web import HOST

BIND = bind_request(SMPP_LOGIN, smpp.BIND_TRANSMITTER)
TOO_MANY_FOR_ADDRESS = 0x40D


def text_header(source):
    version, destination = ("6", "2001:db8::2") if ":" in source else ("4", "192.0.2.254")
    return f"PROXY TCP{version} {source} {destination} 40000 2777\r\n".encode()


def binary_header(source):
    address = ipaddress.ip_address(source)
    body = address.packed * 2 + struct.pack(">HH", 40000, 2777) + b"\4\0\1x"
    family = 0x11 if address.version == 4 else 0x21
    return b"\r\n\r\n\0\r\nQUIT\n" + struct.pack(">BBH", 0x21, family, len(body)) + body


@pytest.fixture
def dial(sandbox):
    return lambda port: sandbox.own(socket.create_connection((HOST, port), timeout=30))


@pytest.fixture
def port(sandbox):
    return sandbox.port()


def start_tls(gateway, port, **settings):
    trust = enable_tls(gateway, port, **settings)
    gateway.start("ingress", "stage-store")
    return trust


@pytest.fixture
def secure(sandbox):
    return lambda trust, plain: sandbox.own(trust.wrap_socket(plain, server_hostname="smpp"))


def test_tls_can_be_the_only_way_in(gateway, port, dial, secure):
    trust = start_tls(gateway, port, **{"srv.enabled": False})
    assert not is_listening(gateway.smpp_port)
    assert status_after(dial(port), BIND) is None
    client = secure(trust, dial(port))
    assert status_after(client, BIND) == smpp.ESME_ROK
    assert status_after(client, smpp.encode(smpp.SUBMIT_SM, 2, smpp.Message().encode())) == 0


def test_a_renewed_certificate_is_served_and_a_broken_one_is_not(gateway, port, dial, secure):
    bound = secure(start_tls(gateway, port), dial(port))
    assert status_after(bound, BIND) == smpp.ESME_ROK
    renewed = make_certificate(gateway.sandbox)
    assert status_after(secure(renewed, dial(port)), BIND) == smpp.ESME_ROK

    (gateway.sandbox.directory / "smpp.key").write_text("half written")
    assert status_after(secure(renewed, dial(port)), BIND) == smpp.ESME_ROK
    assert "the old TLS certificate stays" in gateway.log("ingress")
    assert status_after(bound, smpp.encode(smpp.ENQUIRE_LINK, 2)) == smpp.ESME_ROK


def test_a_renewal_is_not_missed_for_want_of_a_descriptor(gateway, port, dial, secure):
    old, ingress = start_tls(gateway, port), gateway["ingress"]
    renewed = make_certificate(gateway.sandbox)
    assert status_after(dial(gateway.smpp_port), BIND) == smpp.ESME_ROK
    with descriptor_limit(ingress, lowest_free_descriptor(ingress) + 1):
        assert status_after(secure(old, dial(port)), BIND) == smpp.ESME_ROK
    assert status_after(secure(renewed, dial(port)), BIND) == smpp.ESME_ROK


def test_a_jks_keystore_is_an_error_that_asks_for_pem(gateway):
    gateway.set_instance("smpp", {"srv.tls.enabled": True, "srv.tls.keystore.path": "smpp.jks"})
    gateway.write()
    result = gateway.command("check")
    assert result.returncode == 2
    assert "JKS" in result.stderr and "srv.tls.cert and srv.tls.key to PEM" in result.stderr


def start_proxied(gateway, port, **settings):
    gateway.credentials[1]["allowedIps"] = ["192.0.2.0/24", "2001:db8::/32"]
    gateway.set_instance("smpp", {"srv.proxy.enabled": True, "srv.proxy.port": port, **settings})
    gateway.start("ingress", "stage-store")


@pytest.mark.parametrize("header", [text_header, binary_header])
def test_the_announced_address_counts_for_allow_lists_and_limits(gateway, port, dial, header):
    start_proxied(gateway, port, **{"srv.maxConnectionsPerIP": 1})
    for source, status in [
        ("192.0.2.1", smpp.ESME_ROK),
        ("192.0.2.2", smpp.ESME_ROK),
        ("2001:db8::1", smpp.ESME_ROK),
        ("192.0.2.1", TOO_MANY_FOR_ADDRESS),
        ("::ffff:192.0.2.2", TOO_MANY_FOR_ADDRESS),
        ("198.51.100.1", smpp.ESME_RBINDFAIL),
    ]:
        assert status_after(dial(port), header(source) + BIND) == status, source


def test_a_proxy_header_is_needed_on_its_port_and_believed_on_no_other(gateway, port, dial):
    start_proxied(gateway, port)
    assert status_after(dial(port), BIND) is None
    gateway["ingress"].wait_for_log("did not begin with a PROXY header")
    assert status_after(dial(port), b"PROXY UNKNOWN\r\n" + BIND) == smpp.ESME_RBINDFAIL
    plain = dial(gateway.smpp_port)
    assert status_after(plain, text_header("192.0.2.1") + BIND) == smpp.ESME_RINVCMDLEN


def test_only_a_trusted_proxy_may_announce_an_address(gateway, port, dial):
    start_proxied(gateway, port, **{"srv.proxy.trusted": "192.0.2.254"})
    assert status_after(dial(port), text_header("192.0.2.1") + BIND) is None
    gateway.set_instance("smpp", {"srv.proxy.trusted": HOST})
    gateway.reload()
    wait_until(lambda: status_after(dial(port), text_header("192.0.2.1") + BIND) == 0, "trust")


def test_a_proxy_that_is_no_longer_trusted_loses_its_binds(gateway, port, dial):
    gateway.credentials.append(SMPP_LOGIN | {"systemId": "direct"})
    start_proxied(gateway, port, **{"srv.proxy.trusted": HOST})
    proxied, direct = dial(port), gateway.bind(login=gateway.credentials[-1])
    assert status_after(proxied, text_header("192.0.2.1") + BIND) == smpp.ESME_ROK
    gateway.set_instance("smpp", {"srv.proxy.trusted": "192.0.2.1"})
    gateway.reload()
    assert smpp.HEADER.unpack_from(proxied.recv(4096))[1] == smpp.UNBIND
    assert direct.submit().status == smpp.ESME_ROK


def test_tls_may_follow_a_proxy_header(gateway, port, dial, secure):
    gateway.credentials[1]["allowedIps"] = ["192.0.2.1"]
    trust = start_tls(gateway, port, **{"srv.tls.proxy": True})
    connection = dial(port)
    connection.sendall(binary_header("192.0.2.1"))
    assert status_after(secure(trust, connection), BIND) == smpp.ESME_ROK


def test_a_client_that_stops_reading_is_closed_after_the_write_timeout(gateway, dial):
    gateway.set_instance("smpp", {"conf.writeTimeout.esme": 300})
    gateway.start("ingress", "stage-store")
    client = dial(gateway.smpp_port)
    assert status_after(client, BIND) == smpp.ESME_ROK
    with pytest.raises(ConnectionError):
        while True:
            client.sendall(smpp.encode(smpp.ENQUIRE_LINK, 2) * 65536)
    gateway["ingress"].wait_for_log("does not read what we send")
