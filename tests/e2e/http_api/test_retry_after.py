"""Retry-After says how long to wait, in every dialect."""

import time

import pytest

from harness import HTTP_LOGIN, wait_until
from harness.json_api import message, post
from harness.web import request

DIALECTS = {
    "sendsms": lambda gateway: gateway.sendsms(),
    "kannel": lambda gateway: request(gateway.http_port, "/cgi-bin" + gateway.sendsms_target()),
    "json": lambda gateway: post(gateway, message()),
    "keyed": lambda gateway: post(gateway, message(), key=str(time.monotonic())),
}


def wait_of(answer, status):
    assert answer.status == status, answer.text
    return int(answer.headers["Retry-After"])


def test_a_login_in_debt_is_told_the_whole_wait(gateway):
    gateway.credentials[0]["maxRate"] = 1
    gateway.start("ingress", "stage-store")
    began = time.monotonic()
    gateway.send(to=" ".join(map(str, range(1000, 1080))))
    for send in DIALECTS.values():
        wait = wait_of(send(gateway), 429)
        assert 80 - (time.monotonic() - began) <= wait <= 80


@pytest.mark.parametrize("dialect", ["sendsms", "keyed"])
def test_a_client_that_waits_as_it_is_told_is_accepted(gateway, dialect):
    gateway.credentials[0]["maxRate"] = 0.4
    gateway.start("ingress", "stage-store").send()
    time.sleep(wait_of(DIALECTS[dialect](gateway), 429))
    assert DIALECTS[dialect](gateway).status == 202


def test_the_wait_for_room_grows_only_for_the_login_that_keeps_finding_none(gateway):
    gateway.credentials[0]["maxQueued"] = 1
    gateway.credentials.append(HTTP_LOGIN | {"systemId": "other", "maxQueued": 1})
    gateway.start("ingress", "stage-store").send()
    gateway.send(username="other")
    assert wait_of(gateway.sendsms(), 503) == 1
    wait_until(lambda: wait_of(gateway.sendsms(), 503) > 1, "a longer wait")
    for send in DIALECTS.values():
        assert wait_of(send(gateway), 503) > 1
    assert wait_of(gateway.sendsms(username="other"), 503) == 1
