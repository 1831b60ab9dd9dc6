"""A head that strains the connection's memory is always answered, with and without TLS."""

import ssl

import pytest

from harness.http_peers import RawHttp, head

HEAD, CONNECTION_MEMORY = 48 * 1024, 64 * 1024


@pytest.fixture(params=["http", "https"])
def connect(request, gateway, sandbox):
    key, certificate = sandbox.directory / "key.pem", sandbox.directory / "cert.pem"
    secure = request.param == "https"
    if secure:
        sandbox.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=DNS:test", "-keyout", key, "-out", certificate)
        gateway.settings |= {"sendium.http.tls.cert": certificate, "sendium.http.tls.key": key}
        context = ssl.create_default_context(cafile=certificate)
    gateway.start("ingress", ready=False)

    def connect():
        client = sandbox.own(RawHttp(gateway.http_port))
        if secure:
            client.socket = context.wrap_socket(client.socket, server_hostname="test")
        return client
    return connect


def ask(client, data):
    client.send(data)
    return client.answer()


def test_any_number_of_parameters_past_the_limit_is_a_400(connect):
    for count in (101, 102, 300, 600, 2000, 20_000):
        answer = ask(connect(), head("/sendsms?" + "&".join(["p"] * count)))
        assert answer.status == 400 and "100 parameters" in answer.text, count


def test_the_most_parameters_and_headers_fit_wherever_the_bulk_lies(connect):
    client = connect()
    target, headers = "/sendsms?" + "p=1&" * 99 + "q=", [f"X-{n}: 1" for n in range(98)]
    spare = HEAD - len(head(target + "&", "GET", *headers, "Y: "))
    for in_target in (0, spare // 2, spare):
        full = head(target + "x" * in_target + "&", "GET", *headers,
                    "Y: " + "x" * (spare - in_target))
        assert len(full) == HEAD and ask(client, full).status == 401, in_target


@pytest.mark.parametrize("connect", ["http"], indirect=True)
def test_a_head_that_nearly_fills_the_connections_memory_is_answered(connect):
    for size in range(CONNECTION_MEMORY - 600, CONNECTION_MEMORY - 100, 8):
        assert ask(connect(), head("/sendsms?" + "a" * size)).status == 414, size
        assert ask(connect(), head("/sendsms", "GET", "X: " + "a" * size)).status == 431, size
