"""/openapi.json describes what the ingress and the callbacks really send, and nothing else."""

import base64
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from jsonschema import Draft202012Validator, ValidationError

from harness import HTTP_LOGIN, REPOSITORY, request, smpp, wait_until

SOURCE = REPOSITORY / "services/ingress/http/openapi.json"
MESSAGE = {"from": "Shop", "to": "+447700900123", "text": "hi"}
ONE = "/v1/messages/{id}"
SENDSMS = [(path, method) for path in ("/sendsms", "/cgi-bin/sendsms")
           for method in ("get", "post")]
TOO_LONG = "x" * (4 * 2**20 + 1)
PADDING = {"X-Padding": "x" * 48 * 1024}


class Description:
    """Checks exchanges against the document, and keeps which of its responses are yet unseen."""

    def __init__(self, text):
        self.schemas = []
        self.document = json.loads(text)
        self.unseen = {(path, method, status) for path, item in self.document["paths"].items()
                       for method, operation in item.items() if method != "parameters"
                       for status in operation["responses"]}
        self.document = self.expand(self.document)

    def expand(self, node):
        """Resolves references. Clients must allow new fields, but here each must be described."""
        if isinstance(node, list):
            return [self.expand(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            target = self.document
            for name in node["$ref"].split("/")[1:]:
                target = target[name]
            return self.expand(target)
        node = {name: self.expand(value) for name, value in node.items()}
        if "schema" in node:
            self.schemas.append(node["schema"])
        if node.get("format") == "date-time":
            node["pattern"] = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$"
        return {"additionalProperties": False} | node if "properties" in node else node

    @staticmethod
    def check_message(content, headers, sent):
        kind = sent.headers["Content-Type"].partition(";")[0]
        body = json.loads(sent.body) if kind.endswith("json") else sent.body.decode()
        Draft202012Validator(content[kind]["schema"]).validate(body)
        for name, header in headers.items():
            if header["required"] or name in sent.headers:
                Draft202012Validator(header["schema"]).validate(sent.headers[name])

    def check_response(self, path, method, response):
        status = "default" if response.status == 431 else str(response.status)
        described = self.document["paths"][path][method]["responses"][status]
        self.check_message(described["content"], described.get("headers", {}), response)
        self.unseen.discard((path, method, status))

    def check_request(self, path, method, body):
        (content,) = self.document["paths"][path][method]["requestBody"]["content"].values()
        Draft202012Validator(content["schema"]).validate(body)

    def check_callback(self, call):
        operation = self.document["webhooks"]["messageEnded"][call.method.lower()]
        self.check_message(operation["requestBody"]["content"],
                           {header["name"]: header for header in operation["parameters"]}, call)


class Client:
    """Each call names the status that it expects, and is checked against the description."""

    def __init__(self, gateway):
        self.port = gateway.http_port
        self.description = Description(request(self.port, "/openapi.json").text)

    def call(self, status, path, method, target=None, body=None, headers=None):
        response = request(self.port, target or path, method.upper(), body, headers)
        assert response.status == status, response.text
        self.description.check_response(path, method, response)
        return response

    def v1(self, status, path, method, target=None, body=None, headers=None, login="web"):
        pair = base64.b64encode(f"{login}:{HTTP_LOGIN['password']}".encode()).decode()
        return self.call(status, path, method, target, body and json.dumps(body), {
            "Authorization": f"Basic {pair}", "Content-Type": "application/json",
            **(headers or {})}).json()

    def post(self, status, body=MESSAGE, **options):
        return self.v1(status, "/v1/messages", "post", body=body, **options)

    def one(self, status, method, message_id, **options):
        return self.v1(status, ONE, method, ONE.format(id=message_id), **options)

    def sendsms(self, status, path, method, **changes):
        form = urlencode({"username": "web", "password": HTTP_LOGIN["password"], **MESSAGE,
                          **changes})
        if method == "get":
            return self.call(status, path, method, f"{path}?{form}")
        return self.call(status, path, method, body=form,
                         headers={"Content-Type": "application/x-www-form-urlencoded"})


def test_the_served_document_is_the_trees_and_its_schemas_are_sound(gateway):
    gateway.start("ingress", ready=False)
    served = request(gateway.http_port, "/openapi.json")
    assert (served.headers["Content-Type"], served.body) == ("application/json",
                                                             SOURCE.read_bytes())
    assert request(gateway.http_port, "/openapi.json", "POST").status == 405

    description = Description(served.text)
    assert description.document["openapi"] == "3.1.0" and description.schemas
    for schema in description.schemas:
        Draft202012Validator.check_schema(schema)
    names = re.findall(r'"operationId": "(\w+)"', served.text)
    assert len(names) == len(set(names))

    served.body = b'{"status": "UP", "checks": [], "undescribed": 1}'
    with pytest.raises(ValidationError, match="undescribed"):
        description.check_response("/q/health/live", "get", served)


def send_every_way(client):
    (content,) = client.description.document["paths"]["/v1/messages"]["post"]["requestBody"][
        "content"].values()
    nulls = dict.fromkeys(["priority", "send_at", "expires_at", "reference", "callback_url"])
    for body in (content["example"], {"from": 1234, "to": 447700900123, "text": "é€ж" * 50},
                 {"messages": [MESSAGE | nulls, MESSAGE | {"priority": 3}]}):
        client.description.check_request("/v1/messages", "post", body)
        client.post(202, body)
    for body in (MESSAGE | {"colour": 1}, MESSAGE | {"priority": 4}, MESSAGE | {"text": ""},
                 MESSAGE | {"reference": "r" * 257}, {"to": "1"}, {"messages": []}):
        client.post(400, body)
        with pytest.raises(ValidationError):
            client.description.check_request("/v1/messages", "post", body)
    client.post(202, {"messages": [MESSAGE, {"to": []}]})
    client.post(401, login="nobody")
    client.post(413, TOO_LONG)
    client.post(415, headers={"Content-Type": "text/xml"})
    client.post(431, headers=PADDING)
    for _ in range(2):
        client.post(202, headers={"Idempotency-Key": "k"})
    client.post(422, MESSAGE | {"text": "other"}, headers={"Idempotency-Key": "k"})

    client.post(202, MESSAGE | {"text": "long " * 1000}, login="slow")
    client.post(429, login="slow")
    for route in SENDSMS:
        client.sendsms(202, *route, to="1001 1002")
        client.sendsms(400, *route, to="")
        client.sendsms(401 if route[0] == "/sendsms" else 403, *route, password="wrong")
        client.sendsms(403, *route, username="slow", account="another")
        client.sendsms(429, *route, username="slow")
        if route[1] == "post":
            client.sendsms(413, *route, text=TOO_LONG)


def end_every_way(client, smsc, callbacks):
    def post(text, **more):
        return client.post(202, MESSAGE | {"text": text, "callback_url": callbacks.url("/"),
                                           "reference": text, **more})["id"]

    smsc.receipts = None
    smsc.on_submit = lambda sent: smpp.ESME_RINVDSTADR if sent.text == "refused" else smpp.ESME_ROK
    tomorrow, later = (time.strftime("%FT%TZ", time.gmtime(time.time() + days * 86400))
                       for days in (1, 2))
    ids = [post("withdrawn", send_at=tomorrow, expires_at=later), post("refused"), post("silent")]
    assert client.one(200, "get", ids[0])["status"] == "scheduled"
    client.one(200, "delete", ids[0])
    for state in ("DELIVRD", "UNDELIV", "EXPIRED"):
        ids.append(post(state))
        wait_until(lambda: client.one(200, "get", ids[-1])["status"] == "submitted", "submission")
        smsc.send_receipt(smsc.messages[-1], state)

    for call in callbacks.wait_for(len(ids)):
        assert "webhook-signature" in call.headers
        client.description.check_callback(call)
    event = client.description.document["components"]["schemas"]["Event"]
    assert ({client.one(200, "get", message_id)["status"] for message_id in ids}
            == set(event["properties"]["status"]["enum"]))
    client.one(409, "delete", ids[-1])
    for method in ("get", "delete"):
        client.one(401, method, ids[0], login="nobody")
        client.one(404, method, ids[0], login="slow")
        client.one(431, method, ids[0], headers=PADDING)
    return ids[0]


def test_every_described_response_happens_and_fits(gateway, smsc, callbacks):
    gateway.credentials[0]["callbackSecret"] = ["whsec_" + digit * 32 for digit in "AB"]
    gateway.credentials.append(HTTP_LOGIN | {"systemId": "slow", "maxRate": 1, "accounts": ["a"]})
    gateway.settings["sendium.dlr.timeout"] = "2s"
    client = Client(gateway.start())
    client.call(200, "/q/health/ready", "get")
    message_id = end_every_way(client, smsc, callbacks)
    send_every_way(client)

    gateway.kill("stage-store")
    wait_until(lambda: not gateway.is_ready("ingress"), "the ingress to notice")
    client.call(200, "/q/health/live", "get")
    client.call(503, "/q/health/ready", "get")
    with ThreadPoolExecutor(8) as pool:  # each may wait 4 s for the store
        for future in [pool.submit(client.post, 503),
                       *(pool.submit(client.one, 503, method, message_id)
                         for method in ("get", "delete")),
                       *(pool.submit(client.sendsms, 503, *route) for route in SENDSMS)]:
            future.result()

    assert not client.description.unseen
