"""A request whose callback URL has a literal address that it may not call is refused.

No dispatcher runs in these tests, so nothing is ever called.
"""

import pytest

from harness.json_api import message, post, problem
from harness.waiting import wait_until
from harness.web import request

FORWARDED = {"X-Forwarded-For": "203.0.113.7"}


def sendsms(gateway, url, headers=None):
    return request(gateway.http_port, gateway.sendsms_target({"dlr-url": url}), headers=headers)


def kannel(gateway, url, headers=None):
    target = "/cgi-bin" + gateway.sendsms_target({"dlr-url": url, "dlr-mask": 3})
    return request(gateway.http_port, target, headers=headers)


def v1(gateway, url, headers=None):
    return post(gateway, message(callback_url=url), headers=headers)


def start_without_a_dispatcher(gateway):
    gateway.start("ingress", "stage-store")


def is_refused(response):
    assert response.status in (202, 400), response.text
    return response.status == 400 and "sendium.callbacks.allow" in response.text


@pytest.mark.parametrize("send", [sendsms, kannel, v1])
def test_an_address_that_is_not_public_is_refused_with_the_reason(gateway, callbacks, send):
    start_without_a_dispatcher(gateway)
    for host in ("10.0.0.1", "0xA.1", "167772161", "[::ffff:a00:1]", "[fd00::1]", "0.0.0.0"):
        assert is_refused(send(gateway, f"http://{host}/")), host
    for headers in (FORWARDED, {"Forwarded": "for=203.0.113.7"}):
        assert is_refused(send(gateway, callbacks.url(), headers))
    assert gateway.metric("ingress", "sendium_ingress_admitted_total") == 0

    for url in (callbacks.url(), "http://203.0.113.7:8080/", "https://app.example/"):
        assert send(gateway, url).status == 202, url


@pytest.mark.parametrize("send", [sendsms, kannel, v1])
def test_allow_opens_a_range_but_not_the_gateways_own_ports(gateway, callbacks, send):
    start_without_a_dispatcher(gateway)
    gateway.settings["sendium.callbacks.allow"] = "127.0.0.0/8"
    gateway.reload()
    wait_until(lambda: send(gateway, callbacks.url(), FORWARDED).status == 202, "the reload")

    for port in (gateway.http_port, gateway.smpp_port, *gateway.admin_ports.values()):
        for host in ("127.0.0.1", "127.1", "[::1]"):
            response = send(gateway, f"http://{host}:{port}/")
            assert is_refused(response) and "own ports" in response.text


def test_a_batch_loses_only_the_message_with_the_refused_url(gateway, callbacks):
    start_without_a_dispatcher(gateway)
    assert problem(v1(gateway, "http://10.0.0.1/"), 400)["pointer"] == "/callback_url"

    batch = [message(callback_url="http://10.0.0.1/"), message(callback_url=callbacks.url())]
    refused, accepted = post(gateway, batch).json()["messages"]
    assert "sendium.callbacks.allow" in refused["error"]["detail"] and "id" in accepted


def test_no_port_serves_a_callback_that_found_a_way_back(gateway):
    start_without_a_dispatcher(gateway)
    mark = {"Sendium-Callback": "1"}
    for response in (request(gateway.http_port, gateway.sendsms_target(), headers=mark),
                     post(gateway, message(), headers=mark),
                     request(gateway.admin_ports["stage-store"], "/q/metrics", headers=mark)):
        assert response.status == 403 and "sendium.callbacks.allow" in response.text
    assert gateway.metric("ingress", "sendium_ingress_admitted_total") == 0
