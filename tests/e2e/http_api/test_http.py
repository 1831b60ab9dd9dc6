"""/sendsms and /cgi-bin/sendsms, the limits of the HTTP server, and the ingress's life."""

import signal
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import request, wait_until

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture
def ingress(gateway):
    """A gateway of which only the ingress runs."""
    return gateway.start("ingress", ready=False)


def kannel(gateway, parameters):
    return request(gateway.http_port, "/cgi-bin" + gateway.sendsms_target(parameters))


def test_get_and_post_are_acknowledged_with_an_id(gateway, smsc):
    gateway.start()
    form = gateway.sendsms_target(text=None).partition("?")[2]
    answers = [request(gateway.http_port, f"/sendsms?{form}&text=get"),
               request(gateway.http_port, "/sendsms", "POST", f"{form}&text=post", FORM)]
    assert [(a.status, uuid.UUID(a.text).version) for a in answers] == [(202, 7)] * 2
    assert {submit.text for submit in smsc.wait_for(2)} == {"get", "post"}


def test_kannel_clients_get_kannels_answers_and_an_id_for_each_recipient(gateway):
    gateway.start("ingress", "stage-store")
    answer = kannel(gateway, {"to": "447700900123 447700900124"})
    assert (answer.status, answer.text) == (202, "3: Queued for later delivery")
    assert len({uuid.UUID(text) for text in answer.headers["X-Message-Id"].split(",")}) == 2
    gateway.start("router", "dispatcher")
    wait_until(lambda: kannel(gateway, {}).text == "0: Accepted for delivery", "a bound provider")


def test_a_kannel_post_has_its_fields_in_headers_and_latin_1_in_its_body(gateway, smsc):
    gateway.start()
    fields = {"Username": "web", "Password": "web-secret", "From": "Shop", "To": "306900000001"}
    headers = {f"X-Kannel-{name}": value for name, value in fields.items()}
    answer = request(gateway.http_port, "/cgi-bin/sendsms", "POST", b"a+b%20\xe1",
                     headers | {"Content-Type": "text/plain"})
    assert answer.status == 202
    assert smsc.wait_for(1)[0].text == "a+b%20á"


def test_bad_requests_are_refused_with_their_cause(ingress):
    for parameters, status, cause, kannel_status, kannel_text in [
        ({"password": "no"}, 401, "credentials", 403, "Authorization failed for sendsms"),
        ({"username": None}, 401, "credentials", 403, "Authorization failed for sendsms"),
        ({"to": None}, 400, "'to'", 400, "Missing receiver number, rejected"),
        ({"from": ""}, 400, "'from'", 400, "Sender missing and no global set, rejected"),
        ({"text": None}, 400, "'text'", 400, "The text is empty"),
        ({"text": b"\xff"}, 400, "UTF-8", 400, "Charset or body misformed, rejected"),
        ({"mclass": 4}, 400, "'mclass'", 400, "MClass field misformed, rejected"),
        ({"dlr-url": "junk"}, 400, "callback URL", 400, "DLR-URL field misformed, rejected"),
    ]:
        answer = ingress.sendsms(parameters)
        assert answer.status == status and cause in answer.text, parameters
        answer = kannel(ingress, parameters)
        assert (answer.status, answer.text) == (kannel_status, kannel_text)
    assert request(ingress.http_port, ingress.sendsms_target(), "HEAD").status == 405
    assert request(ingress.http_port, "/elsewhere").status == 404


def test_tlvs_that_cannot_be_sent_are_refused_in_the_settings_or_the_request(gateway):
    gateway.settings["sendium.http.tlvs"] = "tariff:0x1402:integer:3"
    gateway.write()
    result = gateway.command("check")
    assert result.returncode == 2 and "name:tag:type" in result.stdout + result.stderr

    gateway.settings["sendium.http.tlvs"] = "a:1:integer:1, b:2:nulterminated, c:0x424:octetstring"
    gateway.start("ingress", ready=False)
    for data in ("a=256", "a=x", "b=x%00y", "b=" + "x" * 2000, "c=payload", "data_coding=-1"):
        answer = gateway.sendsms({"meta-data": "?smpp?" + data})
        assert answer.status == 400 and "'meta-data'" in answer.text, data


def test_each_limit_has_a_clear_refusal(ingress):
    def check(answer, status, cause):
        assert answer.status == status and cause in answer.text

    port = ingress.http_port
    check(ingress.sendsms(text="a" * (255 * 153 + 1)), 400, "255")
    check(ingress.sendsms({f"p{n}": 1 for n in range(2000)}), 400, "100 parameters")
    check(ingress.sendsms(to=" ".join(map(str, range(1001)))), 400, "1000 recipients")
    check(ingress.sendsms(text="a" * 50_000), 414, "48 KiB")
    check(request(port, "/sendsms", headers={"X-Padding": "a" * 50_000}), 431, "48 KiB")
    check(request(port, "/sendsms", "POST", b"a" * (4 * 2**20 + 1), FORM), 413, "4 MiB")
    check(request(port, "/sendsms", "POST", iter([b"a" * 2**20] * 5), FORM), 413, "4 MiB")


def test_a_request_line_that_nearly_fills_the_connections_memory_is_answered(ingress):
    for size in range(60 * 1024 - 600, 60 * 1024, 8):
        assert request(ingress.http_port, "/sendsms?" + "a" * size).status in (414, 431), size


def test_without_a_store_a_message_is_retried_and_refused_within_five_seconds(ingress):
    ready = request(ingress.http_port, "/q/health/ready")
    assert ready.status == 503
    assert [(check["name"], check["status"]) for check in ready.json()["checks"]] == [
        ("sendium-sms-storage", "DOWN"), ("sendium-dlr-storage", "DOWN")]
    assert request(ingress.http_port, "/q/health/live").status == 200

    began = time.monotonic()
    answer = ingress.sendsms()
    assert 4 <= time.monotonic() - began < 5
    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")


def test_a_stopping_ingress_refuses_new_messages_and_answers_those_it_holds(gateway):
    gateway.start("ingress", "stage-store")
    gateway["stage-store"].signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(gateway.sendsms)
        wait_until(lambda: gateway.metric("ingress", "sendium_ingress_admissions_waiting"))
        gateway["ingress"].signal(signal.SIGTERM)
        wait_until(lambda: not gateway.is_ready("ingress"))
        refused = gateway.sendsms()
        gateway["stage-store"].signal(signal.SIGCONT)
        assert (refused.status, held.result().status) == (503, 202)
    gateway.stop("ingress")


def test_a_login_is_held_to_its_limits(gateway):
    gateway.credentials[0] |= {"maxRate": 0.01}
    gateway.credentials.append(
        {"type": "HTTP", "systemId": "small", "password": "web-secret", "maxQueued": 1})
    gateway.start("ingress", "stage-store")
    assert [gateway.sendsms().status for _ in range(2)] == [202, 429]
    assert [gateway.sendsms(username="small").status for _ in range(2)] == [202, 503]


def test_a_priority_above_the_logins_highest_is_lowered(gateway, smsc):
    gateway.credentials[0] |= {"maxPriority": 1}
    gateway.routes = ["upstream:priority:==:1"]
    gateway.start().send(priority=3, text="lowered")
    assert smsc.wait_for(1)[0].text == "lowered"


def test_credentials_follow_a_swapped_link_and_a_bad_file_keeps_the_old(ingress):
    def publish(version, content):
        (ingress.conf / version).mkdir()
        (ingress.conf / version / "logins").write_text(content)
        link("..data", version)

    def link(name, target):
        (ingress.conf / "draft").symlink_to(target)
        (ingress.conf / "draft").replace(ingress.conf / name)

    def passes(password):
        return ingress.sendsms(password=password, to=None).status == 400

    logins = "credentials:\n- {type: HTTP, systemId: web, password: %s}\n"
    publish("v1", logins % "first")
    link("credentials.yml", "..data/logins")
    wait_until(lambda: passes("first"))
    publish("v2", logins % "second")
    wait_until(lambda: passes("second"))
    publish("v3", "credentials: [")
    wait_until(lambda: ingress.metric("ingress", "sendium_config_last_reload_failed"))
    assert passes("second") and not passes("first")


def test_https_is_served_with_the_configured_certificate(gateway, sandbox):
    key, certificate = sandbox.directory / "key.pem", sandbox.directory / "cert.pem"
    sandbox.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
                "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
    gateway.settings |= {"sendium.http.tls.cert": certificate, "sendium.http.tls.key": key}
    gateway.start("ingress", "stage-store")
    url = f"https://127.0.0.1:{gateway.http_port}{gateway.sendsms_target()}"
    answer = sandbox.run("curl", "-sS", "--noproxy", "*", "--cacert", certificate, url)
    assert uuid.UUID(answer.stdout).version == 7


def test_a_client_that_leaves_before_its_answer_costs_no_processor_time(ingress):
    def measure(name):
        return ingress.metric("ingress", f"sendium_{name}")

    with socket.create_connection(("127.0.0.1", ingress.http_port)) as client:
        client.sendall(f"GET {ingress.sendsms_target()} HTTP/1.1\r\nHost: test\r\n\r\n".encode())
        wait_until(lambda: measure("ingress_admissions_waiting"))
    before = measure("process_cpu_seconds_total")
    assert ingress.sendsms().status == 503  # four seconds pass
    assert measure("process_cpu_seconds_total") - before < 0.3
    assert measure("ingress_refused_total") == 2
