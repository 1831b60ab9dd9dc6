"""A client of /v1/messages."""

import base64
import json

from .gateway import HTTP_LOGIN
from .web import request

MESSAGE = {"from": "Shop", "to": "+447700900123", "text": "hello"}


def message(**fields):
    return MESSAGE | fields


def basic(login):
    return "Basic " + base64.b64encode(f"{login['systemId']}:{login['password']}".encode()).decode()


def post(gateway, body, key=None, login=HTTP_LOGIN, headers=None, port=None):
    """`body` is a message, a list of them for a batch, or bytes. None removes a header."""
    if not isinstance(body, bytes):
        body = {"messages": body} if isinstance(body, list) else body
        body = json.dumps(body, ensure_ascii=False).encode()
    headers = {"Authorization": basic(login), "Content-Type": "application/json",
               "Idempotency-Key": key} | (headers or {})
    return request(port or gateway.http_port, "/v1/messages", "POST", body,
                   {name: value for name, value in headers.items() if value is not None})


def accepted(response):
    __tracebackhide__ = True
    assert response.status == 202, response.text
    assert response.headers["Content-Type"] == "application/json"
    return response.json()


def problem(response, status):
    __tracebackhide__ = True
    assert response.status == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert ("Retry-After" in response.headers) == (status in (429, 503))
    assert response.json()["status"] == status
    return response.json()


def v1(gateway, method, path="", body=None, login=HTTP_LOGIN, port=None):
    return request(port or gateway.http_port, f"/v1/messages{path}", method,
                   body and json.dumps(body),
                   {"Authorization": basic(login), "Content-Type": "application/json"})


def post_one(gateway, **fields):
    """Returns the id of the message, which must be accepted."""
    return accepted(v1(gateway, "POST", body=message(text="hi") | fields))["id"]


def read(gateway, message_id, **options):
    return v1(gateway, "GET", f"/{message_id}", **options)


def cancel(gateway, message_id, **options):
    return v1(gateway, "DELETE", f"/{message_id}", **options)
