"""POST /v1/messages: what it sends, and what it says of a request that it refuses."""

import codecs
import json
from datetime import datetime, timedelta, timezone

from harness import HTTP_LOGIN, wait_until
from harness.json_api import MESSAGE, accepted, basic, message, post, problem
from harness.storage import depths, wait_until_sent

INTAKE = ("stage-store", "ingress")
GOOD = json.dumps(MESSAGE).encode()


def from_now(zone=0, **duration):
    return (datetime.now(timezone(timedelta(hours=zone))) + timedelta(**duration)).isoformat()


def test_the_answer_gives_the_parts_and_encoding_that_the_provider_gets(gateway, smsc):
    gateway.start()
    for text, parts, encoding in [
            ("a" * 160, 1, "gsm"), ("a" * 161, 2, "gsm"), ("€" * 80, 1, "gsm"),
            ("€" * 81, 2, "gsm"), ("ж" * 70, 1, "ucs2"), ("ж" * 71, 2, "ucs2"),
            ("😀" * 36, 2, "ucs2"), ("a" * 153 * 255, 255, "gsm")]:
        smsc.messages.clear()
        answer = accepted(post(gateway, message(text=text)))
        assert answer == {"id": answer["id"], "parts": parts, "encoding": encoding}
        wait_until_sent(gateway)
        assert [sent.data_coding for sent in smsc.messages] == [8 * (encoding == "ucs2")] * parts
        assert "".join(sent.text for sent in smsc.messages) == text.replace("€", "\x1be")


def test_numbers_are_read_as_people_write_them(gateway, smsc):
    gateway.start()
    international = ["+447700900123", "+44 7700 900123", "+44-7700-900123", " +44 (7700) 900123\n",
                     "\u202a+44\u00a07700\u2011900123\u202c"]
    others = [447700900123, "07700 900", "00 49 30 12345678901"]
    accepted(post(gateway, [message(to=to) for to in international + others]))
    wait_until_sent(gateway)
    assert [(sent.destination_ton, sent.destination) for sent in smsc.messages[:5]] == [
        (1, "447700900123")] * 5
    assert [sent.destination for sent in smsc.messages[5:]] == [
        "447700900123", "07700900", "00493012345678901"]

    smsc.messages.clear()
    senders = (" +44 7700-1", 8080, " A-1 Cab ")
    accepted(post(gateway, [message(**{"from": sender}) for sender in senders]))
    assert [sent.source for sent in smsc.wait_for(3)] == ["4477001", "8080", "A-1 Cab"]
    assert smsc.messages[0].source_ton == 1


def test_a_byte_order_mark_and_a_charset_are_honoured(gateway, smsc):
    gateway.start()
    text = json.dumps(message(text="Café £5"), ensure_ascii=False)
    forms = [("application/json", codecs.BOM_UTF8 + text.encode()),
             ("application/json; charset=utf-8", text.encode()),
             ('Application/JSON;Charset="UTF-8"', codecs.BOM_UTF8 + text.encode()),
             ("application/json; charset=utf8", text.encode()),
             ("application/json; charset=ISO-8859-1", text.encode("latin-1")),
             ("application/json", text.encode("utf-16")),
             ("application/json", json.dumps(json.loads(text), indent="\t").encode() + b"\r\n")]
    for content_type, body in forms:
        accepted(post(gateway, body, headers={"Content-Type": content_type}))
    assert {sent.short_message for sent in smsc.wait_for(len(forms))} == {b"Caf\x05 \x015"}


def test_priority_orders_and_times_hold_and_expire(gateway, smsc, callbacks):
    gateway.start(*INTAKE)
    answers = accepted(post(gateway, [
        message(text="tomorrow", send_at=from_now(zone=-11, hours=2)),
        message(text="stale", expires_at=from_now(zone=9, seconds=0.5), reference="order-17",
                callback_url=callbacks.url("/ended")),
        message(text="low", priority=0),
        message(text="usual", priority=None, send_at=from_now(days=-1)),
        message(text="urgent", priority=3)]))["messages"]
    soon = from_now(seconds=0.5)
    wait_until(lambda: from_now() > soon, "the expiry")
    gateway.start("router", "dispatcher")

    assert [sent.text for sent in smsc.wait_for(3)] == ["urgent", "usual", "low"]
    event = json.loads(callbacks.wait_for(1)[0].body)
    assert (event["id"], event["status"], event["reference"]) == (
        answers[1]["id"], "expired", "order-17")

    due = from_now(seconds=0.5)
    accepted(post(gateway, message(text="due", send_at=due)))
    assert smsc.wait_for(4)[3].text == "due" and from_now() > due


BAD_FIELDS = {
    "from": [None, "", " ", True, 1.5, "x" * 21, "a\nb"],
    "to": [None, "", "+", "Bob", -447700900123, 4.477e11, "447700900123.0", "1" * 21, ["+4477"],
           "+44 (0)7700 900123", "4477,4478", "+4477 +4478", "2025550101 2025550102",
           "+4520123456 20123457"],
    "text": [None, "", 1234, {}, "a\0b", "a" * (153 * 255 + 1)],
    "priority": [4, -1, 1.5, "1", True],
    "send_at": ["soon", "2030-01-31", "2030-01-31T09:30:00", "2030-02-30T09:30:00Z", 1900000000,
                from_now(days=400)],
    "expires_at": ["", "1970-01-01T00:00:00Z", from_now(minutes=-1)],
    "reference": [17, "x" * 257],
    "callback_url": [1, "ftp://127.0.0.1/", "127.0.0.1", "http://127.0.0.1/" + "x" * 2048],
    "txet": ["hello"],
}


def test_a_bad_field_is_pointed_at_alone_and_in_a_batch(gateway):
    gateway.start(*INTAKE)
    bad = [(name, message(**{name: value})) for name in BAD_FIELDS for value in BAD_FIELDS[name]]
    for name, body in bad:
        assert problem(post(gateway, body), 400)["pointer"] == f"/{name}", body
    assert depths(gateway)[0] == 0

    batch = [each for _, body in bad for each in (body, MESSAGE)] + ["hello"]
    answers = accepted(post(gateway, batch))["messages"]
    assert [answer["error"]["pointer"] for answer in answers[::2]] == [
        f"/messages/{2 * index}/{name}" for index, (name, _) in enumerate(bad)
    ] + [f"/messages/{2 * len(bad)}"]
    assert len({answer["id"] for answer in answers[1::2]}) == len(bad) == depths(gateway)[0]


def test_a_text_cut_inside_an_emoji_fails_alone(gateway, smsc):
    gateway.start()
    cut, whole = ["a\ud83d", "\ude00", "\ud83d😀", "\ud83da", "\\\ud83d"], ["😀\\ud83d"]
    body = json.dumps({"messages": [message(text=text) for text in cut + whole]}).encode()
    *refused, _ = accepted(post(gateway, body))["messages"]
    assert [answer["error"]["pointer"] for answer in refused] == [
        f"/messages/{index}/text" for index in range(len(cut))]
    assert "surrogate" in refused[0]["error"]["detail"]
    wait_until_sent(gateway)
    assert [sent.text for sent in smsc.messages] == whole


def test_brackets_after_a_quote_or_a_backslash_in_a_text_are_not_nesting(gateway):
    gateway.start(*INTAKE)
    texts = ['"' + "[" * 20, "\\", "{" * 20, '\\"' + "[" * 20, '""\\\\', "[" * 20]
    answers = accepted(post(gateway, [message(text=text) for text in texts]))["messages"]
    assert ["id" in answer for answer in answers] == [True] * len(texts)


def test_a_bad_body_is_refused_whole_with_its_place_and_cause(gateway):
    gateway.start(*INTAKE)
    for body, pointer, cause in [
            (b"", "", "ends too soon"),
            (GOOD[:-3], "/text", "ends too soon"),
            (GOOD + GOOD, "", "line 1"),
            (b'{"to": 07700900123}', "/to", "line 1"),
            (b'{"to": 99999999999999999999999}', "/to", "too big"),
            (b'{"to": "1",\n"to": "2"}', "/to", "duplicate"),
            (b'{"messages": [{}, {"text": "caf\xe9"}]}', "/messages/1/text", "not UTF-8"),
            (b'{"text": "\\ud83d", "to": "\\ud8"}', "/to", "escape"),
            (b"[" + GOOD + b"]", "", "must be an object"),
            (b'{"messages": []}', "/messages", "1 to 1,000"),
            (b'{"messages": {}}', "/messages", "array"),
            ({"messages": [MESSAGE], "from": "Shop"}, "/from", "no field but"),
            (message(**{"a/b~": 1}), "/a~1b~0", "no such field"),
            ([MESSAGE] * 1001, "/messages", "1,000"),
            (b'{"text":' + b"[" * 15 + b"]" * 15 + b"}", "/from", "missing"),
            (b'{"text":' + b"[" * 16 + b"]" * 16 + b"}", "/text" + "/0" * 15, "16 deep")]:
        found = problem(post(gateway, body), 400)
        assert found["pointer"] == pointer and cause in found["detail"], body

    problem(post(gateway, GOOD.ljust(4 * 1024 * 1024 + 1)), 413)
    for headers in ({"Content-Type": None}, {"Content-Type": "text/plain"},
                    {"Content-Type": "application/json; charset=klingon"},
                    {"Content-Encoding": "gzip"}):
        problem(post(gateway, GOOD, headers=headers), 415)
    assert depths(gateway)[0] == 0
    accepted(post(gateway, GOOD.ljust(4 * 1024 * 1024)))


def test_a_thousand_messages_are_answered_in_order_and_each_sent_once(gateway, smsc):
    smsc.receipts = None
    gateway.start()
    texts = [f"number {number}" for number in range(1000)]
    answers = accepted(post(gateway, [message(text=text) for text in texts]))["messages"]
    ids = [answer["id"] for answer in answers]
    assert ids == sorted(set(ids)) and len(ids) == 1000
    wait_until_sent(gateway)
    assert smsc.texts() == dict.fromkeys(texts, 1)


def test_a_password_or_an_api_key_is_needed(gateway):
    gateway.credentials.append({"type": "HTTP", "systemId": "app", "apiKey": "the-api-key"})
    gateway.start(*INTAKE)
    for proof in (None, "Bearer wrong", "Basic !", basic(HTTP_LOGIN | {"password": "wrong"})):
        response = post(gateway, MESSAGE, headers={"Authorization": proof})
        problem(response, 401)
        assert "Bearer" in response.headers["WWW-Authenticate"]
    assert depths(gateway)[0] == 0
    accepted(post(gateway, MESSAGE, headers={"Authorization": "Bearer the-api-key"}))


def test_a_login_over_its_rate_is_told_to_wait(gateway):
    gateway.credentials[0]["maxRate"] = 2
    gateway.start(*INTAKE)
    accepted(post(gateway, [MESSAGE] * 100))
    problem(post(gateway, MESSAGE), 429)
    problem(post(gateway, [MESSAGE] * 2), 429)
    assert depths(gateway)[0] == 100


def test_a_store_that_fills_takes_what_fits_and_then_says_to_wait(gateway):
    gateway.settings["sendium.sms.pending.capacity"] = 2
    gateway.start(*INTAKE)
    answers = accepted(post(gateway, [MESSAGE] * 3))["messages"]
    assert ["id" in answer for answer in answers] == [True, True, False]
    assert answers[2]["error"]["status"] == 503
    for body in (MESSAGE, [MESSAGE] * 2):
        assert "full" in problem(post(gateway, body), 503)["detail"]
    assert depths(gateway)[0] == 2
